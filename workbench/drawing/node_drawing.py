"""All that the drawing of a node depends on. While that stays the same, the node is not painted again."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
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

    _texts: dict[int, NodeText] = field(default_factory=dict, compare=False)

    def text(self, node: Node) -> NodeText:
        if node.id not in self._texts:
            in_full = node.id in self.redescribed
            self._texts[node.id] = self.labeller.text(
                node, self.graph.get, self.shapes.outputs, in_full=in_full
            )
        return self._texts[node.id]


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
    total: int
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


class Drawer:
    """Draws nodes of one side. An edge that leaves the window counts as far."""

    def __init__(self, side: Side, window: Container[int]) -> None:
        self._side, self._window = side, window
        self._labelled: dict[int, dict[int, tuple[int, int]]] = {}

    def drawings(self, nodes: Iterable[int]) -> dict[int, NodeDrawing]:
        """One for each of these that the graph and the window have."""
        found = (self._side.graph.get(each) for each in nodes if each in self._window)
        return {node.id: self.drawing(node) for node in found if node}

    def drawing(self, node: Node, unchanged: Iterable[IncomingEdge] = ()) -> NodeDrawing:
        """`unchanged` are edges of an earlier drawing of it that still hold, apart from their marks."""
        side, scene, known = self._side, self._side.scene, {each[:3]: each for each in unchanged}
        kept, mark = _edges_on_other_side(side, node), "removed" if side.is_before else "added"
        incoming_edges, far_sources = [], dict[int, None]()
        for edge in edges_into(node):
            own_mark = "" if kept is None or edge in kept else mark
            if (drawn := known.get(edge)) and drawn.mark == own_mark:
                incoming_edges.append(drawn)
            elif self._has_line(edge[0], node.id):
                incoming_edges.append(self._edge(edge, node.id, own_mark))
            elif edge[0] not in side.inner:
                far_sources[edge[0]] = None
        far_targets = [
            each.id
            for each in side.graph.successors(node)
            if each.id not in side.inner and not self._has_line(node.id, each.id)
        ]
        return NodeDrawing(
            node.id,
            node.name,
            node.op,
            side.text(node),
            side.marks.get(node.id, ""),
            scene.positions[node.id],
            scene.widths[node.id],
            tuple(incoming_edges),
            _far_end(side, node.id, list(far_sources)),
            _far_end(side, node.id, far_targets),
        )

    def labelled_uses(self, source: int) -> Mapping[int, tuple[int, int]]:
        """For each output, the node and the input whose edge carries its label."""
        if source not in self._labelled:
            graph, found = self._side.graph, self._labelled.setdefault(source, {})
            outputs = len(node.outputs) if (node := graph.get(source)) else 0
            for use in sorted(graph.uses(source)):
                if len(found) == outputs:
                    break
                if self._has_line(source, use.node) and (port := graph.node(use.node).source(use.input)):
                    found.setdefault(port.output, use)
        return self._labelled[source]

    def _has_line(self, source: int, target: int) -> bool:
        return source in self._window and target in self._window and self._side.scene.has_line(source, target)

    def _edge(self, edge: tuple[int, int, int], target: int, mark: str) -> IncomingEdge:
        (source, output, index), scene, graph = edge, self._side.scene, self._side.graph
        start, text = port_point(scene, graph.node(source), output), self._side.text(graph.node(source))
        label = text.outputs[output] if 0 <= output < len(text.outputs) else ""
        if label and self.labelled_uses(source).get(output) != (target, index):
            label = ""
        bends = _bends(scene, graph, start, source, target)
        return IncomingEdge(*edge, start, bends, label, bool(label) and text.is_inferred, mark)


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
