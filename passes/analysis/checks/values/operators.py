"""One step of an operator graph on one trial.

The two sides are compared on the edges that leave the change. A difference is followed downstream, until
they agree again or a result is reached.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from passes.analysis.checks.values.measuring import Measurer
from passes.analysis.checks.values.outcomes import ALL_NAN, Agreed, Differed, NoEvidence, Outcome
from passes.analysis.checks.values.tolerance import (
    Mismatch,
    Tolerance,
)
from passes.analysis.checks.values.trials import Trial
from passes.engine import Counterexample
from passes.evaluation.graphs import SINKS, roots_of
from passes.evaluation.nodes import layout
from passes.evaluation.values import NoValue, Value
from passes.ir import ROOT, Graph, Input, Node, NodeChange, NodeId, Port, Tensor
from passes.ir.node import port_text, touched_inputs
from passes.ops.stored import acts_on_stored

Changes = Mapping[NodeId, NodeChange]


class Edge(NamedTuple):
    """A place on both sides at which the same should arrive, in origin terms."""

    reader: Node
    """As it is after the step."""
    before: tuple[Port, Tensor | None]
    after: tuple[Port, Tensor | None]
    is_result: bool


@dataclass(frozen=True, slots=True)
class Edit:
    """A step, as far as values go."""

    before: Graph
    after: Graph
    changes: Changes
    has_sink: bool

    def results(self) -> list[Edge]:
        sinks = (node for node in self.after.nodes_in() if node.op in SINKS)
        return [_edge(self.before.node(sink), sink, index) for sink in sinks for index, _ in sink.connected()]

    def border(self) -> list[Edge]:
        """The edges on which the change could first show."""
        edges: list[Edge] = []
        altered: list[NodeId] = []
        for key, change in self.changes.items():
            old, new = change.before, change.after
            if change.node.scope != ROOT:
                altered += roots_of(self.after if new else self.before, key)
            elif old and new:
                if not _is_same_function(old, new) or not _is_described_alike(old, new):
                    altered.append(key)
                if _is_same_function(old, new) or new.op in SINKS:
                    touched = (
                        at for at in touched_inputs(old, new) if at < min(len(old.inputs), len(new.inputs))
                    )
                    edges += (
                        _edge(old, new, at) for at in touched if _is_changed(old.inputs[at], new.inputs[at])
                    )
        edges += (edge for key in dict.fromkeys(altered) if key in self.after for edge in self.below(key))
        return list({place_of(edge): edge for edge in edges}.values())

    def below(self, key: NodeId) -> Iterator[Edge]:
        """The edges out of a node. Those into a node that the step added or altered lead on to that one's."""
        due, seen = [key], {key}
        while due:
            old, new = self.before.get(due[-1]), self.after.node(due.pop())
            if old and not (self.has_sink or self.before.uses(old) or self.after.uses(new)):
                for index, (was, now) in enumerate(zip(old.tensors, new.tensors, strict=False)):
                    yield Edge(new, (old.port(index), was), (new.port(index), now), True)
            for use in self.after.uses(new):
                was_reader, reader = self.before.get(use.node), self.after.node(use.node)
                if was_reader and (_is_same_function(was_reader, reader) or reader.op in SINKS):
                    if was_reader.source(use.input):
                        yield _edge(was_reader, reader, use.input)
                elif use.node not in seen:
                    seen.add(use.node)
                    due.append(use.node)


def place_of(edge: Edge) -> object:
    return edge.reader.id, edge.before[0], edge.after[0], layout(edge.before[1]), layout(edge.after[1])


def _edge(old: Node, new: Node, index: int) -> Edge:
    (was, was_tensor), (now, tensor) = old.inputs[index], new.inputs[index]
    assert was is not None
    assert now is not None
    return Edge(new, (was, was_tensor), (now, tensor), new.op in SINKS or not new.outputs)


def _is_changed(old: Input, new: Input) -> bool:
    return bool(old.source and new.source) and (
        old.source != new.source or layout(old.tensor) != layout(new.tensor)
    )


def _is_same_function(old: Node, new: Node) -> bool:
    if old is new:
        return True
    was, now = ((each.op, each.subgraphs, each.kernel, len(each.inputs)) for each in (old, new))
    if was != now:
        return False
    connected_alike = all(
        (old.source(at) is None) == (new.source(at) is None) for at in touched_inputs(old, new)
    )
    return connected_alike and old.attrs == new.attrs


def _is_described_alike(old: Node, new: Node) -> bool:
    """The origin format of an input decides which axis an op takes for which."""
    pairs = ((old.inputs[at].tensor, new.inputs[at].tensor) for at in touched_inputs(old, new))
    return (
        list(map(layout, old.tensors)) == list(map(layout, new.tensors))
        and all(
            was is now or (was and now and (was.origin_format, was.format) == (now.origin_format, now.format))
            for was, now in pairs
        )
        and acts_on_stored(old) == acts_on_stored(new)
    )


class _Difference(NamedTuple):
    edge: Edge
    value: Value
    mismatch: Mismatch


class Comparison:
    """The two sides of an edit on one trial."""

    def __init__(self, edit: Edit, before: Trial, after: Trial, tolerance: Tolerance) -> None:
        self._edit, self._is_accepted = edit, before.is_accepted
        self._old, self._new = before.evaluation, after.evaluation
        self._measurer = Measurer(self._old.store, tolerance)
        self._compared: list[Value] = []
        self._doubts: list[NoEvidence] = []
        self._is_excused = False
        """Whether a result is within the tolerance, and not equal."""

    def outcome(self, border: Iterable[Edge]) -> Outcome:
        border = list(border)
        firsts = [found for edge in border if (found := self._difference(edge))]
        evidence = [*self._compared, *self._entering()]
        seen, trails = set(map(place_of, border)), []
        # Each difference comes with the one that it started as. Depth first, since one result is enough.
        due = [
            (each, each) for each in sorted(firsts, key=lambda each: (each.edge.is_result, -each.value.depth))
        ]
        while due:
            first, latest = due.pop()
            if ending := self._ending(latest):
                return self._differed(first, ending)
            for edge in self._edit.below(latest.edge.reader.id):
                if place_of(edge) not in seen:
                    seen.add(place_of(edge))
                    if found := self._difference(edge):
                        due.append((first if self._is_a_tensor(first) else found, found))
            if first.value.varies and self._is_a_tensor(first):
                trails.append((first, latest))
        if self._doubts:
            return self._doubts[0]
        inputs = [each for each in evidence[len(border) :] if each.varies]
        if inputs and all(each.blank == "zero" for each in inputs):
            return NoEvidence(
                "the step's inputs are all zero on the inputs that were tried; give inputs of your own"
            )
        return Agreed(tuple(each.digest for each in evidence), self._note(trails), bool(firsts))

    def _note(self, trails: list[tuple[_Difference, _Difference]]) -> str:
        """Where a difference arose, and how far it got."""
        if not trails:
            return ""
        first, last = max(trails, key=lambda trail: trail[1].value.depth)
        fate = "stays within the tolerance" if self._is_excused else f"ends at {last.edge.reader.name}"
        return f"{self._name(first.edge)} differs, but the difference {fate}"

    def _difference(self, edge: Edge) -> _Difference | None:
        """None also where it cannot be told. That is kept as a doubt, which any difference overrides."""
        try:
            before = self._old.value(edge.before[0])
        except NoValue as error:
            self._doubts.append(NoEvidence.of(error))
            return None
        self._compared.append(before)
        if before.rests_on and before.rests_on.kind == "invalid node" and not self._is_accepted:
            self._doubts.append(NoEvidence.because_of(before.rests_on))
            return None
        try:
            after = self._new.value(edge.after[0])
            ends = (before, edge.before[1]), (after, edge.after[1])
            deviation = self._measurer.deviation(*ends, is_result=edge.is_result)
        except NoValue as error:
            is_invalid = error.guess and error.guess.kind == "invalid node"
            if not is_invalid or self._measurer.ancestry.guess_in(before):
                self._doubts.append(NoEvidence.of(error))
                return None
            return _Difference(
                edge._replace(is_result=True), before, Mismatch(None, "computable", f"impossible: {error}")
            )
        mismatch = deviation.mismatch if deviation else None
        self._is_excused |= edge.is_result and bool(deviation) and not mismatch
        if not mismatch and (before.blank == "NaN" or (before.blank == "Inf" and before.varies)):
            self._doubts.append(NoEvidence(ALL_NAN))
        return mismatch and _Difference(edge, before, mismatch)

    def _entering(self) -> list[Value]:
        """The values that the changed nodes took from the rest of the graph."""
        due, seen, entering = list(self._compared), set(), []
        while due:
            if (value := due.pop()) not in seen:
                seen.add(value)
                if value.node.id in self._edit.changes and value.inputs:
                    due += filter(None, value.inputs)
                else:
                    entering.append(value)
        return entering

    def _ending(self, found: _Difference) -> str:
        """Where a difference can go no further, in words. Empty if it can."""
        reader = found.edge.reader
        if found.edge.is_result:
            return self._name(found.edge, of_result=True)
        try:
            guess = next((each.guess for each in self._old.outputs(reader.id) if each.guess), None)
        except NoValue as error:
            return f"{reader.name}, past which it cannot be followed: {error}"
        is_unknown = guess and guess.node == reader.name and guess.kind != "equal weight"
        return (
            f"{reader.name}, past which it cannot be followed: {guess.reason}" if guess and is_unknown else ""
        )

    def _is_a_tensor(self, found: _Difference) -> bool:
        """False if the reader merely reads another tensor, and the one that it read before is still there."""
        port = found.edge.before[0]
        return port == found.edge.after[0] or port.node not in self._edit.after

    def _name(self, edge: Edge, *, of_result: bool = False) -> str:
        port = edge.before[0]
        node = self._edit.before.node(port.node)
        return (of_result and node.tensors[port.output].name) or port_text(node.name, port.output)

    def _differed(self, first: _Difference, ending: str) -> Differed:
        feed, guess = self._old.feed, first.value.rests_on
        example = Counterexample(dict(feed.sizes), self._name(first.edge), *first.mismatch, reaches=ending)
        node = self._edit.after.get(first.edge.before[0].node) or first.edge.reader
        if guess and guess.kind == "equal weight":
            return Differed(
                node, example, feed.by_name(), "The values differ once weights that are all equal are seeded"
            )
        return Differed(node, example, feed.by_name())
