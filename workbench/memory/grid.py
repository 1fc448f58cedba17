"""How a run of slots is wrapped into rows, blocks and tiles."""

from dataclasses import dataclass
from math import ceil, log, sqrt

from workbench.memory.placement import Placement

_ASPECT = 2.5
"""The columns to each row of a map that fills its room."""
_WIDEST = 64
_BLOCK_GAP, _TILE_GAP = 0.35, 1.0


@dataclass(frozen=True)
class Grid:
    """The slots from `start` to `stop`. They fill a block row by row, and blocks lie like words on a page."""

    start: int
    stop: int
    length: int
    """Of a full slice. The last one can be shorter."""
    columns: int
    block_rows: int
    blocks_across: int = 1
    is_tiled: bool = False

    @property
    def block_slots(self) -> int:
        return self.columns * self.block_rows

    def corner(self, slot: int) -> tuple[float, float]:
        """Its top left, in cells."""
        block, within = divmod(slot - self.start, self.block_slots)
        (band, across), (row, column) = divmod(block, self.blocks_across), divmod(within, self.columns)
        gap = _TILE_GAP if self.is_tiled else _BLOCK_GAP
        return across * (self.columns + gap) + column, round(band * (self.block_rows + gap) + row, 2)

    @property
    def extent(self) -> tuple[float, float]:
        """The width and height, in cells."""
        width = self.blocks_across * (self.columns + _TILE_GAP) - _TILE_GAP
        return width, self.corner(self.stop - 1)[1] + 1


def grid_around(placement: Placement, slot: int, most: int) -> Grid:
    """The slice that holds this slot, of at most `most` slots or one tile."""
    shown = min(placement.slots, most)
    rows, columns = placement.tile or (0, 0)
    if is_tiled := 0 < rows * columns <= 2 * most and columns <= _WIDEST:
        blocks = max(shown // (rows * columns), 1)
        across = min(blocks, 2 ** int(log(max(sqrt(blocks * _ASPECT * rows / columns), 1), 2)))
        length = blocks * rows * columns
    else:
        strides = sorted({each for each in (*placement.row_lengths, placement.slots) if each >= 1})
        columns, across = _columns(strides, shown, min(most // 4, _WIDEST)), 1
        blocks_of = (each for each in strides if each % columns == 0 and 3 * columns <= each <= shown)
        rows = next(blocks_of, 0) // columns
        unit = columns * (rows or 1)
        length = placement.slots if placement.slots <= most else most // unit * unit
        rows = rows or ceil(length / columns)
    start = min(max(slot, 0), placement.slots - 1) // length * length
    return Grid(start, min(start + length, placement.slots), length, columns, rows, across, is_tiled)


def _columns(strides: list[int], shown: int, widest: int) -> int:
    """About the width that fills the room. Best is a stride, so that a row is a step along some axis."""
    ideal = sqrt(shown * _ASPECT)

    def misfit(columns: int) -> float:
        below = max((each for each in strides if each <= columns), default=1)
        above = min((each for each in strides if each >= columns), default=columns)
        penalty = 0.5 * (columns != below) + 1.0 * bool(columns % below) + 0.4 * bool(above % columns)
        return abs(log(columns / ideal)) + penalty

    return min(range(1, min(shown, widest) + 1), key=misfit)
