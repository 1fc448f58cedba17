"""Where nodes go and how edges run: pure geometry on numbered nodes.

`ranking` gives each node a row and `layers` reserves lanes for the edges that skip rows. `pieces`
cuts the rows into short runs, which `dot` arranges from left to right (or `simple`, when dot runs out
of time). `routing` follows the lanes, and `packing` sets the components beside each other.
"""

from workbench.drawing.layout.assembly import GraphLayout, lay_out
from workbench.drawing.layout.geometry import COMPACT, NODE_GAP, NODE_WIDTH, ROOMY, STUB_ROOM, Point, Spacing

__all__ = [
    "COMPACT",
    "NODE_GAP",
    "NODE_WIDTH",
    "ROOMY",
    "STUB_ROOM",
    "GraphLayout",
    "Point",
    "Spacing",
    "lay_out",
]
