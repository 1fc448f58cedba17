"""The part of an operator graph that is evaluated to check a step, and the places where it is compared."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from passes._support.lazy import cached_property
from passes.analysis.checks.invariants.interface import INPUT_OPS
from passes.evaluation.operators import has_evaluation
from passes.ir import Graph, Input, Node, NodeChange, NodeId, Port, Tensor
from passes.ops.constants import CONSTANT_OPS
from passes.ops.stored import acts_on_stored

MOST_ADDED_NODES = 48
"""How many unchanged nodes one widening may add above a region."""


class Probe(NamedTuple):
    """An input of a node that is on both sides, on which the same must arrive."""

    before: Node
    after: Node
    input: int


@dataclass(frozen=True)
class Region:
    """The nodes in `computed` are evaluated. Whatever else they read is a constant, or gets seeded values."""

    before: Graph
    after: Graph
    changes: Mapping[NodeId, NodeChange]
    computed: frozenset[NodeId]

    @classmethod
    def of(cls, before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange]) -> "Region":
        """The smallest one. A node that was only rewired is left out: it is enough to see what it reads."""
        computed = (key for key, each in changes.items() if not _does_the_same(each) and not _is_end(each))
        return cls(before, after, changes, frozenset(computed))

    @cached_property
    def probes(self) -> list[Probe]:
        found: dict[object, Probe] = {}
        for probe in (*self._changed_inputs(), *self._readers(), *self._loose_ends()):
            old, new = probe.before.inputs[probe.input], probe.after.inputs[probe.input]
            if old.source and new.source:
                found.setdefault((probe.after.id, probe.input, new.source), probe)
        return list(found.values())

    def given(self, graph: Graph) -> set[Port]:
        """The outputs on one side that the probes depend on, and that are not computed."""
        readers = ((each.before if graph is self.before else each.after, each.input) for each in self.probes)
        pending = [source for reader, index in readers if (source := reader.source(index))]
        seen: set[Port] = set()
        while pending:
            if (port := pending.pop()) not in seen:
                seen.add(port)
                if port.node in self.computed and (node := graph.get(port.node)):
                    pending += (source for _, source in node.connected())
        return {port for port in seen if port.node in graph and not self.computes(graph, port.node)}

    def computes(self, graph: Graph, key: NodeId) -> bool:
        return key in self.computed and not _is_source(graph.node(key))

    def widened(self, readers: Iterable[Node], depth: int) -> "Region":
        """With these readers, and with what lies up to `depth` nodes above the region."""
        below = {each.id for each in readers if each.id in self.after and has_evaluation(each)}
        wider = replace(self, computed=self.computed | below)
        for _ in range(depth):
            given = wider.given(self.before) | wider.given(self.after)
            nodes = (self.after.get(port.node) or self.before.node(port.node) for port in sorted(given))
            above = [node.id for node in nodes if has_evaluation(node) and not _is_source(node)]
            if not above or len(wider.computed - self.computed - below) + len(above) > MOST_ADDED_NODES:
                break
            wider = replace(self, computed=wider.computed.union(above))
        return wider

    def _changed_inputs(self) -> Iterator[Probe]:
        for key, change in self.changes.items():
            if change.before and change.after and key not in self.computed:
                pairs = enumerate(zip(change.before.inputs, change.after.inputs, strict=False))
                yield from (Probe(change.before, change.after, at) for at, (old, new) in pairs if old != new)

    def _readers(self) -> Iterator[Probe]:
        altered = (key for key, change in self.changes.items() if not _does_the_same(change))
        for key in sorted(self.computed.union(altered)):
            for use in self.after.uses(key):
                old = self.before.get(use.node)
                if old and use.node not in self.computed and use.input < len(old.inputs):
                    yield Probe(old, self.after.node(use.node), use.input)

    def _loose_ends(self) -> Iterator[Probe]:
        """In a graph without a sink, the results are the outputs that nothing reads."""
        for key in sorted(self.computed):
            old, new = self.before.get(key), self.after.get(key)
            if old and new and not self.before.uses(key) and not self.after.uses(key):
                sinks = _sink_for(old), _sink_for(new)
                yield from (Probe(*sinks, at) for at in range(min(len(old.outputs), len(new.outputs))))


def _sink_for(node: Node) -> Node:
    inputs = tuple(Input(node.port(index), tensor) for index, tensor in enumerate(node.tensors))
    return Node(-1 - node.id, node.name, "NetOutput", inputs)


def _is_source(node: Node) -> bool:
    return node.op in CONSTANT_OPS or node.op in INPUT_OPS


def _is_end(change: NodeChange) -> bool:
    return all(node is None or _is_source(node) or not node.outputs for node in (change.before, change.after))


def _does_the_same(change: NodeChange) -> bool:
    """Whether the node gives the same outputs as before, as long as it reads the same values."""
    old, new = change.before, change.after
    if not (old and new) or (old.op, old.attrs, old.subgraphs) != (new.op, new.attrs, new.subgraphs):
        return False
    if [each.source is None for each in old.inputs] != [each.source is None for each in new.inputs]:
        return False
    if list(map(_layout, old.tensors)) != list(map(_layout, new.tensors)):
        return False
    # Formats decide which axis an op takes for which.
    pairs = zip(old.inputs, new.inputs, strict=True)
    redescribed = any(a.tensor and b.tensor and _formats(a.tensor) != _formats(b.tensor) for a, b in pairs)
    return not (redescribed and has_evaluation(new)) and acts_on_stored(old) == acts_on_stored(new)


def _formats(tensor: Tensor) -> tuple[str, str]:
    return tensor.format, tensor.origin_format


def _layout(tensor: Tensor) -> object:
    blocking = tensor.groups, tensor.c0, tensor.reshape_type
    return tensor.dtype, tensor.shape, tensor.model_shape, _formats(tensor), blocking
