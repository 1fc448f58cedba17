// @ts-nocheck
// The strip beside the panes: the whole height of the graph, its changes, and the part in view.

import { clamp, create } from "./dom.mjs";

const percent = (share) => `${clamp(share, 0, 1) * 100}%`;

function band(className, style = {}) {
  const element = create("div", { className });
  Object.assign(element.style, style);
  return element;
}

let drawnMarks = null;

export function drawOverview(strip, { bounds, marks }, view) {
  if (marks !== drawnMarks) {
    strip.replaceChildren(band("in-view"), ...marks.map(([share, mark]) => band(mark, { top: percent(share) })));
    drawnMarks = marks;
  }
  const [top, height] = [bounds[1], bounds[3] - bounds[1] || 1];
  strip.classList.toggle("needless", view.y1 <= top && view.y2 >= top + height);
  strip.firstChild.style.top = percent((view.y1 - top) / height);
  strip.firstChild.style.bottom = percent(1 - (view.y2 - top) / height);
}
