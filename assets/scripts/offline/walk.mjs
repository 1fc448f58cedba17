// The n and p keys of an exported page.

/**
 * The next marked node, going on through the slides. Null at the end of the run.
 * @param {{slide: number, node: string | null}} from
 * @param {1 | -1} by
 * @param {(slide: number) => string[]} marked The marked nodes of a slide, from the top down.
 * @param {(slide: number) => number} onward The slide that follows in this direction, or the same at the end.
 */
export function walked(from, by, marked, onward) {
  let { slide, node } = from;
  for (;;) {
    const nodes = by > 0 ? marked(slide) : marked(slide).toReversed();
    const next = nodes[node === null ? 0 : nodes.indexOf(node) + 1];
    if (next !== undefined) return { slide, node: next };
    if (onward(slide) === slide) return null;
    [slide, node] = [onward(slide), null];
  }
}
