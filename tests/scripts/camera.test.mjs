import assert from "node:assert/strict";
import { test } from "node:test";
import { aimed, centreOf } from "../../assets/scripts/camera.mjs";

const screen = { width: 520, height: 420, magnification: 1 };
const bounds = [-2000, 0, 2000, 9000];

/** @param {[number[], number][]} views */
const frame = (...views) => ({ camera: { views, usual: 1, readable: 0.9 }, bounds, drawn: bounds });

test("the first view that fits at its least zoom is shown", () => {
  const viewport = aimed(screen, frame([[0, 1000, 100, 2000], 0.5], [[0, 1000, 100, 1800], 0.5]), null);
  assert.equal(viewport.zoom, 0.5);
  assert.deepEqual(centreOf(screen, viewport), [50, 1400]);
});

test("the camera stays if it shows the view readably, and not if it is too far out", () => {
  const step = frame([[100, 100, 200, 200], 0]);
  const close = { zoom: 1, pan: { x: 0, y: 0 } };
  assert.equal(aimed(screen, step, close), close);
  assert.equal(aimed(screen, step, { ...close, zoom: 0.2 }).zoom, 1);
});

test("a view at the top of the graph does not show the emptiness above it", () => {
  assert.equal(aimed(screen, frame([[0, 0, 100, 20], 0]), null).pan.y, 16);
});
