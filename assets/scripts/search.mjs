// @ts-nocheck
// The search box. Dash finds the nodes, in the graph that was on show when the box took the focus.

import { delegate, setStore, sleep } from "./dom.mjs";
import { currentAddress } from "./navigation.mjs";

const POLL_MILLISECONDS = 50;

const box = () => document.querySelector(".search input");

export function focus() {
  box().focus();
  box().select();
}

/** Enter can come before the results of what was typed, so wait for those. */
async function chooseFirstResult() {
  const address = lookWithinView();
  while (document.activeElement === box()) {
    const results = document.querySelector("#search-results [data-query]");
    if (results?.dataset.query === box().value && results.dataset.address === address) {
      const first = results.querySelector(".menu-item");
      first?.click();
      return first && box().blur();
    }
    await sleep(POLL_MILLISECONDS);
  }
}

function lookWithinView() {
  setStore("search-within", currentAddress());
  return currentAddress();
}

export function listen() {
  delegate("focusin", ".search input", lookWithinView);
  delegate("keydown", ".search input", (input, { key }) => key === "Enter" && input.value && chooseFirstResult());
}
