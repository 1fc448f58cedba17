// @ts-nocheck
// Lights an element on both memory maps, and walks the loops over them. The server has done all the sums.

import { clamp, create, delegate } from "./dom.mjs";
import { act } from "./navigation.mjs";

const TURN_MILLISECONDS = { slowest: 350, fastest: 40, wholeWalk: 20000 };

let parsed = { text: null, sides: [] };
let walk = null;

/** Each side that has a map: the server's data, and the element that shows it. */
function sidesOf(maps) {
  if (parsed.text !== maps.dataset.maps) parsed = { text: maps.dataset.maps, sides: JSON.parse(maps.dataset.maps) };
  return parsed.sides.filter(Boolean).map((side) => ({ ...side, box: maps.querySelector(`.side.${side.name}`) }));
}

const tag = (name, textContent) => create(name, { textContent });

function moveTo(mark, cell) {
  mark.style.display = cell ? "block" : "none";
  if (cell) for (const [name, value] of [["--x", cell[0]], ["--y", cell[1]]]) mark.style.setProperty(name, value);
}

/** Shows an element by its number, or else these words and this cell. Returns the cell that is lit. */
function light(side, element, words, cell = null) {
  const line = side.box.querySelector(".readout .hovered");
  const reading = side.readings[element];
  if (reading) {
    const [indices, working, address] = reading;
    const holds = side.values?.[element] ? ` is ${side.values[element]},` : "";
    line.replaceChildren(tag("span", `(${indices})${holds} at ${working}`), " = ", tag("b", address));
    cell = side.cells[address - side.start];
  } else {
    line.textContent = words;
  }
  moveTo(side.box.querySelector(".cursor.hovered"), cell);
  return cell;
}

function clear() {
  clearInterval(walk?.timer);
  walk = null;
  for (const maps of document.querySelectorAll(".maps")) {
    maps.classList.remove("pointing", "playing");
    for (const each of maps.querySelectorAll(".readout .hovered, .trail, .counter")) each.replaceChildren();
  }
}

/** The side under the mouse, and the place in its list of the cell there. */
function pointedAt(area, { clientX, clientY }) {
  const side = sidesOf(area.closest(".maps")).find((each) => each.box.contains(area));
  const [across, down, border] = ["--across", "--down", "--border"].map((name) => Number(area.parentNode.style.getPropertyValue(name)));
  const { left, top, width, height } = area.getBoundingClientRect();
  const [x, y] = [((clientX - left) / width) * across - border, ((clientY - top) / height) * down - border];
  return [side, side.cells.findIndex((cell) => x >= cell[0] && x < cell[0] + 1 && y >= cell[1] && y < cell[1] + 1)];
}

function hover(area, event) {
  const [pointed, place] = pointedAt(area, event);
  if (place < 0 || walk?.timer) return;
  if (walk) clear();
  const [maps, cell] = [area.closest(".maps"), pointed.cells[place]];
  maps.classList.add("pointing");
  for (const side of sidesOf(maps)) {
    if (side.name === pointed.name) light(side, cell[2], `slot ${side.start + place}: ${side.vacancy}`, cell);
    else light(side, cell[2], "no such element");
  }
}

function choose(area, event) {
  const [side, place] = pointedAt(area, event);
  // The address counts an element's indices as the first side does, where the sides differ.
  const reading = sidesOf(area.closest(".maps")).map((each) => each.readings[side.cells[place]?.[2]]).find(Boolean);
  if (reading) act({ do: "set", element: reading[0].replaceAll(" ", ""), slice: side.start ? `${side.name}:${side.start}` : null });
}

function slide(track, event) {
  const shareAt = ({ clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  };
  track.setPointerCapture(event.pointerId);
  track.onpointermove = (moved) => track.style.setProperty("--dragged", shareAt(moved));
  track.onpointerup = (released) => {
    track.onpointermove = track.onpointerup = null;
    track.style.removeProperty("--dragged");
    act({ do: "set", slice: `${track.dataset.side}:${Math.floor(shareAt(released) * (track.dataset.slots - 1))}` });
  };
}

const turnsOf = (maps) => Math.max(...sidesOf(maps).map((side) => side.walk.length));

function pause(maps) {
  clearInterval(walk?.timer);
  if (walk) walk.timer = null;
  maps.classList.remove("playing");
}

/** Each side takes the next turn of its own loops, so a new order of the loops shows as another path. */
function takeTurn(maps) {
  if (!walk || walk.turn >= turnsOf(maps)) {
    clear();
    walk = { turn: 0, timer: null };
  }
  maps.classList.add("pointing");
  for (const side of sidesOf(maps)) {
    const [counters, element] = side.walk[walk.turn] ?? [[], null];
    side.box.querySelectorAll(".counter").forEach((counter, depth) => (counter.textContent = counters[depth] ?? ""));
    const cell = light(side, element, walk.turn < side.walk.length ? "skipped: past the end" : "done");
    if (cell) moveTo(side.box.querySelector(".trail").appendChild(tag("div", "")), cell);
  }
  if (++walk.turn >= turnsOf(maps)) pause(maps);
}

function playOrPause(maps) {
  if (walk?.timer) return pause(maps);
  takeTurn(maps);
  if (walk.turn >= turnsOf(maps)) return;
  const { slowest, fastest, wholeWalk } = TURN_MILLISECONDS;
  walk.timer = setInterval(takeTurn, clamp(wholeWalk / turnsOf(maps), fastest, slowest), maps);
  maps.classList.add("playing");
}

function markProduct(cell, isOn) {
  const mates = cell.closest(".reduction").querySelectorAll(`[data-result="${cell.dataset.result}"]`);
  for (const each of mates) each.classList.toggle("lit", isOn);
}

/** What this script drew belongs to the maps that it was drawn on. */
function clearWhenRedrawn(changes) {
  const isMaps = (node) => node.matches?.(".maps") || node.querySelector?.(".maps");
  if (changes.some((change) => change.type === "attributes" || [...change.removedNodes].some(isMaps))) clear();
}

export function listen() {
  delegate("pointermove", ".map-cells", hover);
  delegate("pointerout", ".map-cells", () => walk || clear());
  delegate("click", ".map-cells", choose);
  delegate("pointerdown", ".slice-track", slide);
  delegate("click", ".maps .play", (button) => playOrPause(button.closest(".maps")));
  delegate("click", ".maps .one-turn", (button) => {
    pause(button.closest(".maps"));
    takeTurn(button.closest(".maps"));
  });
  delegate("pointerover", ".product-cell", (cell) => markProduct(cell, true));
  delegate("pointerout", ".product-cell", (cell) => markProduct(cell, false));
  new MutationObserver(clearWhenRedrawn).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-maps"] });
}
