// @ts-nocheck
// The theme, and the sizes that the dividers set.

import { clamp, delegate, remembered } from "./dom.mjs";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme, until one is chosen. */
export function applyTheme() {
  root.dataset.theme = remembered("theme") ?? (prefersDark.matches ? "dark" : "light");
}

// For each divider, the value of the CSS variable of that name when the pointer is here.
const SIZES = {
  sidebar: ({ clientX }) => `${clamp(clientX, 200, innerWidth / 2)}px`,
  inspector: ({ clientY }) => `${clamp(innerHeight - clientY, 40, innerHeight - 240)}px`,
  aside: ({ clientX }) => `${clamp(innerWidth - clientX, 240, innerWidth / 2)}px`,
  split({ clientX }) {
    const { left, width } = document.querySelector(".panes").getBoundingClientRect();
    return `${clamp((clientX - left) / width, 0.15, 0.85) * 100}%`;
  },
};

function drag(divider, event) {
  const isBeside = divider.dataset.resizes === "inspector" && document.body.dataset.panes === "lone";
  const name = isBeside ? "aside" : divider.dataset.resizes;
  event.preventDefault();
  divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (moved) => root.style.setProperty(`--${name}`, remembered(name, SIZES[name](moved)));
  divider.onlostpointercapture = () => (divider.onpointermove = null);
}

export function listen(onThemeChange) {
  const retheme = () => (applyTheme(), onThemeChange());
  prefersDark.addEventListener("change", retheme);
  delegate("click", "#switch-theme", () => {
    remembered("theme", root.dataset.theme === "dark" ? "light" : "dark");
    retheme();
  });
  delegate("pointerdown", ".divider", drag);
  for (const name in SIZES) root.style.setProperty(`--${name}`, remembered(name));
}
