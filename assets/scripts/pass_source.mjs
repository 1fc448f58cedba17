// @ts-nocheck
// Keeps the marked line of a pass's code in view.

import { byId } from "./dom.mjs";

function reveal() {
  const marker = document.querySelector(".code-marker");
  if (!marker || marker.revealed === marker.dataset.line) return;
  marker.revealed = marker.dataset.line;
  const scroller = marker.closest(".code-scroll");
  // What leads up to the line matters more than what follows it.
  scroller.scrollTop = marker.offsetTop - scroller.clientHeight * 0.65;
}

export function listen() {
  const changes = { childList: true, subtree: true, attributeFilter: ["data-line"] };
  new MutationObserver(reveal).observe(byId("inspector"), changes);
}
