"""Bend points that keep an edge in its lane, and so clear of every node."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import copysign, inf

from workbench.drawing.layout.geometry import Point, Spacing
from workbench.drawing.layout.layers import Vertex

# An edge from further aside than this levels off above the row, and dips only near its target.
FAR_ASIDE = 260
DIP_WIDTH = 24


def straighten(rows: Sequence[Sequence[Vertex]]) -> None:
    """Put each vertex of a lane or a plain chain right under the one before it, where there is room.

    To dot a staircase costs no more than a single sideways step, but it is harder to follow.
    """
    uses = Counter(above for row in rows for vertex in row for above in vertex.inputs)
    for row in rows:
        ordered = sorted(row, key=lambda vertex: vertex.x)
        for index, vertex in enumerate(ordered):
            if len(vertex.inputs) == 1:
                [above] = vertex.inputs
                if uses[above] == 1 and above.x != vertex.x and _has_room(ordered, index, above.x):
                    vertex.x = above.x


def _has_room(row: Sequence[Vertex], index: int, x: float) -> bool:
    left = row[index - 1].x + row[index - 1].width / 2 if index else -inf
    right = row[index + 1].x - row[index + 1].width / 2 if index + 1 < len(row) else inf
    return left <= x - row[index].width / 2 and x + row[index].width / 2 <= right


def stack(rows: Sequence[Sequence[Vertex]], spacing: Spacing) -> None:
    """Give every vertex its y."""
    for upper, row in pairwise(rows):
        is_straight = all(vertex.inputs and all(up.x == vertex.x for up in vertex.inputs) for vertex in row)
        y = upper[0].y + spacing.node_height + (spacing.straight_gap if is_straight else spacing.row_gap)
        for vertex in row:
            vertex.y = y


def route(source: Vertex, lane: Sequence[Vertex], target: Vertex, spacing: Spacing) -> list[Point]:
    """The bends between the end of the drop below `source` and the top of `target`."""
    stretches = _stretches(lane, spacing)
    bends = stretches if target.row > source.row else stretches[::-1]
    if bends and bends[0][0] == source.x:
        del bends[0]
    last_x = bends[-1][0] if bends else source.x
    if last_x == target.x:
        return bends[:-1]
    if target.row < source.row or abs(last_x - target.x) > FAR_ASIDE:
        bends.append((target.x + copysign(DIP_WIDTH, last_x - target.x), _above(target, spacing)))
    return bends


def _stretches(lane: Sequence[Vertex], spacing: Spacing) -> list[Point]:
    """The two ends of each vertical stretch of a lane, from top to bottom."""
    ends: list[Point] = []
    for vertex in lane:
        if ends and ends[-1][0] == vertex.x:
            ends.pop()
        else:
            ends.append((vertex.x, _above(vertex, spacing)))
        ends.append((vertex.x, vertex.y + spacing.node_height / 2 + spacing.label_drop))
    return ends


def _above(vertex: Vertex, spacing: Spacing) -> float:
    return vertex.y - spacing.node_height / 2 - spacing.clearance
