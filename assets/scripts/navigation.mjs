// Sends actions to the server, one request at a time, and keeps the browser's address in step.

import { byId, closeMenuAround, delegate, send, showError, showProgress } from "./dom.mjs";

const PROGRESS_MILLISECONDS = 400;
const MOST_SILENCES = 50;
const NO_REPLY = "The server's reply did not arrive. Try again.";
const LOST = "The server does not answer. Start it again, and the page carries on where it was.";

let address = null;
let queued = [];
let pending = null;
let wantsRestore = false;

export const currentAddress = () => address;

/** Ask for an action. An error goes into `form` if there is one. */
export function act(action, form = null) {
  queued.push({ action, form });
  flush();
}

/** Show whatever the address bar says now. */
export function restore() {
  queued = [];
  wantsRestore = true;
  flush();
}

function flush() {
  if (pending || !(queued.length || wantsRestore)) return;
  const request = { address: wantsRestore ? location.search : address, actions: queued.map((each) => each.action) };
  ask({ request, form: queued.at(-1)?.form, restores: wantsRestore });
  [queued, wantsRestore] = [[], false];
}

function ask({ request, form, restores }) {
  const job = `${Date.now().toString(36)}${Math.random().toString(36).slice(2)}`;
  pending = { job, request, form, restores, silences: 0, lost: false };
  send("request", { job, ...request });
  document.body.dataset.busy = "true";
  setTimeout(watch, PROGRESS_MILLISECONDS, job);
}

async function watch(job) {
  if (pending?.job !== job) return;
  const status = await fetch(`jobs/${job}`).then((response) => response.json()).catch(() => ({ error: LOST }));
  if (pending?.job !== job) return;
  if (status.error) {
    // Keys that are pressed at a dead page must not all take effect when it wakes.
    [pending.lost, queued] = [true, []];
    showProgress("");
    showError(status.error);
  } else if (pending.lost && !status.doing) {
    // The address holds the whole view, so a server that has just started can answer the same request.
    return ask(pending);
  } else {
    pending.silences = status.doing ? 0 : pending.silences + 1;
    if (pending.silences > MOST_SILENCES) return fail({ error: NO_REPLY, of: "request" });
    showProgress(`${status.doing || "Working"}…`);
  }
  setTimeout(watch, PROGRESS_MILLISECONDS, job);
}

/** A callback has failed. `of` is the component that set it off. */
export function fail({ error, of }) {
  if (of === "request") {
    queued = [];
    finish();
  }
  showError(error);
}

function finish() {
  pending = null;
  showProgress("");
  delete document.body.dataset.busy;
}

/** Take the server's reply. Returns whether it is one that the page is waiting for. */
export function arrive({ job, frame, title, error }) {
  if (pending?.job !== job) return false;
  const { form, restores } = pending;
  const moved = frame.address !== address;
  address = frame.address;
  finish();
  const inForm = error && form?.isConnected && form.querySelector(".form-error");
  if (inForm) inForm.textContent = error;
  showError(inForm ? "" : error);
  // An address that failed stays in the bar, so that it can be mended or tried again.
  if (restores && !error) history.replaceState(null, "", address);
  else if (moved && !restores && !wantsRestore) history.pushState(null, "", address);
  document.title = `${title} · Pass Workbench`;
  flush();
  // While keys are held down, only the panes keep up; the panels follow at the end.
  if (!pending && (moved || !inForm)) drawPanels();
  return true;
}

/** Dash takes longer over the panels than the panes take to paint, so the panes go first. */
async function drawPanels() {
  document.body.dataset.panelsDue = "true";
  for (const wait of [requestAnimationFrame, requestAnimationFrame, setTimeout]) await new Promise((done) => wait(done));
  if (!pending) send("address", address);
  delete document.body.dataset.panelsDue;
}

export function listen() {
  window.addEventListener("popstate", restore);
  delegate("click", "button[data-action]", (button) => {
    closeMenuAround(button);
    if (button.closest(".search")) button.blur();
    act(JSON.parse(button.dataset.action));
  });
  delegate("submit", "form[data-action]", (form, event) => {
    event.preventDefault();
    act({ ...Object.fromEntries(new FormData(form)), ...JSON.parse(form.dataset.action) }, form);
  });
  byId("cancel-job").onclick = () => pending && fetch(`jobs/${pending.job}`, { method: "DELETE" });
  byId("dismiss-error").onclick = () => showError("");
}
