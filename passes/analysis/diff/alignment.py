"""Giving the nodes of a later graph the identities of those that they match in an earlier one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.matching import Match
from passes.ir import ROOT, Graph, Input, Node, NodeId, Port
from passes.ir.graph import NodeEdit
from passes.ir.records import updated


def align(before: Graph, after: Graph, matches: Sequence[Match]) -> tuple[Graph, dict[NodeId, NodeId]]:
    """`after` with the ids and subgraph names of `before`, and the new id for each of its old ones.

    Unmatched nodes get ids that no graph earlier in a chain of alignments has had. List order is kept.
    """
    kept = {match.after.id: match.before.id for match in matches if not match.absorbed}
    fresh = count(before.next_id)
    ids = {node.id: kept[node.id] if node.id in kept else next(fresh) for node in after.nodes}
    scopes = _scope_names(before, after, matches)
    nodes = [_renumbered(node, ids, scopes) for node in with_checkpoints(after.nodes)]
    subgraphs = {scopes[name]: attrs for name, attrs in after.header.subgraphs.items()}
    graph = Graph.of(nodes, updated(after.header, subgraphs=subgraphs))
    if list(ids.values()) != sorted(ids.values()):
        moved = (NodeEdit(node.id, node, (at, 0)) for at, node in enumerate(nodes) if at != node.id)
        graph = graph.edited(*moved)
    return updated(graph, next_id=next(fresh)), ids


def _scope_names(before: Graph, after: Graph, matches: Sequence[Match]) -> dict[str, str]:
    """A subgraph takes the name of the one from which most of its nodes came."""
    names, free = {ROOT: ROOT}, set(before.header.subgraphs)
    votes = Counter((match.after.scope, match.before.scope) for match in matches)
    for match in with_checkpoints(matches):
        votes.update(zip(match.after.subgraphs, match.before.subgraphs, strict=False))
    for (now, was), _ in votes.most_common():
        if now not in names and was in free:
            names[now] = was
            free.remove(was)
    taken = set(names.values())
    for scope in after.header.subgraphs:
        if scope not in names:
            name = scope
            while name in taken:
                name += "'"
            names[scope] = name
            taken.add(name)
    return names


def _renumbered(node: Node, ids: Mapping[NodeId, NodeId], scopes: Mapping[str, str]) -> Node:
    return updated(
        node,
        id=ids[node.id],
        inputs=tuple(
            Input(source and Port(ids[source.node], source.output), tensor) for source, tensor in node.inputs
        ),
        control_inputs=tuple(ids[each] for each in node.control_inputs),
        scope=scopes.get(node.scope, node.scope),
        subgraphs=tuple(scopes.get(each, each) for each in node.subgraphs),
    )
