"""Give each node a row, so that edges point down and stay short."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from passes._support.traversal import post_order
from workbench.drawing.layout.geometry import Edge

Neighbours = Mapping[int, Sequence[int]]

# A node with more inputs than this gathers results from all over the graph, as an output node does.
COLLECTOR_INPUTS = 8


@dataclass(frozen=True)
class Ranking:
    """The row of each node, and the nodes on the longest path of each connected part."""

    rows: Mapping[int, int]
    trunk: frozenset[int]


def rank(nodes: Sequence[int], edges: Sequence[Edge]) -> Ranking:
    """Rank a graph without self-loops. Only an edge that closes a cycle ends up pointing upward."""
    order = _flow_order(nodes, edges)
    place = {node: index for index, node in enumerate(order)}
    forward = [(source, target) for source, target in edges if place[source] < place[target]]
    consumers = _neighbours(nodes, forward)
    producers = _neighbours(nodes, ((target, source) for source, target in forward))

    rows = dict.fromkeys(nodes, 0)
    _push_below_producers(order, producers, rows)
    trunk = frozenset(
        node for part in components(nodes, forward) for node in _longest_path(part, producers, rows)
    )
    _pull_toward_consumers(order, producers, consumers, trunk, rows)
    _push_below_producers(order, producers, rows)
    return Ranking(rows, trunk)


def components(nodes: Sequence[int], edges: Sequence[Edge]) -> list[list[int]]:
    """Group the nodes that edges join, keeping list order within and among the groups."""
    joined = _neighbours(nodes, [*edges, *(edge[::-1] for edge in edges)])
    part_of: dict[int, int] = {}
    parts: dict[int, list[int]] = {}
    for node in nodes:
        if node not in part_of:
            part_of |= dict.fromkeys(post_order([node], joined.__getitem__), node)
        parts.setdefault(part_of[node], []).append(node)
    return list(parts.values())


def _neighbours(nodes: Sequence[int], edges: Iterable[Edge]) -> Neighbours:
    neighbours: dict[int, list[int]] = {node: [] for node in nodes}
    for node, neighbour in edges:
        neighbours[node].append(neighbour)
    return neighbours


def _flow_order(nodes: Sequence[int], edges: Sequence[Edge]) -> list[int]:
    """Reverse depth-first postorder from the sources: topological, but for edges that close a cycle."""
    fed = {target for _, target in edges}
    return list(post_order(sorted(nodes, key=fed.__contains__), _neighbours(nodes, edges).__getitem__))[::-1]


def _push_below_producers(order: Sequence[int], producers: Neighbours, rows: dict[int, int]) -> None:
    for node in order:
        for producer in producers[node]:
            rows[node] = max(rows[node], rows[producer] + 1)


def _longest_path(part: Sequence[int], producers: Neighbours, depths: Mapping[int, int]) -> list[int]:
    """Walk up from the deepest node; of equally deep inputs the first port wins."""
    path = [max(part, key=depths.__getitem__)]
    while inputs := producers[path[-1]]:
        path.append(max(inputs, key=depths.__getitem__))
    return path


def _pull_toward_consumers(
    order: Sequence[int],
    producers: Neighbours,
    consumers: Neighbours,
    trunk: frozenset[int],
    rows: dict[int, int],
) -> None:
    """Move nodes down to just above their first consumer, so that weights sit where they are used.

    A result that branches off the trunk stays there if only a collector wants it: otherwise all such
    branches would pile up in one row. A dead end holds no node back, since it can follow.
    """
    computed = set(trunk)
    for node in order:
        if not computed.isdisjoint(producers[node]):
            computed.add(node)
    for node in reversed(order):
        pulling = consumers[node]
        if node in computed and all(len(producers[user]) > COLLECTOR_INPUTS for user in pulling):
            continue
        if pulling := [user for user in pulling if consumers[user]] or pulling:
            rows[node] = min(rows[user] for user in pulling) - 1
