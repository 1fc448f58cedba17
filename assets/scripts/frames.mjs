// Asks the server for frames. It sends only the nodes that differ from the frame that the page holds.

import { post } from "./server.mjs";

/** @typedef {Map<string, object[]>} Side For each node of a pane, its Cytoscape elements. */

/** @type {{name: string, before: Side, after: Side}} */
const NOTHING = { name: "", before: new Map(), after: new Map() };

let held = NOTHING;

/**
 * A copy of `side` with the changes made. A node whose change has no elements is removed.
 * @param {Side} side
 * @param {Record<string, object[]>} changes
 */
export function patched(side, changes) {
  const nodes = new Map(side);
  for (const [node, elements] of Object.entries(changes)) {
    if (elements.length) nodes.set(node, elements);
    else nodes.delete(node);
  }
  return nodes;
}

/**
 * The reply, in whose frame `before` and `after` are each a whole `Side`.
 * @param {string} path
 * @param {object} request
 */
export async function askForFrame(path, request) {
  // A move and a refill can be under way at once, so each patches the frame that it started from.
  const heldThen = held;
  const reply = await post(path, { ...request, held: heldThen.name });
  const { frame } = reply;
  const base = frame.patches ? heldThen : NOTHING;
  frame.before = patched(base.before, frame.before);
  frame.after = patched(base.after, frame.after);
  held = frame;
  return reply;
}
