// @ts-nocheck
// Wires the scripts together. Dash reaches them through the functions in start.js.

import * as appearance from "./appearance.mjs";
import * as editor from "./editor.mjs";
import * as exporting from "./exports.mjs";
import * as files from "./files.mjs";
import * as forms from "./forms.mjs";
import * as keys from "./keys.mjs";
import * as live from "./live.mjs";
import * as memory from "./memory.mjs";
import * as navigation from "./navigation.mjs";
import * as panes from "./panes.mjs";
import * as presenting from "./presenting.mjs";
import * as plugins from "./plugins.mjs";
import * as recent from "./recent.mjs";
import * as singleClick from "./single_click.mjs";
import * as search from "./search.mjs";
import * as values from "./values.mjs";
import * as revealing from "./revealing.mjs";

appearance.applyTheme();

export async function start(stylesheets) {
  await panes.attach(stylesheets);
  appearance.listen(panes.restyle);
  for (const part of [singleClick, recent, keys, search, forms, files, exporting, presenting, memory, values, live, plugins, editor, revealing]) part.listen();
  navigation.listen(show, panes.viewpoint);
  navigation.restore();
}

function show(frame, viewpoint) {
  document.body.classList.toggle("outcome-hidden", new URLSearchParams(frame.address).has("veil"));
  document.body.classList.toggle("simplified", frame.simplified);
  recent.note(frame.address);
  panes.show(frame, viewpoint);
}

export { drawn } from "./regions.mjs";
