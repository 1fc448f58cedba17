import assert from "node:assert/strict";
import { test } from "node:test";
import { walked } from "../../assets/scripts/offline/walk.mjs";

const MARKED = [[], ["a", "b"], [], ["b"]];

/** @type {(slide: number, by: 1 | -1) => string[]} */
function route(slide, by) {
  /** @type {(from: {slide: number, node: string | null}) => string[]} */
  const rest = (from) => {
    const to = walked(
      from,
      by,
      (each) => MARKED[each],
      (each) => (MARKED[each + by] ? each + by : each),
    );
    return to ? [`${to.slide}${to.node}`, ...rest(to)] : [];
  };
  return rest({ slide, node: null });
}

test("n passes every marked node of every slide, and stops at the end", () => {
  assert.deepEqual(route(0, 1), ["1a", "1b", "3b"]);
});

test("p goes the same way back", () => {
  assert.deepEqual(route(3, -1), ["3b", "1b", "1a"]);
});
