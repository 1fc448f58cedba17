"""Bend points that keep an edge in its lane, and so clear of every node."""

from collections.abc import Sequence
from math import copysign

from workbench.drawing.layout.geometry import LABEL_DROP, NODE_HEIGHT, ROW_PITCH, Point
from workbench.drawing.layout.layers import Slot

# Sideways moves end this far above a row, so as not to graze its nodes.
CLEARANCE = 12
# An edge from further aside than this levels off above the row, and dips only near its target.
FAR_ASIDE = 260
DIP_WIDTH = 24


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
