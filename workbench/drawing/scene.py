"""One layout for many graphs: that of their union, so that stepping moves nothing that survives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from passes import Graph, Node, NodeChange, Stage
from workbench.drawing import labels
from workbench.drawing.layout import NODE_WIDTH, GraphLayout, Point

_NARROWEST = 96
_MEASURED_VERSIONS = 2000
MAX_LABELLED_PORTS = 4


@dataclass(frozen=True)
class GraphUnion:
    """Every node and edge that any of the graphs has."""

    widths: tuple[tuple[int, float], ...]
    edges: tuple[tuple[int, int], ...]


def versions_of(graph: Graph, stages: Iterable[Stage], scope: str) -> list[Node]:
    """The nodes of one scope of a graph, and each version of them that these stages go on to make."""
    made = (change.after for change in _changes(stages))
    return [*graph.nodes_in(scope), *(node for node in made if node and node.scope == scope)]


def transient_in(stages: Iterable[Stage]) -> set[int]:
    """The nodes that these stages add, remove, or move to another subgraph."""
    return {
        change.node.id
        for change in _changes(stages)
        if change.before is None or change.after is None or change.before.scope != change.after.scope
    }


def _changes(stages: Iterable[Stage]) -> Iterator[NodeChange]:
    parts = (part for stage in stages for step in stage.steps for part in (*step.phases, step))
    return (change for part in parts for change in part.changes.values())


def union_of(versions: Sequence[Node]) -> GraphUnion:
    usual = _usual_width(versions)
    widths: dict[int, float] = {}
    sources: dict[int, dict[int, None]] = defaultdict(dict)
    for node in versions:
        ports = len(node.outputs) if 1 < len(node.outputs) <= MAX_LABELLED_PORTS else 0
        for_ports = ports * (labels.label_width(node) + 12) if ports else 0
        widths[node.id] = max(widths.get(node.id, usual), round(for_ports))
        sources[node.id].update(
            dict.fromkeys((*(port.node for _, port in node.connected()), *node.control_inputs))
        )
    edges = tuple((source, target) for target, each in sources.items() for source in each if source in widths)
    return GraphUnion(tuple(widths.items()), edges)


def _usual_width(nodes: Sequence[Node]) -> float:
    """As narrow as the text allows, so that more of a small graph fits the pane."""
    if len(nodes) > _MEASURED_VERSIONS:
        return NODE_WIDTH
    # A label starts under the middle of its node and may run on into the gap beside it.
    needs = (max(labels.text_width(node) + 14, labels.label_width(node) - 18) for node in nodes)
    return min(round(max(_NARROWEST, *needs, 0)), NODE_WIDTH)


class Scene:
    """A laid-out union, which can say what lies near a point."""

    def __init__(self, union: GraphUnion, layout: GraphLayout) -> None:
        self.layout = layout
        self.widths = dict(union.widths)
        # From the top row down, and in a row from the trunk outwards.
        ids = sorted(
            layout.positions, key=lambda node: (layout.positions[node][1], abs(layout.positions[node][0]))
        )
        self._ids = np.array(ids, dtype=np.int64)
        self._widths = np.array([self.widths[node] for node in ids], dtype=float)
        # Column by column in memory, which makes the sweeps at each step many times quicker.
        self._points = np.array([layout.positions[node] for node in ids], dtype=float, order="F").reshape(
            -1, 2
        )

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, node: int) -> bool:
        return node in self.widths

    def nearest(self, point: Point, limit: int) -> tuple[list[int], float | None]:
        """Up to `limit` nodes, and how far from the point they reach; None if they are all there are."""
        if len(self) <= limit:
            return self._ids.tolist(), None
        distances = np.maximum(*np.abs(self._points - point).T)
        chosen = np.argpartition(distances, limit - 1)[:limit]
        return self._ids[chosen].tolist(), float(distances[chosen].max())

    def close_to(self, left: float, top: float, right: float, bottom: float) -> list[int]:
        """The nodes between these heights that are less than their own width away from these sides."""
        xs, ys = self._points.T
        rows = slice(ys.searchsorted(top, "right"), ys.searchsorted(bottom))
        is_close = (xs[rows] > left - self._widths[rows]) & (xs[rows] < right + self._widths[rows])
        return list(self._ids[rows][is_close].tolist())

    def bounds(self, nodes: Sequence[int] | None = None) -> list[float]:
        """Left, top, right and bottom of the centres of these nodes, or of all."""
        points = self._points if nodes is None else np.array([self.layout.positions[each] for each in nodes])
        return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()] if len(points) else [0.0] * 4

    def first(self) -> int | None:
        """A node of the top row, near the trunk."""
        return int(self._ids[0]) if len(self) else None
