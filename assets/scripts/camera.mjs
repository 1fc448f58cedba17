// Where the panes look. This is arithmetic alone, shared by the live page and the offline page.

/** @typedef {number[]} Box Left, top, right and bottom, in the layout's pixels. */
/** @typedef {{zoom: number, pan: {x: number, y: number}}} Viewport */
/** @typedef {{width: number, height: number, magnification: number}} Screen The size of the smaller pane. */
/**
 * @typedef {object} Camera
 * @property {[Box, number][]} views Best first, each with the least zoom at which it is worth showing.
 * @property {number} usual The zoom for a new scene.
 * @property {number} readable
 */

const LARGEST_ZOOM = 1.1;
const MARGIN_PIXELS = 10;
/** The emptiness that is shown beyond the outermost boxes. On the right it holds their labels. */
const BORDER = [30, 16, 130, 30];

/**
 * @param {Screen} screen
 * @param {Box} box
 */
function zoomToFit({ width, height, magnification }, [left, top, right, bottom]) {
  const [across, down] = [width - 2 * MARGIN_PIXELS, height - 2 * MARGIN_PIXELS];
  return Math.min(across / (right - left || 1), down / (bottom - top || 1), LARGEST_ZOOM * magnification);
}

/**
 * @param {Screen} screen
 * @param {number[]} centre
 * @param {number} zoom
 * @returns {Viewport}
 */
export const centredOn = ({ width, height }, [x, y], zoom) => ({
  zoom,
  pan: { x: width / 2 - zoom * x, y: height / 2 - zoom * y },
});

/**
 * @param {Screen} screen
 * @param {Viewport} viewport
 */
export const centreOf = ({ width, height }, { zoom, pan }) => [
  (width / 2 - pan.x) / zoom,
  (height / 2 - pan.y) / zoom,
];

/**
 * @param {Screen} screen
 * @param {Box} box
 */
export function fitted(screen, box) {
  const [left, top, right, bottom] = box;
  return centredOn(screen, [(left + right) / 2, (top + bottom) / 2], zoomToFit(screen, box));
}

/**
 * @param {Screen} screen
 * @param {Viewport} viewport
 * @param {Box} box
 */
function shows({ width, height }, { zoom, pan }, box) {
  const [left, top, right, bottom] = box.map((edge, index) => edge * zoom + (index % 2 ? pan.y : pan.x));
  return left >= 0 && top >= 0 && right <= width && bottom <= height;
}

/**
 * The centre for a view of `box` that shows no more emptiness around `bounds` than it has to.
 * @param {Screen} screen
 * @param {Box} box
 * @param {Box} bounds
 * @param {number} zoom
 */
function keptInside({ width, height }, box, bounds, zoom) {
  return [width, height].map((pixels, axis) => {
    const half = pixels / zoom / 2;
    const low = Math.min(bounds[axis] - BORDER[axis], box[axis] - MARGIN_PIXELS) + half;
    const high = Math.max(bounds[axis + 2] + BORDER[axis + 2], box[axis + 2] + MARGIN_PIXELS) - half;
    const middle = (box[axis] + box[axis + 2]) / 2;
    return low > high ? (low + high) / 2 : Math.min(Math.max(middle, low), high);
  });
}

/**
 * The viewport that shows what a frame is about, readably. `current` is returned if it does so already.
 * @param {Screen} screen
 * @param {{camera: Camera, bounds: Box, drawn: Box}} frame
 * @param {Viewport | null} current Null in a new scene.
 * @returns {Viewport}
 */
export function aimed(screen, { camera, bounds, drawn }, current) {
  const [usual, readable] = [camera.usual * screen.magnification, camera.readable * screen.magnification];
  const [target] = camera.views.find(([box, least]) => zoomToFit(screen, box) >= least) ?? camera.views[0];
  const closest = zoomToFit(screen, target);
  if (current && current.zoom >= Math.min(readable, closest) - 0.001 && shows(screen, current, target))
    return current;
  const whole = bounds.map((edge, index) =>
    (index < 2 ? Math.min : Math.max)(edge, drawn[index], target[index]),
  );
  const zoom = Math.min(current && current.zoom >= usual ? current.zoom : usual, closest);
  return zoomToFit(screen, whole) >= Math.min(readable, closest)
    ? fitted(screen, whole)
    : centredOn(screen, keptInside(screen, target, bounds, zoom), zoom);
}

/**
 * The width of the narrowest pane that shows a graph.
 * @param {Record<string, {width: () => number}>} panes
 * @param {string} arrangement
 */
export function paneWidth({ before, after }, arrangement) {
  if (arrangement === "asking") return before.width();
  return arrangement === "both" ? Math.min(before.width(), after.width()) : after.width();
}
