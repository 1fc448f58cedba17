// Has Dash draw the panels for an address, as a job that shows its progress and can be cancelled.

import { setStore, showError } from "./dom.mjs";
import { asJob, cancelJob } from "./progress.mjs";

let drawing = null;

export function draw(address) {
  // A slow tab of the view that was left would only hold up this one.
  if (drawing) cancelJob(drawing.job);
  end();
  document.body.toggleAttribute("data-drawing", true);
  asJob((job) => {
    setStore("regions-request", { address, job });
    return new Promise((done) => (drawing = { job, done }));
  });
}

function end() {
  drawing?.done();
  drawing = null;
  document.body.toggleAttribute("data-drawing", false);
}

/** Given the last answer of each callback. */
export function drawn(...answers) {
  if (!drawing || answers.some((each) => each?.job !== drawing.job)) return;
  end();
  for (const { error } of answers) if (error) showError(error);
}
