// @ts-nocheck
// Opening a file, or two to compare, from the picker or by dropping them anywhere on the page.

import { closeMenuAround, create, delegate, showError } from "./dom.mjs";
import { act } from "./navigation.mjs";
import { withProgress } from "./progress.mjs";
import { ask } from "./server.mjs";

const TOO_MANY = "Open one file, or two to compare. For more, pack their folder as a .zip or .tar.gz and open that.";

function upload(file) {
  const sending = new AbortController();
  return withProgress(
    () => sending.abort(),
    async (say) => {
      say(`Sending ${file.name}`);
      const { error } = await ask(`upload?size=${file.size}`);
      if (error) throw new Error(error);
      const options = { method: "POST", headers: { "Content-Type": "application/octet-stream" }, body: file };
      return (await ask(`upload?name=${encodeURIComponent(file.name)}`, { ...options, signal: sending.signal })).key;
    },
  );
}

/** Upload the files, and ask for the action that `actionFor` makes of their keys. */
async function send(files, actionFor) {
  const keys = [];
  for (const file of files) {
    try {
      keys.push(await upload(file));
    } catch (error) {
      return showError(`Cannot open ${file.name}: ${error.message}`);
    }
  }
  if (keys.length) act(actionFor(...keys));
}

/** Of two files, the first by name is the one before, since dumps carry a counter in their names. */
async function open(files) {
  if (files.length > 2) return showError(TOO_MANY);
  files.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  await send(files, (before, after) => (after ? { do: "compare-uploads", before, after } : { do: "open", upload: before }));
}

const compareWith = (files) => send(files, (upload) => ({ do: "compare", upload }));
const useInputs = (files) => send(files, (inputs) => ({ do: "set-checks", inputs }));

function addPicker(button, properties, take) {
  const picker = create("input", { type: "file", hidden: true, ...properties });
  document.body.append(picker);
  picker.onchange = () => take([...picker.files]).then(() => (picker.value = ""));
  delegate("click", button, (pressed) => {
    closeMenuAround(pressed);
    picker.click();
  });
}

export function listen() {
  addPicker("#open-file", { id: "file-picker", multiple: true }, open);
  addPicker("#compare-file", { id: "compare-picker" }, compareWith);
  addPicker("#pick-inputs", { id: "inputs-picker", accept: ".npz" }, useInputs);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") open([...event.dataTransfer.files]);
    });
  }
}
