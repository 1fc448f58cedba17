"""Cut rows into pieces that dot can arrange quickly, and stack the arranged pieces again.

Dot's time grows much faster than the graph, so the pieces are what keeps the whole near linear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from workbench.drawing.layout.layers import Vertex

# A piece of this many vertices ends at the next row that is entered through a single vertex.
PIECE_VERTICES = 120
# If no such row comes, a piece of this many vertices and rows ends where the fewest vertices are entered.
FORCED_CUT_VERTICES = 600
FORCED_CUT_ROWS = 60


class PieceGraph(NamedTuple):
    """A piece with its vertices numbered row by row. Repeated blocks have equal graphs."""

    rows: tuple[range, ...]
    widths: tuple[float, ...]
    links: tuple[tuple[int, int, int], ...]  # upper vertex, lower vertex, weight
    port_ordered: tuple[int, ...]


@dataclass(frozen=True)
class Piece:
    """A run of rows. The last one repeats the vertices through which the next piece is entered."""

    rows: Sequence[Sequence[Vertex]]

    @property
    def vertices(self) -> list[Vertex]:
        return [vertex for row in self.rows for vertex in row]

    def graph(self) -> PieceGraph:
        number = {vertex: index for index, vertex in enumerate(self.vertices)}
        fed = [vertex for row in self.rows[1:] for vertex in row]
        return PieceGraph(
            tuple(range(number[row[0]], number[row[-1]] + 1) for row in self.rows),
            tuple(vertex.width for vertex in number),
            tuple(
                (number[above], number[vertex], weight)
                for vertex in fed
                for above, weight in vertex.inputs.items()
            ),
            tuple(number[vertex] for vertex in fed if vertex.keeps_port_order),
        )

    def place(self, xs: Sequence[float]) -> None:
        """Give the vertices their x, shifted to line up with the piece above, which is already placed."""
        proposed = dict(zip(self.vertices, xs, strict=True))
        joints = _entered(self.rows[0]) or self.rows[0]
        joints = [vertex for vertex in joints if vertex.on_trunk] or joints
        shift = round(fmean(vertex.x - proposed[vertex] for vertex in joints))
        for vertex, x in proposed.items():
            vertex.x = x + shift


def cut(rows: Sequence[Sequence[Vertex]]) -> Iterator[Piece]:
    """The pieces of a connected part, from top to bottom."""
    entered = [_entered(row) for row in rows]
    start = 0
    while (end := _next_cut(rows, entered, start)) is not None:
        yield Piece([*rows[start:end], entered[end]])
        start = end
    yield Piece(rows[start:])


def _entered(row: Sequence[Vertex]) -> Sequence[Vertex]:
    return [vertex for vertex in row if vertex.inputs]


def _next_cut(
    rows: Sequence[Sequence[Vertex]], entered: Sequence[Sequence[Vertex]], start: int
) -> int | None:
    size = 0
    for end in range(start + 1, len(rows) - 1):
        size += len(rows[end - 1])
        if size >= PIECE_VERTICES and len(entered[end]) == 1:
            return end
        if size >= FORCED_CUT_VERTICES and end - start >= FORCED_CUT_ROWS:
            return min(range(end, (start + end) // 2, -1), key=lambda row: len(entered[row]))
    return None
