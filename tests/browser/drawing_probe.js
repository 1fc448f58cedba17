// Measures the panes as Cytoscape has drawn them. The text of this file is one function.
async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const SLACK = 2.5; // Cytoscape adds a margin to the bounds of a label.
  const overlap = (one, other) =>
    one.x1 < other.x2 && other.x1 < one.x2 && one.y1 < other.y2 && other.y1 < one.y2;
  const holds = (outer, inner) =>
    outer.x1 <= inner.x1 + 0.5 &&
    outer.y1 <= inner.y1 + 0.5 &&
    inner.x2 <= outer.x2 + 0.5 &&
    inner.y2 <= outer.y2 + 0.5;
  const body = (node) => {
    const [{ x, y }, w, h] = [node.position(), node.width() / 2, node.height() / 2];
    return { x1: x - w, y1: y - h, x2: x + w, y2: y + h };
  };
  const label = (element) => {
    element.boundingBox({ includeLabels: true });
    const { x1, y1, x2, y2 } = element._private.labelBounds[element.isEdge() ? "source" : "main"];
    return { x1: x1 + SLACK, y1: y1 + SLACK, x2: x2 - SLACK, y2: y2 - SLACK, text: element.data("label") };
  };

  const found = { faults: [], inView: {}, outOfView: {} };
  for (const side of ["before", "after"]) {
    const pane = document.getElementById(`${side}-graph`);
    if (!pane.checkVisibility({ visibilityProperty: true })) continue;
    const cy = pane._cyreg.cy;
    const view = cy.extent();
    const solids = cy.nodes(".box, .stub").map((node) => ({ ...body(node), text: node.data("label") }));
    const edgeLabels = cy.edges("[?label]").map(label);
    for (const [index, one] of [...edgeLabels, ...solids].entries()) {
      const hit = [...edgeLabels, ...solids].slice(index + 1).find((other) => overlap(one, other));
      if (hit) found.faults.push(`${side}: "${one.text}" overlaps "${hit.text}"`);
    }
    for (const each of edgeLabels.filter(({ text }) => /^[^=]*[^?]…/.test(text)))
      found.faults.push(`${side}: "${each.text}" is cut`);
    for (const box of cy.nodes(".box")) {
      const texts = [box, cy.getElementById(`c${box.data("node")}`)]
        .filter((each) => each.data("label"))
        .map(label);
      for (const each of texts)
        if (!holds(body(box), each)) found.faults.push(`${side}: "${each.text}" leaves its box`);
      if (texts.length > 1 && overlap(texts[0], texts[1]))
        found.faults.push(`${side}: "${texts[0].text}" overlaps its detail`);
      const into = holds(view, body(box)) ? found.inView : found.outOfView;
      into[side] ??= [];
      into[side].push(box.data("name"));
    }
    found.zoom = cy.zoom();
  }
  return found;
};
