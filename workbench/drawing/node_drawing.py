"""All that the drawing of a node depends on. While that stays the same, the node is not painted again."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from passes import Graph, Node, NodeChange
from passes.analysis import InferredShapes
from workbench.drawing.inner_nodes import InnerNodes
from workbench.drawing.labels import Labeller, NodeText
from workbench.drawing.layout import Point
from workbench.drawing.scene import Scene

CONTROL = -1
"""Stands for the port at either end of a control edge."""


@dataclass(frozen=True)
class Side:
    """One of the two graphs, with all that it takes to draw it."""

    scene: Scene
    graph: Graph
    is_before: bool
    changes: Mapping[int, NodeChange]
    marks: Mapping[int, str]
    """Those of the changes, and of the boxes with a change inside."""
    inner: InnerNodes
    labeller: Labeller
    shapes: InferredShapes
    redescribed: frozenset[int] = frozenset()
    """The nodes whose outputs this step describes anew."""

    def text(self, node: Node) -> NodeText:
        return self.labeller.text(
            node, self.graph.get, self.shapes.outputs, in_full=node.id in self.redescribed
        )


class IncomingEdge(NamedTuple):
    """An edge from a node that is near enough for a line."""

    source: int
    output: int
    input: int
    start: Point
    bends: tuple[Point, ...]
    label: str
    """An output's label goes on the first of its edges."""
    is_inferred: bool
    mark: str


class FarEnd(NamedTuple):
    """The edges on one side of a node whose other ends are far away."""

    first: int
    name: str
    count: int
    has_room: bool
    """Whether the layout foresaw them."""


class NodeDrawing(NamedTuple):
    node: int
    name: str
    op: str
    text: NodeText
    mark: str
    centre: Point
    width: float
    incoming_edges: tuple[IncomingEdge, ...]
    far_sources: FarEnd | None
    far_targets: FarEnd | None


def node_drawings(side: Side, window: Container[int], nodes: Iterable[int]) -> dict[int, NodeDrawing]:
    """One for each of `nodes` that the graph and the window have. An edge that leaves the window is far."""
    scene, graph = side.scene, side.graph
    texts = _Texts(side, window)
    found = {}
    for node in filter(None, (graph.get(each) for each in nodes if each in window)):
        incoming_edges, far_sources = [], {}
        kept = _edges_on_other_side(side, node)
        for edge in edges_into(node):
            source, output, index = edge
            if source in window and scene.has_line(source, node.id):
                start = port_point(scene, graph.node(source), output)
                bends = _bends(scene, graph, start, source, node.id)
                mark = "" if kept is None or edge in kept else "removed" if side.is_before else "added"
                label = texts.label(source, output, node.id, index)
                incoming_edges.append(IncomingEdge(*edge, start, bends, *label, mark))
            elif source not in side.inner:
                far_sources[source] = None
        far_targets = [
            each.id
            for each in graph.successors(node)
            if each.id not in side.inner and not (each.id in window and scene.has_line(node.id, each.id))
        ]
        found[node.id] = NodeDrawing(
            node.id,
            node.name,
            node.op,
            texts.of(node.id),
            side.marks.get(node.id, ""),
            scene.positions[node.id],
            scene.widths[node.id],
            tuple(incoming_edges),
            _far_end(side, node.id, list(far_sources)),
            _far_end(side, node.id, far_targets),
        )
    return found


class _Texts:
    """The text of each node, and the edge that carries each output's label. Both are found once."""

    def __init__(self, side: Side, window: Container[int]) -> None:
        self._side, self._window = side, window
        self._texts: dict[int, NodeText] = {}
        self._labelled: dict[int, dict[int, tuple[int, int]]] = {}

    def of(self, node: int) -> NodeText:
        if node not in self._texts:
            self._texts[node] = self._side.text(self._side.graph.node(node))
        return self._texts[node]

    def label(self, source: int, output: int, target: int, index: int) -> tuple[str, bool]:
        text = self.of(source)
        if not (0 <= output < len(text.outputs) and text.outputs[output]):
            return "", False
        if source not in self._labelled:
            self._labelled[source] = {
                port.output: use
                for use in sorted(self._side.graph.uses(source), reverse=True)
                if use.node in self._window and self._side.scene.has_line(source, use.node)
                if (port := self._side.graph.node(use.node).source(use.input))
            }
        is_first = self._labelled[source][output] == (target, index)
        return (text.outputs[output], text.is_inferred) if is_first else ("", False)


def merged(before: Mapping[int, NodeDrawing], after: Mapping[int, NodeDrawing]) -> dict[int, NodeDrawing]:
    """Both sides in one drawing: the After side, with the nodes and edges that have gone."""
    labelled = {edge[:2] for each in after.values() for edge in each.incoming_edges if edge.label}
    found = dict(after)
    for node, old in before.items():
        kept = after[node].incoming_edges if node in after else ()
        present = {edge[:3] for edge in kept}
        gone = tuple(
            edge._replace(label="" if edge[:2] in labelled else edge.label, mark="removed")
            for edge in old.incoming_edges
            if edge[:3] not in present
        )
        if gone or node not in after:
            found[node] = after.get(node, old)._replace(incoming_edges=kept + gone)
    return found


def edges_into(node: Node) -> list[tuple[int, int, int]]:
    """Source, its output, and the input of this node."""
    data = [(port.node, port.output, index) for index, port in node.connected()]
    return data + [(source, CONTROL, CONTROL) for source in dict.fromkeys(node.control_inputs)]


def _edges_on_other_side(side: Side, node: Node) -> set[tuple[int, int, int]] | None:
    """None if the node does not change."""
    if (change := side.changes.get(node.id)) is None:
        return None
    other = change.after if side.is_before else change.before
    return set(edges_into(other)) if other else set()


def _far_end(side: Side, node: int, others: list[int]) -> FarEnd | None:
    if not others:
        return None
    return FarEnd(others[0], side.graph.node(others[0]).name, len(others), node in side.scene.with_stubs)


def port_point(scene: Scene, node: Node, output: int) -> Point:
    """Where an edge leaves its source."""
    x, y = scene.positions[node.id]
    width, ports = scene.widths[node.id], len(node.outputs)
    if output == CONTROL:
        x -= 14 if ports < 2 else width / 2 - 6
    elif ports > 1:
        x += (min(output, ports - 1) / ports - 0.5) * width + 10
    return x, y + scene.spacing.node_height / 2


def _bends(scene: Scene, graph: Graph, start: Point, source: int, target: int) -> tuple[Point, ...]:
    """The edge's bends. A steep edge needs none if the nodes that it avoids are not in this graph."""
    if not (bends := scene.layout.bends.get((source, target), ())):
        return ()
    (start_x, start_y), (end_x, end_y) = start, scene.positions[target]
    top, bottom = start_y + scene.spacing.label_drop, end_y - scene.spacing.node_height / 2
    if abs(end_x - start_x) > 2 * (bottom - top):
        return bends
    left, right = sorted((start_x, end_x))
    return bends if any(each in graph for each in scene.close_to(left, top, right, bottom)) else ()
