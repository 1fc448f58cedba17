// @ts-nocheck
// The script of an exported page. Python drew and escaped all markup; this only chooses what to show.

import * as appearance from "../appearance.mjs";
import { aimed, fitted, paneWidth } from "../camera.mjs";
import { byId, delegate } from "../dom.mjs";
import * as presenting from "../presenting.mjs";
import * as revealing from "../revealing.mjs";
import { Pane } from "./pane.mjs";
import { walked } from "./walk.mjs";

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
const { slides, scopes, pool, start, hasPhases } = await unpack(byId("slides").textContent);
document.body.classList.toggle("without-phases", !hasPhases);
const panes = { before: new Pane(byId("before-graph"), tap), after: new Pane(byId("after-graph"), tap) };
[panes.before.twin, panes.after.twin] = [panes.after, panes.before];

const otherScopes = new Map(Object.entries(scopes));

let slide = null;
/** What the panes show: the slide itself, or another scope as it is at that slide. */
let view = null;
let chosen = null;
let tables = new Map();

/** Each view of a track holds only what differs from the one before it. */
function replay(track, part, upTo) {
  const state = new Map();
  for (const each of track.slice(0, track.indexOf(upTo) + 1)) {
    for (const [node, number] of Object.entries(each[part])) state.set(node, pool[number]);
  }
  return state;
}

function fill(regions) {
  for (const [region, markup] of Object.entries(regions)) byId(region).innerHTML = pool[markup];
}

function draw(track, next) {
  const isAfresh = ["scope", "scene", "panes", "from"].some((key) => next[key] !== view?.[key]);
  view = next;
  document.body.dataset.panes = view.panes;
  fill(view.regions);
  for (const [side, pane] of Object.entries(panes)) pane.show(replay(track, side, view), view.outlines[side]);
  choose(view.selected);
  aim(view.camera, isAfresh);
}

function choose(node) {
  chosen = node === null || node === undefined ? null : String(node);
  for (const pane of Object.values(panes)) pane.choose(chosen);
}

function show(number) {
  slide = slides[number];
  document.body.classList.toggle("outcome-hidden", slide.hidesOutcome);
  tables = replay(slides, "tables", slide);
  draw(slides, slide);
  // A sandboxed frame, as in a notebook, has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", `#${number + 1}`);
}

function enter(scope) {
  if (scope === slide.scope) return draw(slides, slide);
  const track = otherScopes.get(scope) ?? [];
  const inside = track.findLast((each) => each.from <= slides.indexOf(slide));
  if (inside) draw(track, inside);
  byId("tab-body").textContent = inside ? "Click a node to see its tables." : "This subgraph is too large for an exported page.";
}

const screen = () => ({ width: paneWidth(panes, view.panes), height: panes.after.height(), magnification: presenting.magnification() });

function aim(camera, afresh) {
  panes.after.isUntouched = true;
  if (!screen().width || !screen().height) return;
  panes.after.viewport(aimed(screen(), { camera, bounds: view.bounds, drawn: view.bounds }, afresh ? null : panes.after.view()));
}

function select(node) {
  const table = tables.get(String(node));
  byId("tab-name").innerHTML = table ? "Changes" : pool[slide.regions["tab-name"]];
  byId("tab-body").innerHTML = table ?? pool[slide.regions["tab-body"]];
  choose(node);
}

function visit(node) {
  select(node);
  const box = (panes.after.box(node) ?? panes.before.box(node))?.getBBox();
  if (!box) return;
  aim({ ...view.camera, views: [[[box.x, box.y, box.x + box.width, box.y + box.height], 0]] }, false);
}

function walk(by) {
  const from = { slide: slides.indexOf(slide), node: chosen };
  const onward = (each) => slides[each].moves[by > 0 ? "next-step" : "previous-step"];
  const to = walked(from, by, (each) => slides[each].marked.map(([node]) => node), onward);
  if (!to) return;
  if (to.slide !== from.slide) show(to.slide);
  const [, scope] = slide.marked.find(([node]) => node === to.node);
  if (scope !== view.scope) enter(scope);
  visit(to.node);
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
  set: ({ scope }) => enter(scope),
};
const KEYS = {
  f: () => panes.after.viewport(fitted(screen(), view.bounds)),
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
revealing.listen();
document.addEventListener("keydown", press);
window.addEventListener("hashchange", restore);
delegate("click", "button[data-action]", (button) => {
  const action = JSON.parse(button.dataset.action);
  ACTIONS[action.do](action);
});
for (const side of Object.keys(panes)) {
  byId(`${side}-graph`).addEventListener("dblclick", () => byId("tab-body").querySelector(".ways-in button")?.click());
}
restore();
new ResizeObserver(() => panes.after.isUntouched && aim(view.camera, true)).observe(byId("after-graph"));
