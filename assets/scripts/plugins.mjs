// @ts-nocheck
// When a plugin file is saved, replays the run to the step that was on show.

import { byId, sleep } from "./dom.mjs";
import { isBusy, restore } from "./navigation.mjs";
import { ask } from "./server.mjs";

const POLL_MILLISECONDS = 600;

const readStamp = () => ask("plugins").then(({ stamp }) => stamp, () => null);

let wanted = null;
let reached = null;

/** A broken version may stop short of the step. Unless the user moves on, the next one aims for it again. */
async function replay() {
  await idle();
  if (location.search === reached) history.replaceState(null, "", wanted || location.pathname);
  wanted = location.search;
  restore();
  await idle();
  reached = location.search;
}

async function idle() {
  while (isBusy()) await sleep(50);
}

export async function listen() {
  if (!byId("plugin-errors").dataset.watches) return;
  let known = await readStamp();
  for (;;) {
    await sleep(POLL_MILLISECONDS);
    const stamp = document.hidden ? null : await readStamp();
    if (stamp === null || stamp === known) continue;
    known = stamp;
    await replay();
  }
}
