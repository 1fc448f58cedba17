"""Bend points that keep an edge in its lane, and so clear of every node."""

from collections import Counter
from collections.abc import Sequence
from math import copysign, inf

from workbench.drawing.layout.geometry import LABEL_DROP, NODE_HEIGHT, ROW_PITCH, Point
from workbench.drawing.layout.layers import Slot

# Sideways moves end this far above a row, so as not to graze its nodes.
CLEARANCE = 12
# An edge from further aside than this levels off above the row, and dips only near its target.
FAR_ASIDE = 260
DIP_WIDTH = 24


def straighten(rows: Sequence[Sequence[Slot]]) -> None:
    """Put each slot of a lane or a plain chain right under the one before it, where there is room.

    To dot a staircase costs no more than a single sideways step, but it is harder to follow.
    """
    uses = Counter(above for row in rows for slot in row for above in slot.inputs)
    for row in rows:
        ordered = sorted(row, key=lambda slot: slot.x)
        for index, slot in enumerate(ordered):
            if len(slot.inputs) == 1:
                [above] = slot.inputs
                if uses[above] == 1 and above.x != slot.x and _has_room(ordered, index, above.x):
                    slot.x = above.x


def _has_room(row: Sequence[Slot], index: int, x: float) -> bool:
    left = row[index - 1].x + row[index - 1].width / 2 if index else -inf
    right = row[index + 1].x - row[index + 1].width / 2 if index + 1 < len(row) else inf
    return left <= x - row[index].width / 2 and x + row[index].width / 2 <= right


def route(source: Slot, lane: Sequence[Slot], target: Slot) -> list[Point]:
    """The bends between the end of the drop below `source` and the top of `target`."""
    stretches = _stretches(lane)
    bends = stretches if target.row > source.row else stretches[::-1]
    if bends and bends[0][0] == source.x:
        del bends[0]
    last_x = bends[-1][0] if bends else source.x
    if last_x == target.x:
        return bends[:-1]
    if target.row < source.row or abs(last_x - target.x) > FAR_ASIDE:
        bends.append((target.x + copysign(DIP_WIDTH, last_x - target.x), _above(target)))
    return bends


def _stretches(lane: Sequence[Slot]) -> list[Point]:
    """The two ends of each vertical stretch of a lane, from top to bottom."""
    ends: list[Point] = []
    for slot in lane:
        if ends and ends[-1][0] == slot.x:
            ends.pop()
        else:
            ends.append((slot.x, _above(slot)))
        ends.append((slot.x, slot.row * ROW_PITCH + NODE_HEIGHT / 2 + LABEL_DROP))
    return ends


def _above(slot: Slot) -> float:
    return slot.row * ROW_PITCH - NODE_HEIGHT / 2 - CLEARANCE
