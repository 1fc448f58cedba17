// Brings a pane's elements into line with a frame. Cytoscape needs about half a millisecond for each new
// element, so what is in view goes in at once, and the rest of the window a few at a time, nearest first.

const ALL_AT_ONCE = 150;
const PER_FRAME = 24;
/** Room for a node's width and an edge's bends and label, in the layout's pixels. */
const MARGIN = 200;

/** For each pane that is being filled, its next animation frame. */
const underWay = new Map();

/**
 * Touch only the elements that differ. Removing a node takes its edges, which are then added again.
 * `decorate` is called whenever some have gone in.
 */
export function fill(cy, elements, decorate) {
  const wanted = new Map(elements.map((each) => [each.data.id, { ...each, sent: JSON.stringify(each) }]));
  cancelAnimationFrame(underWay.get(cy));
  cy.batch(() => {
    cy.elements().filter((each) => wanted.get(each.id())?.sent !== each.scratch("_sent")).remove();
    addSome(cy, wanted, decorate, ALL_AT_ONCE);
  });
}

function addSome(cy, wanted, decorate, allAtOnce) {
  const isMissing = ({ data }) => cy.getElementById(data.id).empty();
  const missing = [...wanted.values()].filter(isMissing);
  const chosen = missing.length <= allAtOnce ? missing : nearest(missing, wanted, cy.extent());
  const due = [...new Set(chosen.flatMap((each) => [...ends(each, wanted), each]))].filter(isMissing);
  // Cytoscape keeps and changes the objects that it is given, so it gets copies.
  cy.add(due.map(({ sent }) => ({ ...JSON.parse(sent), scratch: { _sent: sent } })));
  decorate();
  const next = () => cy.batch(() => addSome(cy, wanted, decorate, PER_FRAME));
  if (due.length < missing.length) underWay.set(cy, requestAnimationFrame(next));
  else underWay.delete(cy);
  document.body.toggleAttribute("data-filling", underWay.size > 0);
}

/** An edge's two nodes. A node is its own end. */
const ends = (element, wanted) =>
  element.position ? [element] : [wanted.get(element.data.source), wanted.get(element.data.target)];

/** All that is in view, or if that is little, a frame's worth. */
function nearest(elements, wanted, view) {
  const distance = (element) => {
    const [xs, ys] = ["x", "y"].map((axis) => ends(element, wanted).map(({ position }) => position[axis]));
    const gaps = [view.x1 - Math.max(...xs), Math.min(...xs) - view.x2, view.y1 - Math.max(...ys), Math.min(...ys) - view.y2];
    return Math.max(...gaps);
  };
  return elements
    .map((element) => [distance(element), element])
    .sort(([one], [other]) => one - other)
    .filter(([gap], rank) => gap <= MARGIN || rank < PER_FRAME)
    .map(([, element]) => element);
}
