// Scrolls what is current into view whenever a panel is drawn anew.
import { byId } from "./dom.mjs";

function revealStep() {
  byId("pipeline").querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

/** @type {Element | null | undefined} */
let revealedRow = null;

/** In the Why not tab. */
function revealSelectedNode() {
  const row = document.querySelector("#why-not-tab td.selected")?.parentElement;
  if (row !== revealedRow) row?.scrollIntoView({ block: "nearest" });
  revealedRow = row;
}

/** @type {WeakMap<Element, string | undefined>} */
const revealedLines = new WeakMap();

/** In the Pass source tab. */
function revealLine() {
  const marker = /** @type {HTMLElement | null} */ (document.querySelector(".code-marker"));
  const scroller = marker?.closest(".code-scroll");
  if (!marker || !scroller || revealedLines.get(marker) === marker.dataset.line) return;
  revealedLines.set(marker, marker.dataset.line);
  // What leads up to the line matters more than what follows it.
  scroller.scrollTop = marker.offsetTop - scroller.clientHeight * 0.65;
}

/** @type {(id: string, attribute: string, reveal: () => void) => void} */
function watch(id, attribute, reveal) {
  new MutationObserver(reveal).observe(byId(id), {
    subtree: true,
    childList: true,
    attributeFilter: [attribute],
  });
}

export function listen() {
  watch("pipeline", "class", revealStep);
  watch("inspector", "class", revealSelectedNode);
  watch("inspector", "data-line", revealLine);
}
