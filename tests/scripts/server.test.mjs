import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, Unreachable } from "../../assets/scripts/server.mjs";

/** @type {[string, () => Promise<Response>, RegExp | typeof Unreachable][]} */
const FAILURES = [
  [
    "the server's own words",
    async () => Response.json({ error: "No such pass." }, { status: 400 }),
    /No such pass/,
  ],
  ["a reply that is no JSON", async () => new Response("<html>", { status: 502 }), /status 502/],
  ["no reply", () => Promise.reject(new TypeError("Failed to fetch")), Unreachable],
  ["a cancelled request", () => Promise.reject(new DOMException("", "AbortError")), /Cancelled/],
];

for (const [name, reply, expected] of FAILURES) {
  test(`a failure can be shown: ${name}`, async (context) => {
    context.mock.method(globalThis, "fetch", reply);
    await assert.rejects(ask("move"), expected);
  });
}
