"""One layout for many graphs: that of their union, so that stepping moves nothing that survives."""

import copy
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise
from operator import attrgetter, is_not
from types import MappingProxyType

import numpy as np

from passes import Graph, Node, NodeChange, Stage
from passes._support.wide import differing
from workbench.drawing.box_sizes import BoxSize
from workbench.drawing.layout import STUB_ROOM, GraphLayout, Point, Spacing, lay_out

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""
_Span = tuple[tuple[float, float], int]
"""The left and right ends of what a node takes up of its row, and that node."""
_OPENED_GAP = 16
_rest = attrgetter(*(each.name for each in fields(Node) if each.name != "inputs"))


@dataclass(frozen=True)
class GraphUnion:
    """Every node and edge that any of the graphs has."""

    sizes: tuple[tuple[int, BoxSize], ...]
    edges: tuple[tuple[int, int], ...]
    spacing: Spacing
    places: tuple[tuple[int, int], ...] = ()
    """Each node that shares the place of another, with that one."""
    cut: frozenset[int] = frozenset()
    """The nodes with an edge to one that is left out."""


def versions_of(graph: Graph, stages: Iterable[Stage], scope: str) -> list[Node]:
    """The nodes of one scope of a graph, and the versions of them that these stages go on to make."""
    made = (change.after for change in _changes(stages) if not _is_drawn_alike(change))
    return [*graph.nodes_in(scope), *(node for node in made if node and node.scope == scope)]


def _is_drawn_alike(change: NodeChange) -> bool:
    """Whether only the descriptions of its inputs differ. A wide node has such a version for each of them."""
    old, new = change.before, change.after
    if old is None or new is None or len(old.inputs) != len(new.inputs):
        return False
    edited = differing(old.inputs, new.inputs)
    return not any(map(is_not, _rest(old), _rest(new))) and all(
        old.source(at) == new.source(at) for at in edited
    )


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


def union_of(
    versions: Sequence[Node],
    sizes: Mapping[int, BoxSize],
    spacing: Spacing,
    places: Mapping[int, int] = MappingProxyType({}),
) -> GraphUnion:
    """Of the nodes that have a size."""
    sources: dict[int, dict[int, None]] = defaultdict(dict)
    for node in versions:
        if node.id in sizes:
            sources[node.id].update(
                dict.fromkeys((*(port.node for _, port in node.connected()), *node.control_inputs))
            )
    edges = tuple(
        (source, target) for target, each in sources.items() for source in each if source in sources
    )
    shared = tuple((node, place) for node, place in places.items() if node in sources and place in sources)
    return GraphUnion(tuple((node, sizes[node]) for node in sources), edges, spacing, shared)


def _laid_out(union: GraphUnion, checkpoint: Callable[[], None]) -> GraphLayout:
    place = {node: node for node, _ in union.sizes} | dict(union.places)
    rooms: dict[int, float] = {}
    for node, size in union.sizes:
        rooms[place[node]] = max(rooms.get(place[node], 0), size.room + 2 * STUB_ROOM * (node in union.cut))
    placed = {(source, target): (place[source], place[target]) for source, target in union.edges}
    layout = lay_out(rooms, list(placed.values()), union.spacing, checkpoint=checkpoint)
    return GraphLayout(
        {node: layout.positions[each] for node, each in place.items()},
        {edge: layout.bends[each] for edge, each in placed.items() if each in layout.bends},
        frozenset(edge for edge, each in placed.items() if each in layout.stubs),
        layout.simplified,
    )


class Scene:
    """A laid-out union, which can say what lies near a point."""

    def __init__(self, union: GraphUnion, checkpoint: Callable[[], None] = lambda: None) -> None:
        self.spacing = union.spacing
        self.layout = layout = _laid_out(union, checkpoint)
        self.positions: Mapping[int, Point] = layout.positions
        self.widths: Mapping[int, float] = {node: size.width for node, size in union.sizes}
        self.with_stubs = union.cut.union(*layout.stubs)
        self.far_sources, self.far_targets = dict[int, set[int]](), dict[int, set[int]]()
        """For a node with stubs, the other ends of their edges."""
        for source, target in layout.stubs:
            self.far_sources.setdefault(target, set()).add(source)
            self.far_targets.setdefault(source, set()).add(target)
        self.opened: Mapping[int, Point] = {}
        """The inner nodes that stand beside their host for now."""
        self._sizes = dict(union.sizes)
        # From the top row down, and in a row from the trunk outwards.
        ids = sorted(self.positions, key=lambda node: (self.positions[node][1], abs(self.positions[node][0])))
        self._ids = np.array(ids, dtype=np.int64)
        self._widths = np.array([self.widths[node] for node in ids], dtype=float)
        # Column by column in memory, which makes the sweeps at each step many times quicker.
        self._points = np.array([self.positions[node] for node in ids], dtype=float, order="F").reshape(-1, 2)
        self.extent = self.bounds(ids)
        self._rows: dict[float, list[_Span]] = {}
        self._obstacles: dict[tuple[Point, int], tuple[int, ...] | None] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, node: object) -> bool:
        return node in self.widths

    def has_line(self, source: int, target: int) -> bool:
        """Whether an edge is drawn whole, and not as stubs. No lane is kept for those of opened nodes."""
        if source in self.opened or target in self.opened:
            drop = self.positions[target][1] - self.positions[source][1]
            return drop > 0 and (
                source in self.opened or drop <= self.spacing.node_height + self.spacing.row_gap
            )
        return (source, target) not in self.layout.stubs

    def nearest(self, point: Point, limit: int) -> tuple[list[int], float | None]:
        """Up to `limit` nodes and the opened ones, and how far they reach; None if they are all there are."""
        if len(self) <= limit:
            return [*self._ids.tolist(), *self.opened], None
        distances = np.maximum(*np.abs(self._points - point).T)
        chosen = np.argpartition(distances, limit - 1)[:limit]
        return [*self._ids[chosen].tolist(), *self.opened], float(distances[chosen].max())

    def close_to(self, left: float, top: float, right: float, bottom: float) -> list[int]:
        """The nodes between these heights that are less than their own width away from these sides."""
        xs, ys = self._points.T
        rows = slice(ys.searchsorted(top, "right"), ys.searchsorted(bottom))
        is_close = (xs[rows] > left - self._widths[rows]) & (xs[rows] < right + self._widths[rows])
        return list(self._ids[rows][is_close].tolist())

    def obstacles(self, start: Point, target: int) -> tuple[int, ...] | None:
        """The nodes that a straight edge from a port might cross. None if it would be too flat to draw."""
        if (start, target) not in self._obstacles:
            (start_x, start_y), (end_x, end_y) = start, self.positions[target]
            top, bottom = start_y + self.spacing.label_drop, end_y - self.spacing.node_height / 2
            left, right = sorted((start_x, end_x))
            is_steep = right - left <= 2 * (bottom - top)
            self._obstacles[start, target] = (
                tuple(self.close_to(left, top, right, bottom)) if is_steep else None
            )
        return self._obstacles[start, target]

    def bounds(self, nodes: Iterable[int]) -> Bounds:
        """Around the boxes of these nodes."""
        boxes = [(*self.positions[each], self.widths[each] / 2) for each in nodes] or [(0.0, 0.0, 0.0)]
        ys, half = [y for _, y, _ in boxes], self.spacing.node_height / 2
        left, right = min(x - reach for x, _, reach in boxes), max(x + reach for x, _, reach in boxes)
        return left, min(ys) - half, right, max(ys) + half

    def first(self) -> int | None:
        """A node of the top row, near the trunk."""
        return int(self._ids[0]) if len(self) else None

    def with_opened(
        self,
        paths: Iterable[Sequence[int]],
        coexist: Callable[[int, int], bool],
        width_of: Callable[[int], float],
    ) -> "Scene":
        """With inner nodes set in the free room above their readers. Each path leads to a box."""
        opened: dict[int, Point] = {}
        widths: dict[int, float] = {}
        scene = copy.copy(self)
        scene.opened, scene.positions = opened, ChainMap(opened, self.positions)  # type: ignore[arg-type]
        scene.widths = ChainMap(widths, self.widths)  # type: ignore[arg-type]
        for path in paths:
            for reader, node in pairwise(reversed(path)):
                if node not in opened and reader in scene.positions:
                    widths[node] = width_of(node)
                    opened[node] = scene._free_place(reader, widths[node], partial(coexist, node))
        return scene if opened else self

    def _free_place(self, reader: int, width: float, is_present: Callable[[int], bool]) -> Point:
        """The nearest in the row above its reader."""
        (x, y), ys, height = self.positions[reader], self._points[:, 1], self.spacing.node_height
        pitch, above = height + self.spacing.row_gap, ys[: ys.searchsorted(y - height)]
        y = float(above[-1]) if len(above) and y - above[-1] <= pitch else y - pitch
        if y not in self._rows:
            row = self.close_to(-np.inf, y - pitch * 0.75, np.inf, y + pitch * 0.75)
            self._rows[y] = sorted((self._span(each), each) for each in row)
        beside = [
            (self._span(node), node) for node, (_, at) in self.opened.items() if abs(at - y) < pitch * 0.75
        ]
        reach, spans = width / 2 + _OPENED_GAP, self._rows[y] + beside
        # On the edge that comes down into a box, it would read as a part of that chain.
        aside = 0 if reader in self.opened else reach
        mirrored = [((-right, -left), node) for (left, right), node in spans]
        leftwards = -_first_gap(mirrored, aside - x, reach, is_present)
        return min(leftwards, _first_gap(spans, x + aside, reach, is_present), key=lambda at: abs(at - x)), y

    def _span(self, node: int) -> tuple[float, float]:
        """Of a box with its stubs and the label under it."""
        if node in self.opened:
            return self.opened[node][0] - self.widths[node] / 2, self.opened[node][0] + self.widths[node] / 2
        x, stubs = self.positions[node][0], STUB_ROOM * (node in self.with_stubs)
        half = self.widths[node] / 2 + stubs
        return x - half, x + max(half, self._sizes[node].label_reach)


def _first_gap(spans: list[_Span], x: float, reach: float, is_present: Callable[[int], bool]) -> float:
    """The first place from `x` rightwards with this much room on either side."""
    for (left, right), node in sorted(spans):
        if left >= x + reach:
            break
        if right + reach > x and is_present(node):
            x = right + reach
    return x
