"""Node drawings as boxes and lines. The panes and the exports draw from this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from workbench.drawing.box_sizes import detail_room
from workbench.drawing.labels import fitted, mono_width, signed
from workbench.drawing.layout import COMPACT, STUB_ROOM, Point, Spacing
from workbench.drawing.node_drawing import IncomingEdge, NodeDrawing
from workbench.wording import short_name

STUB_HEIGHT = 16
STRIPE_INSET, STRIPE_WIDTH, STRIPE_HEIGHT = 3, 3, 14
_BOUNDARY_OPS = {
    "Data",
    "Const",
    "Constant",
    "NetOutput",
    "PlaceHolder",
    "End",
    "Output",
    "Scalar",
    "Workspace",
}


class Box(NamedTuple):
    node: int
    name: str
    op: str
    label: str
    detail: str
    centre: Point
    width: float
    mark: str
    family: str
    is_boundary: bool
    is_inferred: bool
    """Whether its detail is an inferred shape."""


class Line(NamedTuple):
    source: int
    output: int
    target: int
    input: int
    points: tuple[Point, ...]
    """From the source's lower side to the target's upper side."""
    label: str
    is_inferred: bool
    mark: str


class Stub(NamedTuple):
    """Stands for edges whose other end is far away. It is left of their box if they come in."""

    node: int
    other: int
    incoming: bool
    centre: Point
    width: float
    label: str
    hint: str


@dataclass
class Picture:
    spacing: Spacing
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    stubs: list[Stub] = field(default_factory=list)

    @property
    def is_compact(self) -> bool:
        return self.spacing is COMPACT


def paint(spacing: Spacing, drawings: Iterable[NodeDrawing]) -> Picture:
    picture = Picture(spacing)
    for drawing in drawings:
        picture.boxes.append(_box(drawing, picture.is_compact))
        picture.lines += lines(spacing, drawing.node, drawing.centre, drawing.width, drawing.incoming_edges)
        picture.stubs += _stubs(drawing)
    return picture


def lines(
    spacing: Spacing, target: int, centre: Point, width: float, edges: Sequence[IncomingEdge]
) -> list[Line]:
    """Of edges into one box. Those from one source are placed together, and apart from the others."""
    routes = _routes(spacing, centre, width, edges) if edges else ()
    return [
        Line(each.source, each.output, target, each.input, points, each.label, each.is_inferred, each.mark)
        for each, points in zip(edges, routes, strict=True)
    ]


def _box(drawing: NodeDrawing, is_compact: bool) -> Box:
    text, label = drawing.text, signed(drawing.text.op, drawing.mark)
    return Box(
        drawing.node,
        drawing.name,
        drawing.op,
        label,
        fitted(text.detail, detail_room(label, drawing.width, is_compact)),
        drawing.centre,
        drawing.width,
        drawing.mark,
        text.family,
        drawing.op in _BOUNDARY_OPS,
        text.is_inferred and text.detail.startswith("→ ["),
    )


def _routes(
    spacing: Spacing, centre: Point, width: float, edges: Sequence[IncomingEdge]
) -> Iterator[tuple[Point, ...]]:
    x, y = centre
    top, reach, approach = y - spacing.node_height / 2, width / 2 - 12, spacing.clearance + 10
    total, seen = Counter(edge.source for edge in edges), defaultdict[int, int](int)
    for edge in edges:
        source, start = edge.source, edge.start
        points = [start, (start[0], start[1] + spacing.label_drop), *edge.bends]
        last_x, last_y = points[-1]
        # The end of a lane must stay where it is, or the lane would slant through the boxes beside it.
        turns_in = points[-2][0] != last_x and top - last_y < approach and abs(last_x - x) <= reach
        # Each edge lands on the side that it comes from, and edges from one source side by side.
        shift = (points[-2][0] if turns_in else last_x) - x
        shift = shift / 5 + (seen[source] - (total[source] - 1) / 2) * 14
        landing = x + max(-reach, min(reach, shift))
        seen[source] += 1
        if turns_in:
            points[-1] = (landing, last_y)
        elif top - last_y > 3 * approach and abs(last_x - x) <= reach:
            points.append((last_x, top - approach))
        elif spacing is COMPACT and last_x != landing:
            # Rows are close, so a slanting arrow would lie flat on its box.
            level = top - spacing.clearance
            points[-1] = (last_x, min(last_y, level))
            points += [(last_x, level - 6)] * (level - last_y > approach) + [(landing, level)]
        yield (*points, (landing, top))


def _stubs(drawing: NodeDrawing) -> Iterator[Stub]:
    x, y = drawing.centre
    for way, far in ((-1, drawing.far_sources), (1, drawing.far_targets)):
        if far is None:
            continue
        hint = far.name if far.total == 1 else f"{far.total:,} nodes"
        label, width = _stub_label("↑" if way < 0 else "↓", hint if far.has_room else None)
        centre = x + way * (drawing.width + width + 3) / 2, y
        yield Stub(drawing.node, far.first, way < 0, centre, width, label, hint)


@lru_cache(maxsize=4096)
def _stub_label(sign: str, hint: str | None) -> tuple[str, float]:
    """And its width. Without room for a hint it is the sign alone."""
    label = sign
    if hint is not None:
        label += " " + fitted(short_name(" ".join(hint.split()), 9), STUB_ROOM - 16)
    return label, mono_width(label) + 6
