"""In a comparison of two whole graphs, a run of nodes that only one side has is drawn as one box.

Otherwise the other pane would show the room for them as empty space.
"""

from collections.abc import Collection, Mapping, Sequence

from passes import Node, NodeChange
from passes.analysis import file_op
from workbench.drawing.inner_nodes import inner_nodes
from workbench.drawing.layout.ranking import components
from workbench.drawing.name_scopes import CollapsedScopes, ScopeBox
from workbench.drawing.node_drawing import edges_into
from workbench.drawing.replacements import replacements

_SHORTEST, _LONGEST = 4, 60
"""A longer run is a part of the model, not a detail of it."""
_NAMED_OPS = 3

Run = tuple[Node, ...]


def one_sided_runs(versions: Sequence[Node], changes: Mapping[int, NodeChange]) -> list[Run]:
    """The joined groups of removed boxes, and those of added ones, that little stands in for."""
    if sum(not (each.before and each.after) for each in changes.values()) < _SHORTEST:
        return []
    boxes = {node.id for node in versions} - inner_nodes(versions).reader_of.keys()
    paired = {node for pair in replacements(changes, boxes).items() for node in pair}
    runs = []
    for mark in ("removed", "added"):
        nodes = {node: each.node for node, each in changes.items() if node in boxes and each.mark == mark}
        edges = [(edge[0], node) for node in nodes for edge in edges_into(nodes[node], nodes)]
        runs += [
            tuple(map(nodes.__getitem__, sorted(group)))
            for group in components(list(nodes), edges)
            if _SHORTEST <= len(group) <= _LONGEST and 2 * len(paired.intersection(group)) < len(group)
        ]
    return runs


def collapse_runs(versions: Sequence[Node], runs: Sequence[Run], opened: Collection[str]) -> CollapsedScopes:
    """A run goes by the name of its first node."""
    boxes, box_of = {}, dict[int, int]()
    for box, run in enumerate(runs, -len(runs)):
        if run[0].name not in opened:
            ids, ops = [each.id for each in run], list(dict.fromkeys(map(file_op, run)))
            summary = " ".join(ops[:_NAMED_OPS]) + " …" * (len(ops) > _NAMED_OPS)
            boxes[box] = ScopeBox(run[0].name, transient=ids, border=set(ids), summary=summary)
            box_of |= dict.fromkeys(ids, box)
    return CollapsedScopes(box_of, boxes, list({each.id for each in versions} - box_of.keys()))
