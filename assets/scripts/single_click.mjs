// A double click on a control acts once, unless the control is inside an element with data-repeats.

const CONTROLS = "button, summary";

/** Whether the first of the current run of clicks was on a control that acts once. */
let actsOnce = false;

/**
 * By the second click the page may have changed, so it is swallowed wherever it lands.
 * @param {MouseEvent} event
 */
function swallowRepeat(event) {
  if (event.detail > 1 && actsOnce) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.type === "mousedown" && event.target instanceof Element) {
    const control = event.target.closest(CONTROLS);
    actsOnce = control !== null && control.closest("[data-repeats]") === null;
  }
}

export function listen() {
  for (const type of /** @type {const} */ (["mousedown", "mouseup", "click", "dblclick"])) {
    window.addEventListener(type, swallowRepeat, { capture: true });
  }
}
