"""A plain layered arrangement in near-linear time, for the pieces that dot did not finish or need not see."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from workbench.drawing.layout.pieces import PieceGraph

SWEEPS = 2


def arrange_simply(graph: PieceGraph) -> list[float]:
    """The x of each vertex: rows are swept up and down, and each vertex moves toward its neighbours."""
    above: list[list[tuple[int, int]]] = [[] for _ in graph.widths]
    below: list[list[tuple[int, int]]] = [[] for _ in graph.widths]
    for upper, lower, weight in graph.links:
        above[lower].append((upper, weight))
        below[upper].append((lower, weight))

    rows = graph.rows
    xs = [0.0] * len(graph.widths)
    sweeps = [(rows[::-1], below), (rows, above)] * SWEEPS
    for ordered_rows, neighbours in sweeps:
        for row in ordered_rows:
            for vertex in row:
                if links := neighbours[vertex]:
                    xs[vertex] = sum(xs[other] * weight for other, weight in links) / _pull(links)
            _spread(row, graph.widths, [_pull(neighbours[vertex]) + 0.01 for vertex in row], xs)
    return [round(x) for x in xs]


def is_untangled(graph: PieceGraph, xs: Sequence[float]) -> bool:
    """Whether no links cross, and inputs that are to keep the order of their ports do."""
    row_of = {vertex: number for number, row in enumerate(graph.rows) for vertex in row}
    links = sorted((row_of[upper], xs[upper], xs[lower]) for upper, lower, _ in graph.links)
    ordered = set(graph.port_ordered)
    return not any(
        row == next_row and end > next_end for (row, _, end), (next_row, _, next_end) in pairwise(links)
    ) and not any(
        lower == same and lower in ordered and xs[left] > xs[right]
        for (left, lower, _), (right, same, _) in pairwise(graph.links)
    )


def _pull(links: Sequence[tuple[int, int]]) -> int:
    return sum(weight for _, weight in links)


def _spread(row: range, widths: Sequence[float], pulls: Sequence[float], xs: list[float]) -> None:
    """Move the vertices of a row apart as little as possible, those with the greatest pull least.

    With the room that its left neighbours need taken off each x, this is isotonic regression:
    runs of vertices that collide are pooled, and move as one to their weighted mean.
    """
    order = sorted(row, key=xs.__getitem__)
    offsets = list(accumulate(((widths[a] + widths[b]) / 2 for a, b in pairwise(order)), initial=0.0))
    pools: list[tuple[float, float, int]] = []
    for vertex, offset in zip(order, offsets, strict=True):
        mean, pull, size = xs[vertex] - offset, pulls[vertex - row.start], 1
        while pools and pools[-1][0] > mean:
            left_mean, left_pull, left_size = pools.pop()
            mean = (mean * pull + left_mean * left_pull) / (pull + left_pull)
            pull, size = pull + left_pull, size + left_size
        pools.append((mean, pull, size))
    means = (mean for mean, _, size in pools for _ in range(size))
    for vertex, offset, mean in zip(order, offsets, means, strict=True):
        xs[vertex] = mean + offset
