"""A picture as Cytoscape elements. Ids are made of numbers, so no name from a file reaches a selector."""

from collections.abc import Iterator, Mapping
from typing import Any

from workbench.drawing import labels
from workbench.drawing.layout import LABEL_DROP, Point
from workbench.drawing.node_drawing import CONTROL
from workbench.drawing.picture import Box, Line, Picture, Stub

Element = dict[str, Any]


def elements(picture: Picture, centres: Mapping[int, Point]) -> dict[int, list[Element]]:
    """For each node: its box, its stubs and the edges into it."""
    by_node = {box.node.id: list(_box(box)) for box in picture.boxes}
    for stub in picture.stubs:
        by_node[stub.node] += _stub(stub)
    for line in picture.lines:
        by_node[line.target].append(_line(line, centres))
    return by_node


def _at(point: Point) -> dict[str, float]:
    return {"x": round(point[0], 1), "y": round(point[1], 1)}


def _box(box: Box) -> Iterator[Element]:
    node = box.node
    data = {"id": f"n{node.id}", "node": node.id, "name": node.name, "op": node.op, "width": box.width}
    yield {
        "data": {**data, "label": labels.node_label(node, box.mark)},
        "position": _at(box.centre),
        "classes": f"box {box.mark or ('boundary' if box.is_boundary else '')}".strip(),
    }
    # A node has one label in one style, so the name is a second, invisible node on top.
    yield {
        "data": {"id": f"c{node.id}", "label": labels.node_caption(node)},
        "position": _at(box.centre),
        "classes": "caption",
    }


def _stub(stub: Stub) -> Iterator[Element]:
    key, node = f"{'i' if stub.incoming else 'o'}{stub.node}", f"n{stub.node}"
    yield {
        "data": {"id": key, "node": stub.other, "label": stub.label},
        "position": _at(stub.centre),
        "classes": "stub",
    }
    ends = {"source": key, "target": node} if stub.incoming else {"source": node, "target": key}
    yield {"data": {"id": f"{key}e", **ends}, "classes": f"stub-{'in' if stub.incoming else 'out'}"}


def _line(line: Line, centres: Mapping[int, Point]) -> Element:
    start, end = centres[line.source], centres[line.target]
    data = {
        "id": f"e{line.source}_{line.output}_{line.target}_{line.input}",
        "source": f"n{line.source}",
        "target": f"n{line.target}",
    }
    classes = f"{'control' if line.output == CONTROL else ''} {line.mark}".strip()
    if line.source == line.target:
        return {"data": data, "classes": classes}
    weights, distances = zip(*(_relative(point, start, end) for point in line.points[1:-1]), strict=True)
    widest = max(map(len, line.label.splitlines()), default=0)
    geometry = {
        "from": _offset(line.points[0], start),
        "to": _offset(line.points[-1], end),
        "weights": weights,
        "distances": distances,
        # Cytoscape clips left-justified edge labels, so the lines are padded to one length instead.
        "label": "\n".join(_padded(each, widest) for each in line.label.splitlines()),
        "labelAlong": LABEL_DROP / 2 + 1,
        "labelAside": round(widest * labels.CHARACTER_WIDTH / 2 + 7, 1),
    }
    return {"data": {**data, **geometry}, "classes": f"routed {classes}".strip()}


def _padded(text: str, length: int) -> str:
    # The joiner has no width, and keeps the spaces before it from being trimmed.
    return text if len(text) == length else text.ljust(length, "\N{NO-BREAK SPACE}") + "\N{WORD JOINER}"


def _offset(point: Point, centre: Point) -> str:
    return f"{point[0] - centre[0]:.1f}px {point[1] - centre[1]:.1f}px"


def _relative(point: Point, start: Point, end: Point) -> tuple[float, float]:
    """A bend as Cytoscape wants it: a share of the way between the centres, and a distance from that line."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    px, py = point[0] - start[0], point[1] - start[1]
    length = (dx * dx + dy * dy) ** 0.5 or 1.0
    return round((px * dx + py * dy) / length**2, 5), round((py * dx - px * dy) / length, 1)
