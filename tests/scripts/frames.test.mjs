import assert from "node:assert/strict";
import { test } from "node:test";
import { askForFrame, patched } from "../../assets/scripts/frames.mjs";

test("a patch adds, replaces and removes nodes, and leaves its base alone", () => {
  const base = new Map(Object.entries({ 1: [{ id: "kept" }], 2: [{ id: "old" }], 3: [{ id: "gone" }] }));
  const found = patched(base, { 2: [{ id: "new" }], 3: [], 4: [{ id: "added" }] });
  assert.deepEqual(Object.fromEntries(found), {
    1: [{ id: "kept" }],
    2: [{ id: "new" }],
    4: [{ id: "added" }],
  });
  assert.deepEqual([...base.keys()], ["1", "2", "3"]);
});

test("two requests under way each patch the frame that they started from", async (context) => {
  context.mock.method(globalThis, "fetch", async (/** @type {string} */ node) =>
    Response.json({ frame: { name: node, patches: node !== "whole", before: { [node]: [{}] }, after: {} } }),
  );
  const nodesAfter = async (/** @type {string} */ node) => [
    ...(await askForFrame(node, {})).frame.before.keys(),
  ];
  await nodesAfter("whole");
  assert.deepEqual(await Promise.all([nodesAfter("a"), nodesAfter("b")]), [
    ["whole", "a"],
    ["whole", "b"],
  ]);
  assert.deepEqual(await nodesAfter("whole"), ["whole"]);
});
