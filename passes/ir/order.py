"""Order and reachability."""

from collections.abc import Iterable

import networkx as nx

from passes.cancelling import with_checkpoints
from passes.ir.graph import Graph
from passes.ir.node import ROOT, Node, NodeId

BACK_EDGE_OPS = ("NextIteration", "RefNextIteration")
"""The ops that close a loop in TensorFlow's older control flow, rightly."""


def to_networkx(graph: Graph, scope: str | None = ROOT, *, control: bool = True) -> nx.DiGraph:
    """The edges of one scope, or with None of all, between node ids."""
    nodes = graph.nodes if scope is None else graph.nodes_in(scope)
    edges = nx.DiGraph()
    edges.add_nodes_from(node.id for node in with_checkpoints(nodes))
    edges.add_edges_from(
        (source.node, node.id) for node in with_checkpoints(nodes) for _, source in node.connected()
    )
    if control:
        edges.add_edges_from((before, node.id) for node in nodes for before in node.control_inputs)
    return edges


def topological(graph: Graph, scope: str | None = ROOT) -> list[Node]:
    """Predecessors first, and otherwise in list order. The nodes of a cycle come together, in list order."""
    nodes = graph.nodes if scope is None else graph.nodes_in(scope)
    position = {node.id: index for index, node in enumerate(nodes)}
    edges = to_networkx(graph, scope)
    if all(position[before] < position[after] for before, after in edges.edges):
        return list(nodes)
    knots = nx.condensation(edges)
    members = {knot: sorted(position[each] for each in ids) for knot, ids in knots.nodes(data="members")}
    order = nx.lexicographical_topological_sort(knots, key=lambda knot: members[knot][0])
    return [nodes[index] for knot in order for index in members[knot]]


def ancestry(graph: Graph, roots: Iterable[Node], *, control: bool = True) -> set[NodeId]:
    """The roots and every node that leads to one."""
    backwards = to_networkx(graph, None, control=control).reverse(copy=False)
    return {each for layer in nx.bfs_layers(backwards, [root.id for root in roots]) for each in layer}
