// @ts-nocheck
// Presentation mode: larger type, and nothing but the step. Like the theme, it belongs to the screen.

import { closeMenuAround, create, delegate } from "./dom.mjs";

const root = document.documentElement;

/** How much larger than usual the graphs are drawn. The style sheet does the same for the text. */
export const magnification = () => (root.classList.contains("presenting") ? 1.35 : 1);

export function toggle() {
  root.classList.toggle("presenting");
}

export function listen() {
  const leave = create("button", {
    id: "stop-presenting",
    className: "tool",
    textContent: "Leave (Shift+P)",
  });
  document.body.append(leave);
  delegate("click", "#present, #stop-presenting", (button) => {
    closeMenuAround(button);
    toggle();
  });
}
