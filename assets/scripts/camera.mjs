// @ts-nocheck
// Where the panes look. Boxes are [left, top, right, bottom] of node centres, in the layout's pixels.

import { clamp } from "./dom.mjs";
import { magnification } from "./presenting.mjs";

const READABLE_ZOOM = 0.66;
/** Seeing a small graph whole is worth slightly smaller type. */
const WHOLE_GRAPH_ZOOM = 0.6;
const CLOSE_ZOOM = 0.9;
const LARGEST_ZOOM = 1.1;
const LEGEND_PIXELS = 100;
/** The emptiness that is shown beyond the outermost nodes. On the right it holds the longest edge label. */
const BORDER = [100, 45, 180, 45];

/** With room for the nodes themselves, and for edge labels on the right. */
const padded = ([left, top, right, bottom]) => [left - 82, top - 26, right + 100, bottom + 30];

function size(panes) {
  const all = Object.values(panes);
  return [Math.min(...all.map((cy) => cy.width())), Math.min(...all.map((cy) => cy.height()))];
}

function zoomToFit(panes, box) {
  const [left, top, right, bottom] = padded(box);
  const [width, height] = size(panes);
  return Math.min(width / (right - left), height / (bottom - top), LARGEST_ZOOM * magnification());
}

function look(panes, box, zoom) {
  const [left, top, right, bottom] = padded(box);
  const [width, height] = size(panes);
  const pan = { x: width / 2 - (zoom * (left + right)) / 2, y: height / 2 - (zoom * (top + bottom)) / 2 };
  panes.before.viewport({ zoom, pan });
}

function inView(panes, box) {
  const [left, top, right, bottom] = padded(box);
  const [width, height] = size(panes);
  const { x1, y1 } = panes.before.extent();
  const zoom = panes.before.zoom();
  return left >= x1 - 1 && top >= y1 - 1 && right <= x1 + width / zoom + 1 && bottom <= y1 + height / zoom + 1;
}

export function fit(panes, box) {
  look(panes, box, Math.max(zoomToFit(panes, box), panes.before.minZoom()));
}

/** Slide a box so that the view around it shows no more emptiness than it has to. */
function keptInside(panes, box, bounds, zoom) {
  const centre = size(panes).map((pixels, axis) => {
    const half = pixels / zoom / 2;
    const [low, high] = [bounds[axis] - BORDER[axis] + half, bounds[axis + 2] + BORDER[axis + 2] - half];
    return low > high ? (low + high) / 2 : clamp((box[axis] + box[axis + 2]) / 2, low, high);
  });
  return [...centre, ...centre];
}

/** Bring what the frame is about into view, readably, moving as little as possible. */
export function aim(panes, { camera, bounds }, isNewScene) {
  if (size(panes).includes(0)) return;
  const { focus, anchor } = camera;
  const [readable, whole, close] = [READABLE_ZOOM, WHOLE_GRAPH_ZOOM, CLOSE_ZOOM].map((each) => each * magnification());
  const spot = [...anchor, ...anchor];
  const both = focus.map((edge, index) => (index < 2 ? Math.min : Math.max)(edge, spot[index]));
  const target = [both, focus].find((box) => zoomToFit(panes, box) >= readable) ?? spot;
  const current = panes.before.zoom();
  if (!isNewScene && current >= whole && inView(panes, target)) return;
  if (zoomToFit(panes, bounds) >= whole) {
    fit(panes, bounds);
  } else {
    const wished = isNewScene || current < readable ? close : current;
    const zoom = Math.max(readable, Math.min(wished, zoomToFit(panes, target)));
    look(panes, keptInside(panes, target, bounds, zoom), zoom);
  }
  if (camera.hasLegend) stepAside(panes, bounds);
}

/** Out from under the legend of a kernel's axes, as far as there is room on the right. */
function stepAside(panes, bounds) {
  const [pan, zoom] = [panes.before.pan(), panes.before.zoom()];
  const [left, , right] = padded(bounds).map((edge) => pan.x + zoom * edge);
  const by = Math.min(LEGEND_PIXELS - left, size(panes)[0] - right);
  if (by > 0) panes.before.viewport({ zoom, pan: { x: pan.x + by, y: pan.y } });
}
