"""All that the drawing of a node depends on. While that stays the same, the node is not painted again."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from passes import Graph, Node, NodeChange
from passes._support.wide import differing
from passes.analysis import InferredShapes
from workbench.drawing.inner_nodes import InnerNodes
from workbench.drawing.labels import Labeller, NodeText
from workbench.drawing.layout import Point
from workbench.drawing.scene import Scene

CONTROL = -1
"""Stands for the port at either end of a control edge."""
Edge = tuple[int, int, int]
"""Into some node: the source, its output, and the input of that node."""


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
    is_merged: bool = False
    """Whether the other side's boxes stand in the same pane."""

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

    def __init__(self, side: Side, window: Iterable[int]) -> None:
        self.side, self._window = side, set(window)
        self._labelled: dict[int, dict[int, tuple[int, int]]] = {}
        self._marked: dict[int, set[Edge]] = {}

    def drawings(self, nodes: Iterable[int]) -> dict[int, NodeDrawing]:
        """One for each of these that the graph and the window have."""
        found = filter(None, map(self.node, nodes))
        return {node.id: self.box(node)._replace(incoming_edges=self.edges(node)) for node in found}

    def node(self, node: int) -> Node | None:
        """None if it is not drawn."""
        return self.side.graph.get(node) if node in self._window else None

    def box(self, node: Node) -> NodeDrawing:
        """Its drawing without the incoming edges."""
        side, scene = self.side, self.side.scene
        sources = [port.node for port, _ in node.inputs if port] + list(node.control_inputs)
        far_sources = self._far(node.id, sources, is_incoming=True)
        far_targets = self._far(node.id, side.graph.successor_ids(node), is_incoming=False)
        return NodeDrawing(
            node.id,
            node.name,
            node.op,
            side.text(node),
            side.marks.get(node.id, ""),
            scene.positions[node.id],
            scene.widths[node.id],
            (),
            _far_end(side, node.id, filter(far_sources.__contains__, sources), len(far_sources)),
            _far_end(side, node.id, sorted(far_targets), len(far_targets)),
        )

    def edges(self, node: Node, sources: Container[int] | None = None) -> tuple[IncomingEdge, ...]:
        """The edges into it that are lines, or only those from these sources."""
        found = edges_into(node, sources)
        return tuple([self._edge(edge, node.id) for edge in found if self._has_line(edge[0], node.id)])

    def marked_edges(self, node: int) -> set[Edge]:
        """The edges into a node that the other side lacks."""
        if (change := self.side.changes.get(node)) is None:
            return set()
        if node not in self._marked:
            other = change.after if self.side.is_before else change.before
            self._marked[node] = edges_only_in(self.side.graph.get(node), other)
        return self._marked[node]

    def labelled_uses(self, source: int) -> Mapping[int, tuple[int, int]]:
        """For each output, the node and the input whose edge carries its label."""
        if source not in self._labelled:
            graph, found = self.side.graph, self._labelled.setdefault(source, {})
            outputs = len(node.outputs) if (node := graph.get(source)) else 0
            for use in sorted(graph.uses(source)):
                if len(found) == outputs:
                    break
                if self._has_line(source, use.node) and (port := graph.node(use.node).source(use.input)):
                    found.setdefault(port.output, use)
        return self._labelled[source]

    def _far(self, node: int, neighbours: list[int], *, is_incoming: bool) -> set[int]:
        """Those without a line. Sets do the work, since a node can have thousands."""
        scene, inner = self.side.scene, self.side.inner.reader_of
        if node in scene.opened:
            links = {each: (each, node) if is_incoming else (node, each) for each in neighbours}
            return {each for each, link in links.items() if each not in inner and not self._has_line(*link)}
        stubs = (scene.far_sources if is_incoming else scene.far_targets).get(node)
        far = stubs.intersection(neighbours) if stubs else set()
        if not self._window.issuperset(neighbours):
            far |= set(neighbours).difference(self._window).difference(inner)
        return far

    def _has_line(self, source: int, target: int) -> bool:
        return source in self._window and target in self._window and self.side.scene.has_line(source, target)

    def _edge(self, edge: Edge, target: int) -> IncomingEdge:
        (source, output, index), side = edge, self.side
        producer = side.graph.node(source)
        start, text = port_point(side.scene, producer, output), side.text(producer)
        label = text.outputs[output] if 0 <= output < len(text.outputs) else ""
        if label and self.labelled_uses(source).get(output) != (target, index):
            label = ""
        bends = _bends(side, start, source, target)
        mark = ("removed" if side.is_before else "added") if edge in self.marked_edges(target) else ""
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


def edges_into(node: Node, sources: Container[int] | None = None) -> list[Edge]:
    """All of them, or those from these sources."""
    data = [
        (port.node, port.output, index)
        for index, (port, _) in enumerate(node.inputs)
        if port and (sources is None or port.node in sources)
    ]
    waits_for = dict.fromkeys(node.control_inputs)
    return data + [(each, CONTROL, CONTROL) for each in waits_for if sources is None or each in sources]


def edges_only_in(node: Node | None, other: Node | None) -> set[Edge]:
    """The edges into one version of a node that another lacks. Inputs that they share are passed over."""
    if node is None or other is None:
        return set(edges_into(node) if node else ())
    edited = differing(node.inputs, other.inputs)
    ports = ((index, node.source(index)) for index in (*edited, *range(len(other.inputs), len(node.inputs))))
    found = {(port.node, port.output, index) for index, port in ports if port and port != other.source(index)}
    return found | {(each, CONTROL, CONTROL) for each in {*node.control_inputs} - {*other.control_inputs}}


def _far_end(side: Side, node: int, others: Iterable[int], total: int) -> FarEnd | None:
    if not total:
        return None
    first = next(iter(others))
    return FarEnd(first, side.graph.node(first).name, total, node in side.scene.with_stubs)


def port_point(scene: Scene, node: Node, output: int) -> Point:
    """Where an edge leaves its source."""
    x, y = scene.positions[node.id]
    width, ports = scene.widths[node.id], len(node.outputs)
    if output == CONTROL:
        x -= 14 if ports < 2 else width / 2 - 6
    elif ports > 1:
        x += (min(output, ports - 1) / ports - 0.5) * width + 10
    return x, y + scene.spacing.node_height / 2


def _bends(side: Side, start: Point, source: int, target: int) -> tuple[Point, ...]:
    """The edge's bends. A steep edge needs none if the nodes that it avoids are not in this pane."""
    if not (bends := side.scene.layout.bends.get((source, target), ())) or side.is_merged:
        return bends
    obstacles = side.scene.obstacles(start, target)
    return bends if obstacles is None or any(map(side.graph.get, obstacles)) else ()
