// @ts-nocheck
// The keyboard, and the menus that it drives.

import { byId, delegate } from "./dom.mjs";
import { act } from "./navigation.mjs";
import { fitGraph, toggleMerged } from "./panes.mjs";
import * as presenting from "./presenting.mjs";
import * as search from "./search.mjs";

const move = (to) => () => act({ do: "move", to });
const turn = (to) => () => act({ do: "turn", to });
const showHelp = () => byId("help").showModal();
const openMenus = () => [...document.querySelectorAll("details.menu[open]")];

const KEYS = {
  ArrowRight: move("next-step"),
  ArrowLeft: move("previous-step"),
  "Shift+ArrowRight": move("next-pass"),
  "Shift+ArrowLeft": move("previous-pass"),
  ArrowDown: move("next-phase"),
  ArrowUp: move("previous-phase"),
  ".": move("next-kind"),
  ",": move("previous-kind"),
  n: () => act({ do: "walk", to: "next" }),
  p: () => act({ do: "walk", to: "previous" }),
  "]": turn("next"),
  "[": turn("previous"),
  PageDown: turn("next"),
  PageUp: turn("previous"),
  P: presenting.toggle,
  Home: move("start"),
  End: move("end"),
  "/": search.focus,
  b: () => act({ do: "first-bad-step" }),
  f: fitGraph,
  m: toggleMerged,
  "?": showHelp,
  Escape: () => act({ do: "dismiss" }),
};

/** The explorer covers the run, so the keys that move through it rest. */
const EXPLORER_KEYS = { P: presenting.toggle, "?": showHelp, Escape: () => byId("close-formats").click() };

/** Up and down walk an open list, and Escape closes it. */
function inList(list, event) {
  const items = [...list.querySelectorAll("input, .menu-item")];
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by) {
    event.preventDefault();
    items[Math.max(items.indexOf(document.activeElement) + by, 0)]?.focus();
  } else if (event.key === "Escape") {
    list.removeAttribute("open");
    document.activeElement.blur();
  }
}

/** Whether a key that is pressed in a text box is the page's all the same. */
function leavesField(field, key) {
  if (field.closest("#lesson")) return key === "PageDown" || key === "PageUp" || (key === "]" && !field.value);
  return key === "Escape" && field.closest(".form.boxed, .explorer") !== null;
}

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog:modal")) return;
  const list = event.target.closest(".search") ?? openMenus()[0];
  if (list) return inList(list, event);
  const field = event.target.closest("input, textarea, select");
  if (field && !leavesField(field, event.key)) return event.key === "Escape" && field.blur();
  const keys = byId("close-formats") ? EXPLORER_KEYS : KEYS;
  const handle = keys[event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key];
  if (handle) {
    event.preventDefault();
    handle();
  }
}

export function listen() {
  document.addEventListener("keydown", press);
  delegate("click", "#show-help", showHelp);
  document.addEventListener("pointerdown", ({ target }) => {
    for (const menu of openMenus()) if (!menu.contains(target)) menu.removeAttribute("open");
    // Cytoscape swallows the press, which would leave the focus, and so the keys, in a text box.
    if (target.closest(".graph")) document.activeElement.blur();
    // In a notebook it would leave them outside the page's frame.
    window.focus();
  });
}
