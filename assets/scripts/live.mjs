// @ts-nocheck
// Fills in the parts of the page that wait for background work. With none waiting, nothing is asked.

import { byId, sleep } from "./dom.mjs";
import { isBusy } from "./navigation.mjs";
import { post } from "./server.mjs";

const FIRST_PAUSE_MILLISECONDS = 100;
const LONGEST_PAUSE_MILLISECONDS = 800;

const waiting = () => [...document.querySelectorAll(".live > .unanswered")].map((mark) => mark.parentElement);
// Parts that are as they were are left alone, so that a click on them is not lost.
let shown = new Map();
let pause = FIRST_PAUSE_MILLISECONDS;
let isPolling = false;

async function refresh(parts) {
  const ids = parts.map((part) => part.id);
  const answers = await post("live", { parts: parts.map((part) => JSON.parse(part.dataset.live)) });
  const earlier = shown;
  shown = new Map();
  for (const [index, children] of answers.entries()) {
    const [id, text] = [ids[index], JSON.stringify(children)];
    if (!children || text.includes('"unanswered"')) shown.set(id, text);
    const isNews = children && earlier.get(id) !== text;
    if (isNews && byId(id)) byId(id).dispatchEvent(new CustomEvent("answer", { detail: children }));
  }
}

async function poll() {
  if (isPolling) return;
  isPolling = true;
  try {
    while (!document.hidden && waiting().length) {
      if (!isBusy()) await refresh(waiting());
      await sleep(pause);
      const isNew = waiting().some((part) => !shown.has(part.id));
      pause = isNew ? FIRST_PAUSE_MILLISECONDS : Math.min(pause * 1.3, LONGEST_PAUSE_MILLISECONDS);
    }
  } catch {
    // The next move says what is wrong with the server, and starts the polling again.
  }
  [isPolling, pause] = [false, FIRST_PAUSE_MILLISECONDS];
}

export function listen() {
  const changes = { childList: true, subtree: true, attributeFilter: ["data-live"] };
  new MutationObserver(poll).observe(document.querySelector(".page"), changes);
  document.addEventListener("visibilitychange", poll);
}
