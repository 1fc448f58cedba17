"""No node depends on itself."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from passes._support.cancelling import with_checkpoints
from passes._support.slow_imports import nx
from passes._support.wide import WIDE
from passes.analysis.checks.invariants.breach import Breach, breach
from passes.ir import Graph, Node, NodeChange, NodeId
from passes.ir.node import predecessor_ids, touched_inputs
from passes.ir.order import BACK_EDGE_OPS

RULE = "no cycle"
_NEAR_ANCESTORS = 32


def of_graph(graph: Graph) -> Iterator[Breach]:
    return _among(graph, graph.nodes)


def of_change(before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange]) -> Iterator[Breach]:
    if added := [change.node for change in changes.values() if change.before is None]:
        yield from _among(after, added)
    for change in changes.values():
        if change.before and change.after and _closes_cycle(before, after, change.before, change.after):
            yield _breach(change.after)
            return


def _closes_cycle(before: Graph, after: Graph, old: Node, new: Node) -> bool:
    """Search back from the node's new edges, and stop at what came before it already.

    That misses no cycle: its earliest node, in the order of the old graph, has a new edge and no old ancestor
    on it. And a rewrite nearly always connects a node to its near ancestors, so the search ends at once.
    """
    width = max(len(old.inputs), len(new.inputs))
    touched = range(width) if width < WIDE else list(touched_inputs(old, new))
    had, has = _predecessors_at(old, touched), _predecessors_at(new, touched)
    if not (gained := has - had):
        return False
    earlier = had.union(islice(_ancestors(before, had - has), _NEAR_ANCESTORS))
    if new.id not in _ancestors(after, gained, earlier.__contains__):
        return False
    return old.id not in _ancestors(before, predecessor_ids(old))


def _predecessors_at(node: Node, inputs: Iterable[int]) -> set[NodeId]:
    return {source.node for at in inputs if (source := node.source(at))}.union(node.control_inputs)


def _ancestors(
    graph: Graph, start: Iterable[NodeId], is_excluded: Callable[[NodeId], bool] = lambda _: False
) -> Iterator[NodeId]:
    """The start and what leads to it, nearest first."""
    queue = deque(start)
    seen = set(queue)
    while queue:
        node = graph.get(queue.popleft())
        if node and node.op not in BACK_EDGE_OPS and not is_excluded(node.id):
            yield node.id
            queue += (fresh := predecessor_ids(node) - seen)
            seen |= fresh


def _among(graph: Graph, nodes: Iterable[Node]) -> Iterator[Breach]:
    edges = nx.DiGraph()
    edges.add_edges_from(
        (each, node.id)
        for node in with_checkpoints(nodes)
        if node.op not in BACK_EDGE_OPS
        for each in predecessor_ids(node)
    )
    for knot in with_checkpoints(nx.strongly_connected_components(edges)):
        if len(knot) > 1 or edges.has_edge(min(knot), min(knot)):
            yield _breach(graph.node(min(knot)))


def _breach(node: Node) -> Breach:
    return breach(RULE, "error", node, "It is on a cycle: it depends on its own result.")
