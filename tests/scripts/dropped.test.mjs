import assert from "node:assert/strict";
import { test } from "node:test";
import { droppedFiles, MOST_FILES } from "../../assets/scripts/dropped.mjs";

/** @type {(name: string) => any} */
const file = (name) => ({
  name,
  isDirectory: false,
  file: (/** @type {Function} */ resolve) => resolve({ name }),
});
/** @type {(count: number) => any[]} */
const files = (count) => Array.from({ length: count }, (_, number) => file(`${number}.txt`));
/** @type {(entry: any) => any} */
const item = (entry) => ({ webkitGetAsEntry: () => entry, getAsFile: () => ({ name: entry.name }) });
/** @type {(...entries: any[]) => Promise<string[]>} */
const names = async (...entries) => (await droppedFiles(entries.map(item))).map((each) => each.name);

/** @type {(name: string, entries: any[]) => any} */
function folder(name, entries) {
  const left = [...entries];
  return {
    name,
    isDirectory: true,
    createReader: () => ({ readEntries: (/** @type {Function} */ give) => give(left.splice(0, 100)) }),
  };
}

test("a folder gives its files by their paths, without the hidden ones", async () => {
  const dumps = folder("dumps", [
    file("a.txt"),
    folder("pid", [file("b.txt")]),
    folder(".git", [file("HEAD")]),
  ]);
  assert.deepEqual(await names(dumps, file("c.onnx")), ["dumps/a.txt", "dumps/pid/b.txt", "c.onnx"]);
});

test("a folder is read to its end", async () => {
  assert.equal((await names(folder("dumps", files(250)))).length, 250);
});

test("too many files are refused with a way out", async () => {
  await assert.rejects(names(folder("home", files(MOST_FILES + 1))), /Zip the folder/);
});
