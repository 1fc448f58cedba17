"""What must hold of any graph, and what a step must keep."""

from collections.abc import Iterable, Iterator, Mapping

from passes._support.cancelling import with_checkpoints
from passes.analysis.checks.invariants import cycles, descriptions, interface, views, wiring
from passes.analysis.checks.invariants.breach import Breach
from passes.ir import Graph, Node, NodeChange, NodeId, Use
from passes.ir.node import touched_inputs

BAR_EVALUATION = frozenset({cycles.RULE, wiring.EDGE_RULE})
"""The rules without which a graph has no values to compare."""


def of_graph(graph: Graph) -> list[Breach]:
    edges = (Use(node.id, index) for node in graph.nodes for index in range(len(node.inputs)))
    found = [*views.of_table(graph), *_local(graph, graph.nodes, edges), *cycles.of_graph(graph)]
    return _once(found)


def of_change(
    before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange], only_shapes: bool
) -> list[Breach]:
    """The breaches that are new. Only the changed nodes and their edges are looked at.

    A pass that `only_shapes` carries a new shape through the graph one node at a time, so on the way the
    ends of an edge may disagree, and the graph's inputs and outputs may be described anew.
    """
    edges = dict.fromkeys(_touched_edges(before, after, changes.values()))
    old = {mark for each in _around(before, changes, edges, after) for mark in each.marks}
    found = [
        *(each for each in _around(after, changes, edges, before) if old.isdisjoint(each.marks)),
        *wiring.lost_inputs(after, changes.values()),
        *cycles.of_change(before, after, changes),
        *interface.of_change(before, after, changes.values(), only_shapes),
    ]
    return _once(each for each in found if not (only_shapes and each.rule == descriptions.ENDS_RULE))


def _touched_edges(before: Graph, after: Graph, changes: Iterable[NodeChange]) -> Iterator[Use]:
    for change in changes:
        old, new, node = change.before, change.after, change.node
        if old and new:
            touched = (
                at for at in touched_inputs(old, new) if old.inputs[at : at + 1] != new.inputs[at : at + 1]
            )
            yield from (Use(node.id, at) for at in touched)
        else:
            yield from (Use(node.id, at) for at in range(len(node.inputs)))
        if not (old and new) or old.outputs != new.outputs:
            yield from (*before.uses(node), *after.uses(node))


def _around(graph: Graph, changed: Iterable[NodeId], edges: Iterable[Use], other: Graph) -> Iterator[Breach]:
    """A new axis table gives every view a new meaning."""
    if graph.axes == other.axes:
        return _local(graph, filter(None, map(graph.get, changed)), edges)
    return iter((*views.of_table(graph), *_local(graph, graph.nodes, edges)))


def _local(graph: Graph, nodes: Iterable[Node], edges: Iterable[Use]) -> Iterator[Breach]:
    is_kernel = graph.level == "kernel"
    for node in with_checkpoints(nodes):
        yield from wiring.of_node(graph, node)
        yield from views.of_node(graph, node) if is_kernel else descriptions.of_node(node)
    for use in with_checkpoints(edges):
        if (reader := graph.get(use.node)) and (source := reader.source(use.input)):
            if broken := wiring.of_edge(graph, reader, use.input, source):
                yield broken
            elif not is_kernel:
                yield from descriptions.of_edge(graph, reader, use.input, source)


def _once(breaches: Iterable[Breach]) -> list[Breach]:
    return list({each.finding: each for each in breaches}.values())
