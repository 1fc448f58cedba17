// The files in a drop, which may hold folders.

/** @typedef {{name: string, file: File}} Named The name is the file's path within the drop. */

export const MOST_FILES = 2000;

/**
 * Call it within the drop's own event: afterwards the browser no longer gives out the items.
 * @param {DataTransferItem[]} items
 * @returns {Promise<Named[]>}
 */
export async function droppedFiles(items) {
  const tops = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Named[]} */
  const found = [];
  for (const { entry, file } of tops) {
    if (entry?.isDirectory) await collect(entry, entry.name, found);
    else if (file) found.push({ name: file.name, file });
  }
  return found;
}

/** @type {(entry: FileSystemEntry, name: string, found: Named[]) => Promise<void>} */
async function collect(entry, name, found) {
  if (!entry.isDirectory) {
    if (found.length >= MOST_FILES) {
      throw new Error(
        `A drop may hold up to ${MOST_FILES} files. Zip the folder, or name it on the command line.`,
      );
    }
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    found.push({ name, file });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} Chromium gives 100 at a time. */
  const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await next(); batch.length; batch = await next()) {
    for (const each of batch.filter((inner) => !inner.name.startsWith("."))) {
      await collect(each, `${name}/${each.name}`, found);
    }
  }
}
