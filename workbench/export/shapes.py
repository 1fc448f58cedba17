"""A picture as SVG shapes, grouped by node. The classes are those of assets/styles/drawing.css."""

import math
from collections import defaultdict

from workbench.drawing import labels
from workbench.drawing.layout import LABEL_DROP, NODE_HEIGHT, Point
from workbench.drawing.node_drawing import CONTROL
from workbench.drawing.picture import Box, Line, Picture, Stub
from workbench.export.markup import text

_ARROW_LENGTH, _ARROW_WIDTH = 7, 6
_LABEL_LINE = 12
STUB_WIDTH, STUB_HEIGHT = 86, 16


def shapes(picture: Picture) -> dict[int, str]:
    """For each node: the edges into it, its stubs, its box, and the labels of its outputs."""
    under, over = defaultdict(list), defaultdict(list)
    for line in picture.lines:
        under[line.target].append(_line(line))
        if line.label:
            over[line.source].append((line.output, _label(line)))
    for stub in picture.stubs:
        under[stub.node].append(_stub(stub))
    return {
        box.node.id: "".join(
            (*under[box.node.id], _box(box), *(label for _, label in sorted(over[box.node.id])))
        )
        for box in picture.boxes
    }


def words(kind: str, at: Point, content: str) -> str:
    return f'<text class="{kind}" x="{at[0]:.0f}" y="{at[1]:.0f}">{text(content)}</text>'


def _rectangle(centre: Point, width: float, height: float) -> str:
    left, top = centre[0] - width / 2, centre[1] - height / 2
    return f'<rect x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" rx="6"/>'


def _box(box: Box) -> str:
    node, (x, y) = box.node, box.centre
    kind = box.mark or ("boundary" if box.is_boundary else "")
    return (
        f'<g class="{f"box {kind}".strip()}" data-node="{node.id}"><title>{text(node.name)}</title>'
        f"{_rectangle(box.centre, box.width, NODE_HEIGHT)}"
        f"{words('op', (x, y - 3), labels.node_label(node, box.mark))}"
        f"{words('name', (x, y + 12), labels.node_caption(node))}</g>"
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


def _label(line: Line) -> str:
    (x, y), rows = line.points[0], line.label.splitlines()
    top = y + LABEL_DROP / 2 + 5 - (len(rows) - 1) * _LABEL_LINE / 2
    return "".join(words("tensor", (x + 7, top + index * _LABEL_LINE), row) for index, row in enumerate(rows))


def _stub(stub: Stub) -> str:
    x, y = stub.centre
    ends = (STUB_HEIGHT / 2, 19) if stub.incoming else (-19, -STUB_HEIGHT / 2)
    return (
        f"{_arrow('edge', tuple((x, y + each) for each in ends))}"
        f'<g class="stub" data-other="{stub.other}">{_rectangle(stub.centre, STUB_WIDTH, STUB_HEIGHT)}'
        f"{words('far', (x, y + 3), stub.label)}</g>"
    )
