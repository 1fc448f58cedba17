// Opening a file, from the picker or by dropping it anywhere on the page.

import { delegate, showError, showProgress } from "./dom.mjs";
import { act } from "./navigation.mjs";

async function upload(file) {
  showProgress(`Sending ${file.name}…`);
  const asked = await fetch(`upload?size=${file.size}`).then((response) => response.json());
  if (asked.error) throw new Error(asked.error);
  const response = await fetch(`upload?name=${encodeURIComponent(file.name)}`, {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
  const { key, error } = await response.json().catch(() => ({ error: response.statusText }));
  if (error) throw new Error(error);
  return key;
}

async function open([file]) {
  if (!file) return;
  try {
    act({ do: "open", upload: await upload(file) });
  } catch (error) {
    showProgress("");
    showError(`Cannot open ${file.name}: ${error.message}`);
  }
}

export function listen() {
  const picker = Object.assign(document.createElement("input"), { type: "file", id: "file-picker", hidden: true });
  document.body.append(picker);
  picker.onchange = () => open([...picker.files]).then(() => (picker.value = ""));
  delegate("click", "#open-file", () => picker.click());
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") open([...event.dataTransfer.files]);
    });
  }
}
