// Asks the server for frames. It sends only the nodes that differ from the frame that the page holds.

import { post } from "./server.mjs";

const NOTHING = { name: "", before: new Map(), after: new Map() };

let held = NOTHING;

/** The reply, with `before` and `after` of its frame made whole: for each node, its elements. */
export async function askForFrame(path, request) {
  // A move and a refill can be under way at once, so each patches the frame that it started from.
  const base = held;
  const reply = await post(path, { ...request, held: base.name });
  const { frame } = reply;
  for (const side of ["before", "after"]) {
    const nodes = new Map((frame.patches ? base : NOTHING)[side]);
    for (const [node, elements] of Object.entries(frame[side])) elements.length ? nodes.set(node, elements) : nodes.delete(node);
    frame[side] = nodes;
  }
  held = frame;
  return reply;
}
