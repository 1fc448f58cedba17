"""The measures of a drawing, in pixels; y grows downward."""

from dataclasses import dataclass

Point = tuple[float, float]
Edge = tuple[int, int]

NODE_WIDTH = 150
NODE_GAP = 32
LANE_GAP = 14
STUB_ROOM = 76
"""On either side of a node that has a stub."""


@dataclass(frozen=True)
class Spacing:
    node_height: int
    label_drop: int
    """An edge first runs this far straight down from its source, beside its label."""
    clearance: int
    """Sideways moves end this far above a row, so as not to graze its nodes."""
    row_gap: int
    straight_gap: int
    """Above a row that no edge enters from the side."""


ROOMY = Spacing(node_height=40, label_drop=28, clearance=10, row_gap=52, straight_gap=38)
COMPACT = Spacing(node_height=20, label_drop=14, clearance=8, row_gap=28, straight_gap=17)
