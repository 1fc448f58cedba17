"""Why a match cannot be replaced, although it has the pattern's form."""

from collections.abc import Collection, Sequence

from passes._support.cancelling import checkpoint
from passes.engine.outcomes import Declined
from passes.ir import Graph, Node, Port


def read_elsewhere(graph: Graph, nodes: Sequence[Node], outputs: Collection[Port]) -> Declined | None:
    """Only the nodes that give an output of the pattern may be read from outside the match."""
    inside, exposed = {node.id for node in nodes}, {port.node for port in outputs}
    for node in nodes:
        if node.id not in exposed and (
            readers := [use for use in graph.uses(node) if use.node not in inside]
        ):
            reader = graph.node(readers[0].node)
            by = "a result of the graph" if reader.op == "NetOutput" else f"read by {reader.name}"
            return Declined(f"{node.name} is inside the match, but is also {by}", at=reader)
    return None


def makes_cycle(graph: Graph, nodes: Sequence[Node]) -> Declined | None:
    """A path that leaves the match and comes back would be a cycle once the match is one node."""
    inside = {node.id for node in nodes}
    exits = {node.id: [each for each in graph.successors(node) if each.id not in inside] for node in nodes}
    last = [node for node in nodes if exits[node.id] or not graph.successors(node)]
    if len(last) == 1 and not any(each.id in inside for each in graph.successors(last[0])):
        return None  # All of the match leads to the one node that is read, so nothing behind it leads back.
    pending = [each for node in nodes for each in exits[node.id]]
    seen = {each.id for each in pending}
    while pending:
        checkpoint()
        node = pending.pop()
        for successor in graph.successors(node):
            if successor.id in inside:
                path = f"a path leaves the match and comes back through {node.name}"
                return Declined(f"{path}, so replacing it would make a cycle", at=node)
            if successor.id not in seen:
                seen.add(successor.id)
                pending.append(successor)
    return None
