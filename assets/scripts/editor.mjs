// @ts-nocheck
// The dialog that edits the input graph as JSON.

import { byId, delegate, showError } from "./dom.mjs";
import { act, currentAddress } from "./navigation.mjs";
import * as server from "./server.mjs";

/** The text that the draft started from. A draft outlives closing the dialog, until the graph is another. */
let original = null;

const ask = (options) =>
  server.ask(`graph-text?address=${encodeURIComponent(currentAddress())}`, options).catch((error) => ({ error: error.message }));

async function open() {
  const { text, error } = await ask();
  if (error) return showError(error);
  const box = byId("graph-text");
  byId("graph-editor").showModal();
  if (text === original) return;
  original = box.value = text;
  byId("graph-error").textContent = "";
  select(box, 0, 0);
}

function revert() {
  const box = byId("graph-text");
  box.focus();
  box.select();
  // Unlike setting the value, this leaves the draft within reach of Undo.
  document.execCommand("insertText", false, original);
  byId("graph-error").textContent = "";
  select(box, 0, 0);
}

async function apply() {
  const { error, ...keys } = await ask({ method: "POST", body: byId("graph-text").value });
  byId("graph-error").textContent = error ?? "";
  if (error) return pointAt(error);
  original = null;
  byId("graph-editor").close();
  act({ do: "open", ...keys });
}

/** Select the line that an error names, or the line with the name of its node. */
function pointAt(error) {
  const box = byId("graph-text");
  const lines = box.value.split("\n");
  const number = error.match(/\bline (\d+)/i)?.[1];
  const node = error.match(/\bnode '?([^\s',:]+)/i)?.[1];
  const index = number ? number - 1 : lines.findIndex((line) => line.includes(`"name": "${node}"`));
  if (index in lines) select(box, index, lines[index].length);
}

function select(box, line, length) {
  const start = box.value.split("\n", line).reduce((sum, each) => sum + each.length + 1, 0);
  // Only taking the focus scrolls the caret into view.
  box.blur();
  box.setSelectionRange(start, start);
  box.focus();
  box.setSelectionRange(start, start + length);
}

export function listen() {
  delegate("click", "#edit-graph", open);
  delegate("click", "#apply-graph", apply);
  delegate("click", "#revert-graph", revert);
  delegate("keydown", "#graph-text", (_, event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && apply());
}
