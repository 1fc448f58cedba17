// The two Cytoscape panes: linked, updated in place, and holding only a window of a large graph.

import { aimed, centredOn, centreOf, fitted, paneWidth } from "./camera.mjs";
import { byId, showError, sleep } from "./dom.mjs";
import { fill } from "./filling.mjs";
import { askForFrame } from "./frames.mjs";
import { act } from "./navigation.mjs";
import { drawOverview } from "./overview.mjs";
import { magnification } from "./presenting.mjs";
import { ask } from "./server.mjs";

/** @typedef {any} Cytoscape */
/** @typedef {any} Frame As `frame` in workbench/drawing/frames.py makes it. */

const DISTANT_ZOOM = 0.16;
const SAVING_MILLISECONDS = 120;
const SHAPES_MILLISECONDS = 700;

/**
 * The component offers no public way to its Cytoscape instance.
 * @type {(side: string) => Cytoscape}
 */
const instance = (side) => /** @type {any} */ (byId(`${side}-graph`))?._cyreg?.cy;

/** @type {Record<string, Cytoscape>} The After pane is always on show, so the camera is read from it. */
let panes = {};
/** @type {Record<string, object[]>} */
let stylesheets = {};
/** @type {Frame} */
let frame = null;
/** @type {Cytoscape} The box that was clicked last, until the request for it is sent. */
let clicked = null;
let [isDistant, isRefilling, isFollowing, isAwaitingShapes] = [false, false, false, false];
/** Whether the camera is still where the last move put it. */
let isAimed = false;
let aimedMagnification = 1;
let saving = 0;

/**
 * Resolves once both panes exist.
 * @param {Record<string, object[]>} styles
 */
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
  panes.after.on("viewport", moved);
  panes.after.on("zoom", zoomed);
  panes.after.on("resize", resized);
  byId("overview").onclick = jump;
  byId("fit-graph").onclick = fitGraph;
  window.addEventListener("beforeunload", saveCamera);
}

export function restyle() {
  const theme = getComputedStyle(document.documentElement);
  const text = JSON.stringify(stylesheets[isDistant ? "distant" : "near"]).replace(
    /var\((--[\w-]+)\)/g,
    (_, name) => theme.getPropertyValue(name).trim().replace(/["']/g, "").replace(/\s+/g, " "),
  );
  for (const cy of Object.values(panes)) cy.style(JSON.parse(text));
}

function zoomed() {
  if (isDistant === panes.after.zoom() < DISTANT_ZOOM) return;
  isDistant = !isDistant;
  restyle();
}

/** @type {(leader: Cytoscape, follower: Cytoscape) => void} */
function link(leader, follower) {
  leader.on("viewport", () => {
    if (isFollowing) return;
    isFollowing = true;
    follower.viewport({ zoom: leader.zoom(), pan: { ...leader.pan() } });
    isFollowing = false;
  });
}

/** @param {Cytoscape} cy */
function listen(cy) {
  /** @type {(events: string, selector: string | undefined, handle: (target: Cytoscape) => void) => void} */
  const on = (events, selector, handle) =>
    cy.on(events, selector, (/** @type {any} */ event) => handle(event.target));
  /** @type {(title: string, cursor: string) => void} */
  const hint = (title, cursor) => {
    cy.container().title = title;
    cy.container().style.cursor = cursor;
  };
  cy.on("dragpan scrollzoom pinchzoom", () => {
    isAimed = false;
  });
  cy.on(
    "tap",
    (/** @type {any} */ { target }) => target === cy && frame?.chosen && act({ do: "select", node: null }),
  );
  on("tap", ".stub", (stub) => stub.data("node") >= 0 && act({ do: "select", node: stub.data("node") }));
  on("tap", ".box", (box) => {
    clicked = box;
    // A box that stands for a collapsed name scope has a negative number.
    act(
      box.data("node") < 0
        ? { do: "unfold", scope: box.data("name") }
        : { do: "select", node: box.data("node") },
    );
  });
  on("dbltap", ".box", (box) => box.data("node") >= 0 && act({ do: "enter", node: box.data("node") }));
  on("mouseover", "node", (node) => hint(node.data("name") ?? `Go to ${node.data("hint")}`, "pointer"));
  on("mouseout", "node", () => hint("", ""));
}

const screen = () => ({
  width: paneWidth(panes, frame?.panes),
  height: panes.after.height(),
  magnification: magnification(),
});

const viewport = () => ({ zoom: panes.after.zoom(), pan: panes.after.pan() });
const middle = () => centreOf(screen(), viewport());

/**
 * Where the page looks, so that the server can tell a move from any other action.
 * @param {boolean} restores Whether the address comes from the browser's history, which has its camera.
 */
export function viewpoint(restores) {
  const box = clicked ?? (frame && steadyBox());
  const chosen = clicked ? null : frame?.chosen;
  clicked = null;
  if (restores || !frame) return history.state?.camera ?? null;
  const [x, y] = middle();
  return {
    x,
    y,
    place: frame.place,
    chosen,
    box: box && { node: box.data("node"), name: box.data("name"), ...box.position() },
  };
}

/** The box to hold still if the layout changes: the selected one if it is in view, or the most central. */
function steadyBox() {
  const [[x, y], view] = [middle(), panes.after.extent()];
  /** @param {Cytoscape} box */
  const distance = (box) => {
    const at = box.position();
    const isInView = Math.abs(at.x - x) < view.w / 2 && Math.abs(at.y - y) < view.h / 2;
    return isInView && box.data("node") === frame.selected ? -1 : Math.hypot(at.x - x, at.y - y);
  };
  return panes.after.nodes(".box").min(distance).ele;
}

/**
 * Show the frame that answers an action.
 * @param {Frame} next
 * @param {{x: number, y: number, zoom?: number} | null} asked The viewpoint that went with the request.
 */
export function show(next, asked) {
  const [last, centre] = [frame, middle()];
  frame = null;
  if (next.panes !== last?.panes) {
    document.body.dataset.panes = next.panes;
    for (const cy of Object.values(panes)) cy.resize();
  }
  frame = next;
  const [isNewScene, isNewSize] = [next.scene !== last?.scene, next.panes !== last?.panes];
  if (!next.shift) {
    aim(isNewScene || isNewSize);
  } else if (asked?.zoom) {
    panes.after.viewport(centredOn(screen(), [asked.x, asked.y], asked.zoom));
    [isAimed, aimedMagnification] = [false, magnification()];
  } else if (isNewScene || isNewSize) {
    const shifted = centre.map((each, axis) => each + (isNewScene ? next.shift[axis] : 0));
    panes.after.viewport(centredOn(screen(), shifted, panes.after.zoom()));
  }
  if (next.shift && (isNewScene || next.chosen !== last?.chosen)) isAimed = false;
  draw();
}

/** @param {boolean} afresh */
function aim(afresh) {
  [isAimed, aimedMagnification] = [true, magnification()];
  if (screen().width && screen().height)
    panes.after.viewport(aimed(screen(), frame, afresh ? null : viewport()));
}

/** A pane that shrinks keeps in view what the last move showed. */
function resized() {
  if (frame && aimedMagnification !== magnification()) aim(true);
  else if (frame && isAimed) aim(false);
}

function draw() {
  const shown = frame;
  for (const [side, cy] of Object.entries(panes)) {
    const elements = [...shown[side].values(), shown.outlines[side]].flat();
    fill(cy, elements, shown.window.reach !== null, () => highlight(cy, shown));
  }
  moved();
  if (shown.awaitsShapes) awaitShapes();
}

/** @type {(cy: Cytoscape, frame: Frame) => void} */
function highlight(cy, { selected, fused, guessed }) {
  cy.nodes(".chosen, .guessed").removeClass("chosen guessed");
  for (const node of [selected, ...fused]) cy.getElementById(`n${node}`).addClass("chosen");
  for (const node of guessed) cy.getElementById(`n${node}`).addClass("guessed");
}

function moved() {
  if (!frame) return;
  clearTimeout(saving);
  saving = window.setTimeout(saveCamera, SAVING_MILLISECONDS);
  const view = panes.after.extent();
  drawOverview(byId("overview"), frame, view);
  const { centre, reach } = frame.window;
  if (reach === null || isRefilling) return;
  const [x, y] = middle();
  const drift = Math.max(Math.abs(x - centre[0]), Math.abs(y - centre[1]));
  if (drift > Math.max((reach - Math.max(view.w, view.h) / 2) / 2, reach / 8, 100)) refill();
}

/** In the browser's history, so that Back and a reload restore it. */
function saveCamera() {
  if (!frame || frame.address !== location.search) return;
  const [x, y] = middle();
  history.replaceState({ camera: { x, y, zoom: panes.after.zoom(), place: frame.place } }, "");
}

async function refill() {
  const [x, y] = middle();
  isRefilling = true;
  const reply = await askForFrame("window", { address: frame.address, x, y }).catch((error) =>
    showError(error.message),
  );
  isRefilling = false;
  if (reply?.frame.address === frame.address) {
    frame = reply.frame;
    draw();
  } else if (reply) moved();
}

/** The shapes of a very large graph come from a background task, which lives as long as it is asked about. */
async function awaitShapes() {
  if (isAwaitingShapes) return;
  isAwaitingShapes = true;
  while (frame.awaitsShapes) {
    await sleep(SHAPES_MILLISECONDS);
    const answer = await ask(`shapes?${new URLSearchParams({ address: frame.address })}`).catch(() => null);
    if (!answer) break;
    if (!answer.isPending) await refill();
  }
  isAwaitingShapes = false;
}

/** @param {MouseEvent} event */
function jump(event) {
  isAimed = false;
  const strip = byId("overview").getBoundingClientRect();
  const [, top, , bottom] = frame.bounds;
  const y = top + ((event.clientY - strip.top) / strip.height) * (bottom - top);
  panes.after.pan({ x: panes.after.pan().x, y: panes.after.height() / 2 - y * panes.after.zoom() });
}

export function fitGraph() {
  isAimed = false;
  if (frame) panes.after.viewport(fitted(screen(), frame.drawn));
}

export const toggleMerged = () =>
  act({ do: "set", panes: new URLSearchParams(frame?.address).has("panes") ? null : "merged" });
