// Sending files to the server, from a picker or from a drop anywhere on the page. The server sorts out what they are.

import { closeMenuAround, delegate, showError } from "./dom.mjs";
import { droppedFiles } from "./dropped.mjs";
import { act } from "./navigation.mjs";
import { withProgress } from "./progress.mjs";
import { ask } from "./server.mjs";

/** @typedef {import("./dropped.mjs").Named} Named */
/** @typedef {(keys: string) => {do: string}} ActionFor It is given the keys of the uploads, one to a line. */

/** @type {(files: Named[], signal: AbortSignal, say: (words: string) => void) => Promise<string[]>} */
async function upload(files, signal, say) {
  const largest = files.reduce((most, { file }) => Math.max(most, file.size), 0);
  const { error } = await ask(`upload?size=${largest}`);
  if (error) throw new Error(error);
  const keys = [];
  for (const { name, file } of files) {
    say(files.length > 1 ? `Sending ${name} (${keys.length + 1} of ${files.length})` : `Sending ${name}`);
    // The browser reports a file that it cannot read just as it does a server that is down.
    await file.slice(0, 1).arrayBuffer();
    const options = {
      method: "POST",
      headers: { "Content-Type": "application/octet-stream" },
      body: file,
      signal,
    };
    keys.push((await ask(`upload?name=${encodeURIComponent(name.replaceAll("\n", " "))}`, options)).key);
  }
  return keys;
}

/** @type {(what: string, listing: Named[] | Promise<Named[]>, actionFor: ActionFor) => Promise<void>} */
async function send(what, listing, actionFor) {
  const sending = new AbortController();
  try {
    // Of two files of one name, the older is the one before.
    const files = (await listing).sort((one, other) => one.file.lastModified - other.file.lastModified);
    if (!files.length) throw new Error("There are no files in it.");
    const keys = await withProgress(
      () => sending.abort(),
      (/** @type {(words: string) => void} */ say) => upload(files, sending.signal, say),
    );
    act(actionFor(keys.join("\n")));
  } catch (error) {
    showError(`Cannot open ${what}: ${/** @type {Error} */ (error).message}`);
  }
}

/** @type {(files: File[]) => string} */
const described = (files) => (files.length === 1 ? files[0].name : `these ${files.length} files`);

/** @type {ActionFor} */
const open = (uploads) => ({ do: "open-uploads", uploads });

/** @type {(button: string, properties: object, actionFor: ActionFor) => void} */
function addPicker(button, properties, actionFor) {
  const picker = document.createElement("input");
  Object.assign(picker, { type: "file", hidden: true }, properties);
  document.body.append(picker);
  picker.onchange = async () => {
    const files = [...(picker.files ?? [])];
    const named = files.map((file) => ({ name: file.name, file }));
    if (files.length) await send(described(files), named, actionFor);
    picker.value = "";
  };
  delegate("click", button, (pressed) => {
    closeMenuAround(pressed);
    picker.click();
  });
}

/** @param {DragEvent} event */
function onDrag(event) {
  const transfer = event.dataTransfer;
  if (!transfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") send(described([...transfer.files]), droppedFiles([...transfer.items]), open);
}

export function listen() {
  addPicker("#open-file", { id: "file-picker", multiple: true }, open);
  addPicker("#compare-file", { id: "compare-picker", multiple: true }, (uploads) => ({
    do: "compare",
    uploads,
  }));
  addPicker("#pick-inputs", { id: "inputs-picker", accept: ".npz" }, (inputs) => ({
    do: "set-checks",
    inputs,
  }));
  document.addEventListener("dragover", onDrag);
  document.addEventListener("dragleave", onDrag);
  document.addEventListener("drop", onDrag);
}
