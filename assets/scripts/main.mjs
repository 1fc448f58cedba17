// Wires the scripts together. Dash reaches them through the functions in start.js.

import * as appearance from "./appearance.mjs";
import * as editor from "./editor.mjs";
import * as exporting from "./exports.mjs";
import * as files from "./files.mjs";
import * as keys from "./keys.mjs";
import * as live from "./live.mjs";
import * as memory from "./memory.mjs";
import * as navigation from "./navigation.mjs";
import * as panes from "./panes.mjs";
import * as presenting from "./presenting.mjs";
import * as plugins from "./plugins.mjs";
import * as source from "./source.mjs";

appearance.applyTheme();

export async function start(stylesheet) {
  await panes.attach(stylesheet);
  appearance.listen(panes.restyle);
  for (const part of [navigation, keys, files, exporting, presenting, memory, live, plugins, editor, source]) part.listen();
  navigation.restore();
}

export function arrive(reply) {
  if (!navigation.arrive(reply)) return;
  document.body.classList.toggle("veiled", new URLSearchParams(reply.frame.address).has("veil"));
  panes.show(reply.frame);
}

export const fail = navigation.fail;
export const refill = panes.refill;
