"""Order and reachability."""

from __future__ import annotations

from collections.abc import Iterable

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.slow_imports import nx
from passes.ir.graph import Graph
from passes.ir.node import ROOT, Node, NodeId, predecessor_ids

BACK_EDGE_OPS = ("NextIteration", "RefNextIteration")
"""The ops that close a loop in TensorFlow's older control flow, rightly."""


def to_networkx(graph: Graph) -> nx.DiGraph:
    """The data and control edges of the root, between node ids."""
    edges = nx.DiGraph()
    for node in with_checkpoints(graph.nodes_in()):
        edges.add_node(node.id)
        edges.add_edges_from((each, node.id) for each in predecessor_ids(node))
    return edges


def topological(graph: Graph, scope: str | None = ROOT) -> list[Node]:
    """Predecessors first, and otherwise in list order. The nodes of a cycle come together, in list order.

    With `scope` None, the nodes of all scopes.
    """
    nodes = graph.nodes if scope is None else graph.nodes_in(scope)
    position = {node.id: index for index, node in enumerate(nodes)}
    edges = [
        (position[each], index)
        for index, node in enumerate(with_checkpoints(nodes))
        for each in predecessor_ids(node)
    ]
    if all(start < end for start, end in edges):
        return list(nodes)
    digraph = nx.empty_graph(len(nodes), nx.DiGraph)
    digraph.add_edges_from(with_checkpoints(edges))
    knots = nx.condensation(digraph, with_checkpoints(nx.strongly_connected_components(digraph)))
    members = {knot: sorted(indexes) for knot, indexes in knots.nodes(data="members")}
    order = nx.lexicographical_topological_sort(knots, key=lambda knot: members[knot][0])
    return [nodes[index] for knot in with_checkpoints(order) for index in members[knot]]


def ancestry(graph: Graph, roots: Iterable[Node], *, control: bool = True) -> set[NodeId]:
    """The roots and every node that leads to one."""
    found = {root.id for root in roots}
    pending = list(found)
    while pending:
        checkpoint()
        node = graph.node(pending.pop())
        before = predecessor_ids(node) if control else {source.node for _, source in node.connected()}
        pending += before - found
        found |= before
    return found


def descendants(graph: Graph, roots: Iterable[Node], *, control: bool = True) -> set[NodeId]:
    """The roots and every node that one leads to."""
    found = {root.id for root in roots}
    pending = list(found)
    while pending:
        checkpoint()
        node = pending.pop()
        after = set(graph.successor_ids(node)) if control else {use.node for use in graph.uses(node)}
        pending += after - found
        found |= after
    return found


def scopes_within(graph: Graph, outer: Iterable[str]) -> list[str]:
    """These subgraphs and all that they call, outermost first."""
    scopes = list(dict.fromkeys(outer))
    for scope in scopes:
        inner = dict.fromkeys(name for node in graph.nodes_in(scope) for name in node.subgraphs)
        scopes += [name for name in inner if name not in scopes]
    return scopes
