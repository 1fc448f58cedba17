"""Cut rows into pieces that dot can arrange quickly, and stack the arranged pieces again.

Dot's time grows much faster than the graph, so the pieces are what keeps the whole near linear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from workbench.drawing.layout.layers import Slot

# A piece of this many slots ends at the next row that is entered through a single slot.
PIECE_SLOTS = 120
# If no such row comes, a piece of this many slots and rows ends where the fewest slots are entered.
FORCED_CUT_SLOTS = 600
FORCED_CUT_ROWS = 60


class Outline(NamedTuple):
    """A piece with its slots numbered row by row. Repeated blocks have equal outlines."""

    rows: tuple[range, ...]
    widths: tuple[float, ...]
    links: tuple[tuple[int, int, int], ...]  # upper slot, lower slot, weight
    port_ordered: tuple[int, ...]


@dataclass(frozen=True)
class Piece:
    """A run of rows. The last one repeats the slots through which the next piece is entered."""

    rows: Sequence[Sequence[Slot]]

    @property
    def slots(self) -> list[Slot]:
        return [slot for row in self.rows for slot in row]

    def outline(self) -> Outline:
        number = {slot: index for index, slot in enumerate(self.slots)}
        fed = [slot for row in self.rows[1:] for slot in row]
        return Outline(
            tuple(range(number[row[0]], number[row[-1]] + 1) for row in self.rows),
            tuple(slot.width for slot in number),
            tuple(
                (number[above], number[slot], weight) for slot in fed for above, weight in slot.inputs.items()
            ),
            tuple(number[slot] for slot in fed if slot.keeps_port_order),
        )

    def place(self, xs: Sequence[float]) -> None:
        """Give the slots their x, shifted to line up with the piece above, which is already placed."""
        proposed = dict(zip(self.slots, xs, strict=True))
        joints = _entered(self.rows[0]) or self.rows[0]
        joints = [slot for slot in joints if slot.on_trunk] or joints
        shift = round(fmean(slot.x - proposed[slot] for slot in joints))
        for slot, x in proposed.items():
            slot.x = x + shift


def cut(rows: Sequence[Sequence[Slot]]) -> Iterator[Piece]:
    """The pieces of a connected part, from top to bottom."""
    entered = [_entered(row) for row in rows]
    start = 0
    while (end := _next_cut(rows, entered, start)) is not None:
        yield Piece([*rows[start:end], entered[end]])
        start = end
    yield Piece(rows[start:])


def _entered(row: Sequence[Slot]) -> Sequence[Slot]:
    return [slot for slot in row if slot.inputs]


def _next_cut(rows: Sequence[Sequence[Slot]], entered: Sequence[Sequence[Slot]], start: int) -> int | None:
    size = 0
    for end in range(start + 1, len(rows) - 1):
        size += len(rows[end - 1])
        if size >= PIECE_SLOTS and len(entered[end]) == 1:
            return end
        if size >= FORCED_CUT_SLOTS and end - start >= FORCED_CUT_ROWS:
            return min(range(end, (start + end) // 2, -1), key=lambda row: len(entered[row]))
    return None
