// @ts-nocheck
// Sends actions to the server, one request at a time, and keeps the browser's address in step.

import { byId, closeMenuAround, delegate, showError, sleep } from "./dom.mjs";
import { forgetDraft } from "./forms.mjs";
import { askForFrame } from "./frames.mjs";
import { asJob } from "./progress.mjs";
import * as regions from "./regions.mjs";
import { Unreachable } from "./server.mjs";

const RETRY_MILLISECONDS = 400;
const NOTICE_MILLISECONDS = 8000;

let address = null;
let queued = [];
let wantsRestore = false;
let showFrame = null;
let noticeTimer = null;
/** The last action, as text. */
let lastAsked = null;
let viewpoint = null;

export const currentAddress = () => address;
export const isBusy = () => document.body.hasAttribute("data-busy");
const hasMore = () => wantsRestore || queued.length > 0;

/** Ask for an action. An error goes into `form` if there is one. */
export function act(action, form = null) {
  lastAsked = JSON.stringify(action);
  queued.push({ action, form });
  work();
}

/** Show whatever the address bar says now. */
export function restore() {
  [queued, wantsRestore] = [[], true];
  work();
}

async function work() {
  if (isBusy()) return;
  document.body.toggleAttribute("data-busy", true);
  let isStale = false;
  try {
    while (hasMore()) isStale = (await move()) || isStale;
  } catch (error) {
    queued = [];
    showError(error.message);
  }
  // While keys are held down, only the panes keep up; the panels follow at the end.
  if (isStale) regions.draw(address);
  document.body.toggleAttribute("data-busy", false);
}

/** Send all that is queued, and show the outcome. Returns whether the panels must be drawn again. */
async function move() {
  const [restores, form] = [wantsRestore, queued.at(-1)?.form];
  const view = viewpoint(restores);
  const request = { address: restores ? location.search : address, view, actions: queued.map((each) => each.action) };
  [queued, wantsRestore] = [[], false];
  const { frame, title, error, notice } = await sendUntilAnswered(request);
  const moved = frame.address !== address;
  address = frame.address;
  for (const each of document.querySelectorAll("form .form-error")) each.textContent = "";
  const inForm = error && form?.isConnected && form.querySelector(".form-error");
  if (inForm) inForm.textContent = error;
  if (form && !error) forgetDraft(form);
  showError(inForm ? "" : error);
  showNotice(notice);
  // An address that failed stays in the bar, so that it can be mended or tried again.
  // If Back was pressed meanwhile, the entry in the history is no longer this move's.
  if (!wantsRestore && (restores ? !error : moved)) history[restores ? "replaceState" : "pushState"](null, "", address);
  document.title = `${title} · Pass Workbench`;
  showFrame(frame, view);
  return moved || !inForm;
}

function showNotice(text) {
  clearTimeout(noticeTimer);
  byId("notice").textContent = text;
  if (text) noticeTimer = setTimeout(showNotice, NOTICE_MILLISECONDS, "");
}

/** Until the panels are drawn anew, a control still offers what was just done. An impatient click must not redo it. */
function actOnce(control, action, form = null) {
  const isStale = JSON.stringify(action) === lastAsked && document.body.matches("[data-busy], [data-drawing]");
  if (!isStale || control.closest("[data-repeats]")) act(action, form);
}

/** The address holds the page's whole state, so a server that has just started can answer the same request. */
async function sendUntilAnswered(request) {
  for (;;) {
    try {
      return await asJob((job) => askForFrame("move", { job, ...request }));
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      showError(error.message);
      await sleep(RETRY_MILLISECONDS);
      // Keys that are pressed at a dead page must not all take effect when it wakes.
      queued = [];
    }
  }
}

export function listen(onFrame, viewpointOf) {
  [showFrame, viewpoint] = [onFrame, viewpointOf];
  window.addEventListener("popstate", restore);
  delegate("click", "button[data-action]", (button) => {
    closeMenuAround(button);
    if (button.closest(".search")) button.blur();
    actOnce(button, JSON.parse(button.dataset.action));
  });
  delegate("submit", "form[data-action]", (form, event) => {
    event.preventDefault();
    actOnce(form, { ...Object.fromEntries(new FormData(form)), ...JSON.parse(form.dataset.action) }, form);
  });
  byId("dismiss-error").onclick = () => showError("");
}
