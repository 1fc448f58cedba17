import assert from "node:assert/strict";
import { test } from "node:test";
import { withUploadsOf } from "../../assets/scripts/recent.mjs";

test("an upload is listed once, with its last pipeline and its first time", () => {
  const visits = ["?upload=1/a&p=cse", "?upload=2/b", "?example=x", "?upload=1/a&p=prune"];
  const entries = visits.reduce(withUploadsOf, []);
  assert.deepEqual(entries, [
    { upload: "1/a", p: "prune", time: 0 },
    { upload: "2/b", p: undefined, time: 1 },
  ]);
});

test("both uploads of a comparison are listed", () => {
  const entries = withUploadsOf([], "?compare=upload%3D1/a&with=upload%3D2/b", 0);
  assert.deepEqual(
    entries.map((each) => each.upload),
    ["2/b", "1/a"],
  );
});
