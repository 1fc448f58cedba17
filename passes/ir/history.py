"""Earlier states of a graph, kept small, and the differences between them."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from passes.ir.graph import Edit, Graph, NodeEdit
from passes.ir.node import Node, NodeId, touched_inputs
from passes.ir.records import identical, updated

Mark = Literal["added", "removed", "changed", "rewired"]

_EDITS_BETWEEN_KEPT_GRAPHS = 256


class Snapshot:
    """A state of a graph. Most hold only the edits since the one before, and replay them on demand."""

    __slots__ = ("_distance", "_edits", "_kept", "_recent", "_start")

    def __init__(self, graph: Graph, start: "Snapshot | None" = None, edits: Sequence[Edit] = ()) -> None:
        distance: int = start._distance + len(edits) + 1 if start else 0
        keep = start is None or distance > _EDITS_BETWEEN_KEPT_GRAPHS
        self._kept = graph if keep else None  # Never read: it keeps `_recent` alive.
        self._recent = weakref.ref(graph)
        self._distance: int = 0 if keep else distance
        self._start = None if keep else start
        self._edits = () if keep else tuple(edits)

    @property
    def graph(self) -> Graph:
        pending, snapshot = [], self
        while (graph := snapshot._recent()) is None:
            assert snapshot._start is not None
            pending.append(snapshot._edits)
            snapshot = snapshot._start
        if pending:
            graph = graph.edited(*(edit for edits in reversed(pending) for edit in edits))
        self._recent = weakref.ref(graph)
        return graph


@dataclass(frozen=True, slots=True)
class NodeChange:
    before: Node | None
    after: Node | None

    @property
    def node(self) -> Node:
        """Its latest version."""
        node = self.after or self.before
        assert node is not None
        return node

    @property
    def mark(self) -> Mark:
        if self.before is None or self.after is None:
            return "removed" if self.after is None else "added"
        return "rewired" if _differ_in_edges_alone(self.before, self.after) else "changed"


def _differ_in_edges_alone(before: Node, after: Node) -> bool:
    if len(before.inputs) != len(after.inputs):
        return False
    descriptions = (
        (before.inputs[at].tensor, after.inputs[at].tensor) for at in touched_inputs(before, after)
    )
    rewired = updated(before, inputs=after.inputs, control_inputs=after.control_inputs)
    return all(identical(*pair) for pair in descriptions) and identical(rewired, after)


def net_changes(before: Graph, edits: Iterable[Edit]) -> Mapping[NodeId, NodeChange]:
    """What these edits came to, in the order the nodes were first touched."""
    latest = {edit.id: edit.node for edit in edits if isinstance(edit, NodeEdit)}
    pairs = ((each, before.get(each), new) for each, new in latest.items())
    return {each: NodeChange(old, new) for each, old, new in pairs if not identical(old, new)}
