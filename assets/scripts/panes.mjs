// @ts-nocheck
// The two Cytoscape panes: linked, updated in place, and holding only a window of a large graph.

import { aim, fit } from "./camera.mjs";
import { byId, showError, sleep } from "./dom.mjs";
import { fill } from "./filling.mjs";
import { askForFrame } from "./frames.mjs";
import { act } from "./navigation.mjs";
import { drawOverview } from "./overview.mjs";

const DISTANT_ZOOM = 0.16;

// The component offers no public way to its Cytoscape instance.
const instance = (side) => byId(`${side}-graph`)?._cyreg?.cy;

let panes = {};
let stylesheets = {};
let isDistant = false;
let frame = null;
let isRefilling = false;
let movedByHand = false;

/** Resolves once both panes exist. */
export async function attach(styles) {
  while (!instance("before") || !instance("after")) await sleep(10);
  panes = { before: instance("before"), after: instance("after") };
  stylesheets = styles;
  restyle();
  // The component's own listeners copy every element back into React on each change.
  for (const cy of Object.values(panes)) cy.off("add remove dragfree viewport resize");
  link(panes.before, panes.after);
  link(panes.after, panes.before);
  Object.values(panes).forEach(listen);
  panes.before.on("viewport", moved);
  panes.before.on("zoom", zoomed);
  panes.before.on("resize", () => frame && aim(panes, frame, !movedByHand));
  byId("overview").onclick = jump;
  byId("fit-graph").onclick = fitGraph;
}

export function restyle() {
  const theme = getComputedStyle(document.documentElement);
  const text = JSON.stringify(stylesheets[isDistant ? "distant" : "near"]).replace(/var\((--[\w-]+)\)/g, (_, name) =>
    theme.getPropertyValue(name).trim().replace(/["']/g, "").replace(/\s+/g, " "),
  );
  for (const cy of Object.values(panes)) cy.style(JSON.parse(text));
}

function zoomed() {
  if (isDistant === panes.before.zoom() < DISTANT_ZOOM) return;
  isDistant = !isDistant;
  restyle();
}

let following = false;

function link(leader, follower) {
  leader.on("viewport", () => {
    if (following) return;
    following = true;
    follower.viewport({ zoom: leader.zoom(), pan: { ...leader.pan() } });
    following = false;
  });
}

function listen(cy) {
  const container = cy.container();
  cy.on("dragpan scrollzoom pinchzoom", () => (movedByHand = true));
  cy.on("tap", ({ target }) => {
    if (target === cy) frame?.selected !== null && act({ do: "select", node: null });
    // A box that stands for a collapsed name scope has a negative number.
    else if (target.data("node") < 0) act({ do: "unfold", scope: target.data("name") });
    else act({ do: "select", node: target.data("node") });
  });
  cy.on("dbltap", ".box", ({ target }) => target.data("node") >= 0 && act({ do: "enter", node: target.data("node") }));
  cy.on("mouseover", "node", ({ target }) => {
    container.title = target.data("name") ?? "Go to the other end";
    container.style.cursor = "pointer";
  });
  cy.on("mouseout", "node", () => {
    container.title = "";
    container.style.cursor = "";
  });
}

/** Show a frame. One that only refills the window leaves the camera alone. */
export function show(next) {
  const isNewScene = next.scene !== frame?.scene;
  frame = { ...frame, ...next };
  if (isNewScene) movedByHand = false;
  if (next.camera) aim(panes, frame, isNewScene);
  const isWindow = next.window.reach !== null;
  for (const [side, cy] of Object.entries(panes)) fill(cy, [...next[side].values()].flat(), isWindow, () => highlight(cy, next));
  moved();
}

function highlight(cy, { selected, fused, guessed }) {
  cy.nodes(".chosen, .guessed").removeClass("chosen guessed");
  for (const node of [selected, ...fused]) cy.getElementById(`n${node}`).addClass("chosen");
  for (const node of guessed) cy.getElementById(`n${node}`).addClass("guessed");
}

function moved() {
  if (!frame) return;
  const view = panes.before.extent();
  drawOverview(byId("overview"), frame, view);
  const { centre, reach } = frame.window;
  if (reach === null || isRefilling) return;
  const [x, y] = [(view.x1 + view.x2) / 2, (view.y1 + view.y2) / 2];
  const drift = Math.max(Math.abs(x - centre[0]), Math.abs(y - centre[1]));
  if (drift > Math.max((reach - Math.max(view.w, view.h) / 2) / 2, reach / 8, 100)) refill(x, y);
}

async function refill(x, y) {
  isRefilling = true;
  const reply = await askForFrame("window", { address: frame.address, x, y }).catch((error) => showError(error.message));
  isRefilling = false;
  if (reply?.frame.address === frame.address) show(reply.frame);
  else if (reply) moved();
}

function jump(event) {
  movedByHand = true;
  const strip = event.currentTarget.getBoundingClientRect();
  const [, top, , bottom] = frame.bounds;
  const y = top + ((event.clientY - strip.top) / strip.height) * (bottom - top);
  panes.before.pan({ x: panes.before.pan().x, y: panes.before.height() / 2 - y * panes.before.zoom() });
}

export const fitGraph = () => frame && fit(panes, frame.drawn);
