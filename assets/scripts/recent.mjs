// The graphs that were uploaded or edited in this browser, for the menus of sources.

import { create, delegate, remembered } from "./dom.mjs";

/** @typedef {{upload: string, p?: string, time: number}} Entry */

const KEPT = 8;

/**
 * The list with the uploads of this address in front. An upload keeps the time at which it was first seen.
 * @param {Entry[]} entries
 * @param {string} address
 * @param {number} now
 * @returns {Entry[]}
 */
export function withUploadsOf(entries, address, now) {
  const query = new URLSearchParams(address);
  const inner = ["compare", "with", "pipelines", "series"].flatMap(
    (key) => query.get(key)?.split("\n") ?? [],
  );
  const known = inner.reduce((list, each) => withUploadsOf(list, each, now), entries);
  const upload = query.get("upload");
  if (upload === null) return known;
  const earlier = known.find((each) => each.upload === upload);
  const entry = { upload, p: query.get("p") ?? earlier?.p, time: earlier?.time ?? now };
  return [entry, ...known.filter((each) => each !== earlier)].slice(0, KEPT);
}

/** @returns {Entry[]} */
const stored = () => JSON.parse(remembered("recent-uploads") ?? "[]");

/** @param {string} address */
export function note(address) {
  remembered("recent-uploads", JSON.stringify(withUploadsOf(stored(), address, Date.now())));
}

/** @type {(entry: Entry, action: string | undefined) => HTMLElement} */
function menuItem({ upload, p, time }, action) {
  const item = create("button", { type: "button", className: "menu-item" });
  item.dataset.action = JSON.stringify({ do: action, upload, p: action === "open" ? p : undefined });
  item.append(
    create("b", { textContent: upload.slice(upload.indexOf("/") + 1) }),
    create("small", { textContent: new Date(time).toLocaleString() }),
  );
  return item;
}

export function listen() {
  delegate("click", ".menu:has(.recent-uploads) > summary", (summary) => {
    const list = /** @type {HTMLElement} */ (summary.parentElement?.querySelector(".recent-uploads"));
    const items = stored().map((entry) => menuItem(entry, list.dataset.does));
    list.replaceChildren(
      ...(items.length ? [create("h2", { textContent: "Uploaded or edited" })] : []),
      ...items,
    );
  });
}
