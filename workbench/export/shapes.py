"""A picture as SVG shapes. The classes are those of assets/styles/drawing.css."""

import math
from collections import defaultdict

from workbench.drawing.box_sizes import DETAIL_INSET, LABEL_INSET, OP_INSET
from workbench.drawing.layout import Point
from workbench.drawing.node_drawing import CONTROL
from workbench.drawing.picture import (
    STRIPE_HEIGHT,
    STRIPE_INSET,
    STRIPE_WIDTH,
    STUB_HEIGHT,
    Box,
    Line,
    Picture,
    Stub,
)
from workbench.drawing.scene import Bounds
from workbench.export.markup import text

_ARROW_LENGTH, _ARROW_WIDTH = 6, 5
_LABEL_LINE = 12


def shapes(picture: Picture) -> dict[str, str]:
    """For each node its box and stubs, and under `edge_key` the edges between two nodes with their labels."""
    found: dict[str, list[str]] = defaultdict(list)
    for line in picture.lines:
        found[edge_key(line.source, line.target)] += _line(line), _label(line, picture.spacing.label_drop)
    for stub in picture.stubs:
        found[str(stub.node)].append(_stub(stub))
    for box in picture.boxes:
        found[str(box.node)].append(_box(box, picture))
    return {key: "".join(parts) for key, parts in found.items()}


def edge_key(source: int, target: int) -> str:
    return f"{source}>{target}"


def outline(bounds: Bounds | None, mark: str) -> str:
    if bounds is None:
        return ""
    left, top, right, bottom = bounds
    centre = (left + right) / 2, (top + bottom) / 2
    return f'<g class="outline {mark}">{_rectangle(centre, right - left, bottom - top)}</g>'


def words(kind: str, at: Point, content: str) -> str:
    return f'<text class="{kind}" x="{at[0]:.0f}" y="{at[1]:.0f}">{text(content)}</text>'


def _rectangle(centre: Point, width: float, height: float) -> str:
    left, top = centre[0] - width / 2, centre[1] - height / 2
    return f'<rect x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" rx="6"/>'


def _box(box: Box, picture: Picture) -> str:
    (x, y), inferred = box.centre, " inferred" * box.is_inferred
    kinds = ("box", "compact" * picture.is_compact, box.mark or "boundary" * box.is_boundary)
    if picture.is_compact:
        left, right = x - box.width / 2, x + box.width / 2
        content = (
            f'<path class="stripe {box.family}" d="M{left + STRIPE_INSET:.0f} {y - STRIPE_HEIGHT / 2:.0f}'
            f'h{STRIPE_WIDTH}v{STRIPE_HEIGHT}h-{STRIPE_WIDTH}z"/>'
            f"{words('op', (left + OP_INSET, y + 4), box.label)}"
            f"{words(f'name{inferred}', (right - DETAIL_INSET, y + 4), box.detail)}"
        )
    else:
        content = words("op", (x, y - 3), box.label) + words("name", (x, y + 12), box.detail)
    return (
        f'<g class="{" ".join(filter(None, kinds))}" data-node="{box.node}"><title>{text(box.name)}</title>'
        f"{_rectangle(box.centre, box.width, picture.spacing.node_height)}{content}</g>"
    )


def _line(line: Line) -> str:
    kind = " ".join(filter(None, ("edge", "control" if line.output == CONTROL else "", line.mark)))
    return _arrow(kind, line.points)


def _arrow(kind: str, points: tuple[Point, ...]) -> str:
    x, y = points[-1]
    last_x, last_y = next((each for each in reversed(points) if each != points[-1]), (x, y - 1))
    length = math.hypot(x - last_x, y - last_y)
    dx, dy = (x - last_x) / length, (y - last_y) / length
    corners = (
        (x - dx * _ARROW_LENGTH + dy * aside, y - dy * _ARROW_LENGTH - dx * aside)
        for aside in (_ARROW_WIDTH / 2, -_ARROW_WIDTH / 2)
    )
    return (
        f'<g class="{kind}"><polyline points="{_points(*points)}"/>'
        f'<polygon points="{_points((x, y), *corners)}"/></g>'
    )


def _points(*points: Point) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)


def _label(line: Line, drop: int) -> str:
    (x, y), rows = line.points[0], line.label.splitlines()
    top, kind = (
        y + drop / 2 + 5 - (len(rows) - 1) * _LABEL_LINE / 2,
        "tensor" + " inferred" * line.is_inferred,
    )
    return "".join(
        words(kind, (x + LABEL_INSET, top + index * _LABEL_LINE), row) for index, row in enumerate(rows)
    )


def _stub(stub: Stub) -> str:
    x, y = stub.centre
    return (
        f'<g class="stub" data-other="{stub.other}"><title>{text(stub.hint)}</title>'
        f"{_rectangle(stub.centre, stub.width, STUB_HEIGHT)}{words('far', (x, y + 4), stub.label)}</g>"
    )
