// @ts-nocheck
// The Export menu: fetches a file made from what is on show, and hands it to the browser.

import { closeMenuAround, create, delegate, showError } from "./dom.mjs";
import { currentAddress } from "./navigation.mjs";
import { asJob } from "./progress.mjs";
import { request } from "./server.mjs";

const LONGEST_SIDE_PIXELS = 16000;

/** `at` is another position than the one on show. */
async function fetchExport(ending, at) {
  const address = new URLSearchParams(currentAddress());
  if (at) address.set("at", at);
  const theme = document.documentElement.dataset.theme;
  const response = await asJob((job) =>
    request(`export/${ending}`, { method: "POST", body: new URLSearchParams({ address, theme, job }) }),
  );
  return new File([await response.blob()], decodeURIComponent(response.headers.get("X-File-Name")));
}

/** At twice the size, as far as a canvas allows. */
async function asPng(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(await svg.text())}`;
  await image.decode();
  const scale = Math.min(2, LONGEST_SIDE_PIXELS / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.round(image.width * scale), Math.round(image.height * scale));
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new File([await canvas.convertToBlob()], svg.name.replace(/svg$/, "png"));
}

function save(file) {
  const link = create("a", { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

async function download(button) {
  const ending = button.dataset.export;
  closeMenuAround(button);
  showError("");
  try {
    save(ending === "png" ? await asPng(await fetchExport("svg")) : await fetchExport(ending, button.dataset.at));
  } catch (error) {
    showError(`Nothing was exported: ${error.message}`);
  }
}

/** Where the clipboard is out of reach, the text is left selected. */
async function copy(button) {
  const command = button.querySelector("code");
  getSelection().selectAllChildren(command);
  await navigator.clipboard?.writeText(command.textContent).then(
    () => closeMenuAround(button),
    () => {},
  );
}

export function listen() {
  delegate("click", "button[data-export]", download);
  delegate("click", "#copy-command", copy);
}
