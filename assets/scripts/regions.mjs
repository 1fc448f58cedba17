// @ts-nocheck
// Has Dash draw the panels for an address, as a job that shows its progress and can be cancelled.

import { setStore, showError } from "./dom.mjs";
import { asJob, cancelJob } from "./progress.mjs";

const BEHIND = "The panels are behind, because the server's answer did not arrive. The page keeps asking.";

let drawing = null;

export function draw(address, isRetry = false) {
  // A slow tab of the address that was left would only hold up this one.
  if (drawing) cancelJob(drawing.job);
  end();
  document.body.toggleAttribute("data-drawing", true);
  const ask = (job) => {
    setStore("regions-request", { address, job });
    return new Promise((done) => (drawing = { job, done, isRetry }));
  };
  // Dash does not tell of a request that is lost.
  asJob(ask, () => (showError(BEHIND), draw(address, true)));
}

function end() {
  drawing?.done();
  drawing = null;
  document.body.toggleAttribute("data-drawing", false);
}

/** Given the last answer of each callback. */
export function drawn(...answers) {
  if (!drawing || answers.some((each) => each?.job !== drawing.job)) return;
  if (drawing.isRetry) showError("");
  end();
  for (const { error } of answers) if (error) showError(error);
}
