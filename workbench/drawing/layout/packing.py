"""Set the unconnected parts of a graph beside each other."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from workbench.drawing.layout.geometry import NODE_GAP, Point, Spacing
from workbench.drawing.layout.layers import Layers

# A few small parts stay side by side, however flat that makes their block.
LEAST_SHELF_WIDTH = 800


class _Bounds(NamedTuple):
    left: float
    width: float
    height: float


def pack(parts: Sequence[Layers], spacing: Spacing) -> list[Point]:
    """How far to move each part. The largest stays; the rest fill a squarish block to its right."""
    if not parts:
        return []
    boxes = [_bounds(part, spacing) for part in parts]
    main = max(range(len(parts)), key=lambda index: len(parts[index].nodes))
    rest = sorted((index for index in range(len(parts)) if index != main), key=lambda i: -boxes[i].height)
    shelf_width = max(LEAST_SHELF_WIDTH, sqrt(sum(boxes[i].width * boxes[i].height for i in rest)))
    margin = boxes[main].left + boxes[main].width + NODE_GAP

    shifts: list[Point] = [(0, 0)] * len(parts)
    used = top = bottom = 0.0
    for index in rest:
        box = boxes[index]
        if used + box.width > shelf_width:
            used, top = 0, bottom
        shifts[index] = (margin + used - box.left, top)
        used += box.width
        bottom = max(bottom, top + box.height)
    return shifts


def _bounds(part: Layers, spacing: Spacing) -> _Bounds:
    left = min(vertex.x - vertex.width / 2 for row in part.rows for vertex in row)
    right = max(vertex.x + vertex.width / 2 for row in part.rows for vertex in row)
    return _Bounds(left, right - left, part.rows[-1][0].y + spacing.node_height + spacing.row_gap)
