// @ts-nocheck
// Brings a pane's elements into line with a frame. Cytoscape needs about half a millisecond for each new
// element, and visits every element whenever it draws. So what is in view goes in at once, the rest a few
// at a time, nearest first; and of a large graph's window, only what is near the view.

const ALL_AT_ONCE = 150;
const PER_FRAME = 24;
/** The elements of a window that a pane holds, unless more are in view. */
const HELD = 200;
/** Room for a node's width and an edge's bends and label, in the layout's pixels. */
const MARGIN = 200;

/** For each pane, what it was last sent. */
const orders = new Map();
/** For each pane that is being filled, its next animation frame. */
const underWay = new Map();

/** Most elements come again with the next frame. */
const texts = new WeakMap();
const textOf = (element) => texts.get(element) ?? texts.set(element, JSON.stringify(element)).get(element);

/**
 * Touch only the elements that differ. Removing a node takes its edges, which are then added again.
 * `decorate` is called whenever some have gone in.
 */
export function fill(cy, elements, isWindow, decorate) {
  const wanted = new Map(elements.map((each) => [each.data.id, { ...each, sent: textOf(each) }]));
  for (const each of wanted.values()) {
    each.ends = each.position ? [each] : [wanted.get(each.data.source), wanted.get(each.data.target)];
  }
  if (!orders.has(cy)) cy.on("viewport resize", () => orders.get(cy).isWindow && goOn(cy));
  orders.set(cy, { wanted, isWindow, decorate });
  cy.batch(() => {
    cy.elements().filter((each) => wanted.get(each.id())?.sent !== each.scratch("_sent")).remove();
    advance(cy, ALL_AT_ONCE);
    decorate();
  });
}

function goOn(cy) {
  if (underWay.has(cy)) return;
  underWay.set(cy, requestAnimationFrame(() => cy.batch(() => advance(cy, PER_FRAME))));
  document.body.toggleAttribute("data-filling", true);
}

function advance(cy, mostOutOfView) {
  cancelAnimationFrame(underWay.get(cy));
  underWay.delete(cy);
  const { wanted, isWindow, decorate } = orders.get(cy);
  const ranked = byDistance([...wanted.values()], cy.extent());
  const held = isWindow ? nearest(ranked, HELD) : ranked;
  const kept = new Set(withEnds(held).map(({ data }) => data.id));
  const left = cy.elements().filter((each) => !kept.has(each.id()));
  if (left.length > PER_FRAME) left.remove();

  const isMissing = ({ data }) => !cy.hasElementWithId(data.id);
  const missing = held.filter(({ element }) => isMissing(element));
  const due = nearest(missing, missing.length <= mostOutOfView ? mostOutOfView : PER_FRAME);
  if (due.length) {
    // Cytoscape keeps and changes the objects that it is given, so it gets copies.
    cy.add(withEnds(due).filter(isMissing).map(({ sent }) => ({ ...JSON.parse(sent), pannable: true, scratch: { _sent: sent } })));
    decorate();
  }
  if (due.length < missing.length) goOn(cy);
  document.body.toggleAttribute("data-filling", underWay.size > 0);
}

/** Each with its gap to the view, which is negative inside it. */
function byDistance(elements, view) {
  const gapOf = ({ ends, data }) => {
    if (data.id === "outline") return -Infinity;
    const [one, other] = [ends[0].position, ends.at(-1).position];
    const across = Math.max(view.x1 - Math.max(one.x, other.x), Math.min(one.x, other.x) - view.x2);
    // An edge that skips rows may swing far to the side of its ends.
    const swings = data.weights?.length > 1;
    return Math.max(swings ? -Infinity : across, view.y1 - Math.max(one.y, other.y), Math.min(one.y, other.y) - view.y2);
  };
  return elements.map((element) => ({ element, gap: gapOf(element) })).sort((one, other) => one.gap - other.gap);
}

/** So many, or all that are in view if that is more. */
const nearest = (ranked, count) => ranked.filter(({ gap }, rank) => gap <= MARGIN || rank < count);

/** An edge cannot go in without its two nodes. */
const withEnds = (ranked) => [...new Set(ranked.flatMap(({ element }) => [...element.ends, element]))];
