// Presentation mode: larger type, and nothing but the step. Like the theme, it belongs to the screen.

import { delegate } from "./dom.mjs";

const root = document.documentElement;

export const isPresenting = () => root.classList.contains("presenting");

export function toggle() {
  root.classList.toggle("presenting");
}

export function listen() {
  const leave = Object.assign(document.createElement("button"), {
    id: "stop-presenting",
    className: "tool",
    textContent: "Leave (Shift+P)",
  });
  document.body.append(leave);
  delegate("click", "#present, #stop-presenting", (button) => {
    button.closest("details.menu")?.removeAttribute("open");
    toggle();
  });
}
