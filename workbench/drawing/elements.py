"""A picture as Cytoscape elements. Ids are made of numbers, so no name from a file reaches a selector."""

from collections.abc import Iterator, Mapping
from typing import Any

from workbench.drawing.box_sizes import DETAIL_INSET, LABEL_INSET, OP_INSET
from workbench.drawing.labels import mono_width
from workbench.drawing.layout import Point
from workbench.drawing.node_drawing import CONTROL
from workbench.drawing.picture import STRIPE_INSET, STRIPE_WIDTH, Box, Line, Picture, Stub
from workbench.drawing.scene import Bounds

Element = dict[str, Any]


def elements(picture: Picture, centres: Mapping[int, Point]) -> dict[int, list[Element]]:
    """For each node: its box, its stubs and the edges into it."""
    by_node = {box.node: list(_box(box, picture.is_compact)) for box in picture.boxes}
    for stub in picture.stubs:
        by_node[stub.node].append(_stub(stub))
    for line in picture.lines:
        by_node[line.target].append(_line(line, centres, picture.spacing.label_drop))
    return by_node


def outline_element(bounds: Bounds, mark: str) -> Element:
    left, top, right, bottom = bounds
    return {
        "data": {"id": "outline", "width": right - left, "height": bottom - top},
        "position": _at(((left + right) / 2, (top + bottom) / 2)),
        "classes": _classes("outline", mark),
    }


def _at(point: Point) -> dict[str, float]:
    return {"x": round(point[0], 1), "y": round(point[1], 1)}


def _classes(*names: str | bool) -> str:
    return " ".join(each for each in names if each and isinstance(each, str))


def _box(box: Box, is_compact: bool) -> Iterator[Element]:
    """A node has one label in one style, so the detail belongs to a second node, which is also the stripe."""
    (x, y), compact = box.centre, is_compact and "compact"
    data = {"id": f"n{box.node}", "node": box.node, "name": box.name, "op": box.op, "width": box.width}
    yield {
        "data": {**data, "label": box.label, "shift": OP_INSET - box.width},
        "position": _at(box.centre),
        "classes": _classes("box", compact, box.mark or (box.is_boundary and "boundary")),
    }
    yield {
        "data": {"id": f"c{box.node}", "label": box.detail, "shift": box.width - STRIPE_INSET - DETAIL_INSET},
        "position": _at(
            (x - box.width / 2 + STRIPE_INSET + STRIPE_WIDTH / 2, y) if is_compact else box.centre
        ),
        "classes": _classes("caption", compact, box.family, box.is_inferred and "inferred"),
    }


def _stub(stub: Stub) -> Element:
    key = f"{'i' if stub.incoming else 'o'}{stub.node}"
    return {
        "data": {"id": key, "node": stub.other, "label": stub.label, "hint": stub.hint, "width": stub.width},
        "position": _at(stub.centre),
        "classes": "stub",
    }


def _line(line: Line, centres: Mapping[int, Point], label_drop: int) -> Element:
    start, end = centres[line.source], centres[line.target]
    data = {
        "id": f"e{line.source}_{line.output}_{line.target}_{line.input}",
        "source": f"n{line.source}",
        "target": f"n{line.target}",
    }
    classes = _classes(line.output == CONTROL and "control", line.is_inferred and "inferred", line.mark)
    if line.source == line.target:
        return {"data": data, "classes": classes}
    weights, distances = zip(*(_relative(point, start, end) for point in line.points[1:-1]), strict=True)
    widest = max(map(len, line.label.splitlines()), default=0)
    along = min(label_drop / 2 + 1, line.points[1][1] - line.points[0][1])
    geometry = {
        "from": _offset(line.points[0], start),
        "to": _offset(line.points[-1], end),
        "weights": weights,
        "distances": distances,
        # Cytoscape clips left-justified edge labels, so the lines are padded to one length instead.
        "label": "\n".join(_padded(each, widest) for each in line.label.splitlines()),
        "labelAlong": along,
        "labelAside": round(mono_width(line.label) / 2 + LABEL_INSET, 1),
    }
    return {"data": {**data, **geometry}, "classes": _classes("routed", classes)}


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
