// @ts-nocheck
// The script of an exported page. Python drew and escaped all markup; this only chooses what to show.

import * as appearance from "../appearance.mjs";
import { aimed, fitted } from "../camera.mjs";
import { byId, delegate } from "../dom.mjs";
import * as presenting from "../presenting.mjs";
import { Pane } from "./pane.mjs";

const MOVES = {
  ArrowRight: "next-step",
  ArrowLeft: "previous-step",
  "Shift+ArrowRight": "next-pass",
  "Shift+ArrowLeft": "previous-pass",
  ArrowDown: "next-phase",
  ArrowUp: "previous-phase",
  PageDown: "next-step",
  PageUp: "previous-step",
  "]": "next-step",
  "[": "previous-step",
  Home: "start",
  End: "end",
};

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

appearance.applyTheme();
const { slides, pool, start } = await unpack(byId("slides").textContent);
const panes = { before: new Pane(byId("before-graph"), tap), after: new Pane(byId("after-graph"), tap) };
[panes.before.twin, panes.after.twin] = [panes.after, panes.before];

let slide = null;
let tables = new Map();

/** Each slide holds only what differs from the one before it. */
function replay(part, upTo) {
  const state = new Map();
  for (const each of slides.slice(0, upTo + 1)) {
    for (const [node, number] of Object.entries(each[part])) state.set(node, pool[number]);
  }
  return state;
}

function show(number) {
  const isAfresh = slides[number].scene !== slide?.scene || slides[number].panes !== slide?.panes;
  slide = slides[number];
  document.body.dataset.panes = slide.panes;
  document.body.classList.toggle("outcome-hidden", slide.hidesOutcome);
  for (const [region, markup] of Object.entries(slide.regions)) byId(region).innerHTML = pool[markup];
  for (const [side, pane] of Object.entries(panes)) {
    pane.show(replay(side, number), slide.outlines[side]);
    pane.choose(slide.selected);
  }
  tables = replay("tables", number);
  aim(slide.camera, isAfresh);
  // A sandboxed frame, as in a notebook, has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", `#${number + 1}`);
}

function screen() {
  const shown = slide.panes === "both" ? Object.values(panes) : [panes.after];
  const width = Math.min(...shown.map((pane) => pane.width()));
  return { width, height: panes.after.height(), magnification: presenting.magnification() };
}

function aim(camera, afresh) {
  panes.after.isUntouched = true;
  if (!screen().width || !screen().height) return;
  panes.after.viewport(aimed(screen(), { camera, bounds: slide.bounds, drawn: slide.bounds }, afresh ? null : panes.after.view()));
}

function select(node) {
  const table = tables.get(String(node));
  byId("tab-name").innerHTML = table ? "Changes" : pool[slide.regions["tab-name"]];
  byId("tab-body").innerHTML = table ?? pool[slide.regions["tab-body"]];
  for (const pane of Object.values(panes)) pane.choose(node);
}

function visit(node) {
  select(node);
  const box = (panes.after.box(node) ?? panes.before.box(node))?.getBBox();
  if (!box) return;
  aim({ ...slide.camera, views: [[[box.x, box.y, box.x + box.width, box.y + box.height], 0]] }, false);
}

/** To the next or the previous marked node, from the top down. */
function walk(by) {
  const marked = [...document.querySelectorAll(".box:is(.added, .removed, .changed, .rewired) > rect")];
  marked.sort((one, other) => one.y.baseVal.value - other.y.baseVal.value || one.x.baseVal.value - other.x.baseVal.value);
  const nodes = [...new Set(marked.map((each) => each.parentNode.dataset.node))];
  const index = nodes.indexOf(document.querySelector(".chosen")?.dataset.node);
  if (nodes.length) visit(nodes.at(index < 0 && by < 0 ? -1 : (index + by) % nodes.length));
}

function tap(target) {
  const stub = target.closest(".stub");
  if (stub) visit(stub.dataset.other);
  else select(target.closest(".box")?.dataset.node);
}

const ACTIONS = {
  move: ({ to }) => show(slide.moves[to]),
  turn: ({ to }) => show(slide.moves[to === "previous" ? "previous-step" : "next-step"]),
  go: ({ at }) => show(slides.findIndex((each) => each.at === at)),
  select: ({ node }) => visit(node),
};
const KEYS = {
  f: () => panes.after.viewport(fitted(screen(), slide.bounds)),
  n: () => walk(1),
  p: () => walk(-1),
  P: presenting.toggle,
  Escape: () => select(null),
};

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const move = MOVES[event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key];
  if (!move && !KEYS[event.key]) return;
  event.preventDefault();
  if (move) show(slide.moves[move]);
  else KEYS[event.key]();
}

function restore() {
  const number = Number(location.hash.slice(1)) - 1;
  show(slides[number] ? number : start);
}

appearance.listen(() => {});
presenting.listen();
document.addEventListener("keydown", press);
window.addEventListener("hashchange", restore);
delegate("click", "button[data-action]", (button) => {
  const action = JSON.parse(button.dataset.action);
  ACTIONS[action.do](action);
});
restore();
new ResizeObserver(() => panes.after.isUntouched && aim(slide.camera, true)).observe(byId("after-graph"));
