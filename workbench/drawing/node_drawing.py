"""All that the drawing of a node depends on. While that stays the same, the node is not painted again."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from passes import Graph, Node, NodeChange
from workbench.drawing.layout import LABEL_DROP, NODE_HEIGHT, Point
from workbench.drawing.scene import Scene

CONTROL = -1
"""Stands for the port at either end of a control edge."""


class IncomingEdge(NamedTuple):
    """An edge from a node that is near enough for a line."""

    source: Node
    output: int
    input: int
    bends: tuple[Point, ...]
    is_labelled: bool
    """An output's label goes on the first of its edges."""


class NodeDrawing(NamedTuple):
    node: Node
    change: NodeChange | None
    incoming_edges: tuple[IncomingEdge, ...]
    far_sources: tuple[Node, ...]
    far_targets: tuple[Node, ...]


def node_drawings(
    scene: Scene, graph: Graph, nodes: Iterable[int], changes: Mapping[int, NodeChange]
) -> dict[int, NodeDrawing]:
    """One for each of `nodes` that the graph has. An edge to any other node counts as far."""
    shown = {node.id: node for each in nodes if (node := graph.get(each))}
    stubs = scene.layout.stubs
    labelled: set[tuple[int, int]] = set()
    found = {}
    for node in sorted(shown.values(), key=graph.place):
        incoming_edges, far_sources = [], {}
        for source, output, index in edges_into(node):
            if source not in shown or (source, node.id) in stubs:
                far_sources[source] = graph.node(source)
                continue
            bends = _bends(scene, graph, shown[source], output, node.id)
            is_first = output != CONTROL and (source, output) not in labelled
            labelled.add((source, output))
            incoming_edges.append(IncomingEdge(shown[source], output, index, bends, is_first))
        far_targets = [
            each for each in graph.successors(node) if each.id not in shown or (node.id, each.id) in stubs
        ]
        found[node.id] = NodeDrawing(
            node, changes.get(node.id), tuple(incoming_edges), tuple(far_sources.values()), tuple(far_targets)
        )
    return found


def edges_into(node: Node) -> list[tuple[int, int, int]]:
    """Source, its output, and the input of this node."""
    data = [(port.node, port.output, index) for index, port in node.connected()]
    return data + [(source, CONTROL, CONTROL) for source in dict.fromkeys(node.control_inputs)]


def port_point(scene: Scene, node: Node, output: int) -> Point:
    """Where an edge leaves its source."""
    x, y = scene.layout.positions[node.id]
    width, ports = scene.widths[node.id], len(node.outputs)
    if output == CONTROL:
        x -= 14 if ports < 2 else width / 2 - 6
    elif ports > 1:
        x += (min(output, ports - 1) / ports - 0.5) * width + 10
    return x, y + NODE_HEIGHT / 2


def _bends(scene: Scene, graph: Graph, source: Node, output: int, target: int) -> tuple[Point, ...]:
    """The edge's bends. A steep edge needs none if the nodes that it avoids are not in this graph."""
    if not (bends := scene.layout.bends.get((source.id, target), ())):
        return ()
    (start_x, start_y), (end_x, end_y) = port_point(scene, source, output), scene.layout.positions[target]
    top, bottom = start_y + LABEL_DROP, end_y - NODE_HEIGHT / 2
    if abs(end_x - start_x) > 2 * (bottom - top):
        return bends
    left, right = sorted((start_x, end_x))
    return bends if any(each in graph for each in scene.close_to(left, top, right, bottom)) else ()
