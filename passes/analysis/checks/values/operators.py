"""Comparing an operator graph before and after a step, in the region that the step changed."""

from collections.abc import Mapping, Sequence
from functools import partial

from passes._support.lazy import cached_property
from passes.analysis.checks.values.comparing import Mismatch, Tally, first_difference, is_float
from passes.analysis.checks.values.region import Probe, Region
from passes.analysis.checks.values.seeding import Seeds
from passes.analysis.checks.values.trials import DIVISIBLE, Trial, trials_for
from passes.engine import Counterexample, StepCheck
from passes.evaluation.operators import Budget, Contradiction, Interpreter, NoValue, in_origin_terms
from passes.ir import Array, Graph, Node, NodeChange, NodeId, Port
from passes.ir.node import port_text
from passes.ops.constants import CONSTANT_OPS

_WIDENINGS = (1, 2, 8)
"""How many nodes further up each retry looks. Each also goes one node further down."""
_ELEMENTS_ENOUGH = 500_000
"""A trial with this many elements says as much as several small ones."""
_MOVES = frozenset({"Cast", "Identity", "ReFormat", "Reshape", "TransData", "Transpose", "TransposeD"})


def compare(before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange]) -> StepCheck:
    """Start from the changed nodes alone, and widen the region while its two sides do not agree.

    A rewrite may be right only because of what surrounds it: a twin above it, or an Abs below.
    """
    region = Region.of(before, after, changes)
    if not region.probes:
        return StepCheck("not checked", reason="the step changes no value that is read")
    trials = trials_for(changes.values())
    best = latest = _Comparison(region, trials)
    for depth in _WIDENINGS:
        if latest.is_same:
            break
        wider = latest.region.widened(latest.misled, depth)
        if wider.computed == latest.region.computed:
            break
        latest = _Comparison(wider, trials)
        if latest.overrules(best):
            best = latest
    return best.tally.verdict()


class _Comparison:
    """The trials on one region."""

    def __init__(self, region: Region, trials: Sequence[Trial]) -> None:
        self.region = region
        self.tally = Tally()
        self.misled: list[Node] = []
        """The readers that get other values than before."""
        self._is_repetitive = False
        self._is_large = False
        self._flat: list[Trial] = []
        self._unread = _unread_by_the_step(region)
        for trial in trials:
            if not (self.misled or self._is_repetitive) and (trial.spread == "wide" or not self._is_large):
                self._try(trial)
        if not (self.tally.agreed or self.misled or self._is_repetitive):
            self._try(DIVISIBLE)

    @property
    def is_same(self) -> bool:
        return bool(self.tally.agreed) and not self.misled

    def overrules(self, narrower: "_Comparison") -> bool:
        """A difference is withdrawn only if the wider region agrees on the very trial that showed it."""
        if not narrower.misled:
            return True
        if self.misled:
            # The result of a rewired node tells more than the input that it now reads.
            return all(each.id in self.region.changes for each in narrower.misled)
        if self._is_repetitive:
            return self.is_same
        # Neighbours that turn everything into 0 would excuse any rewrite. A twin needs no such excuse.
        trial, region = narrower.tally.mismatches[0].trial, narrower.region
        reads_a_twin = bool(region.given(region.after) - region.given(region.before))
        return trial in self.tally.agreed and (reads_a_twin or trial not in self._flat)

    def _try(self, trial: Trial) -> None:
        region, budget = self.region, Budget()
        seeds = Seeds(trial, region.before, self._unread, budget)
        old, new = (self._interpreter(graph, seeds, budget) for graph in (region.before, region.after))
        try:
            expected = [_read(old, each.before, each.input) for each in region.probes]
            for probe, values in zip(region.probes, expected, strict=True):
                if example := self._difference(probe, values, new, seeds):
                    self.misled.append(probe.after)
                    node = region.after.get(_source(probe).node) or region.after.get(probe.after)
                    self.tally.mismatches.append(Mismatch(node or probe.after, example, trial))
        except NoValue as error:
            self.tally.obstacles.append(str(error))
            return
        if not self.misled:
            self.tally.record_agreement(trial, expected)
        if all(map(_is_flat, expected)):
            self._flat.append(trial)
        self._is_repetitive = not seeds.is_random
        self._is_large = bool(self.tally.agreed) and budget.spent > _ELEMENTS_ENOUGH

    def _interpreter(self, graph: Graph, seeds: Seeds, budget: Budget) -> Interpreter:
        computed = {key for key in self.region.computed if key in graph and self.region.computes(graph, key)}
        return Interpreter(graph, computed, partial(seeds.supply, graph), budget)

    def _difference(
        self, probe: Probe, expected: Array, new: Interpreter, seeds: Seeds
    ) -> Counterexample | None:
        source = _source(probe)
        name = port_text(self.region.before.node(source.node).name, source.output)
        try:
            actual = _read(new, probe.after, probe.input)
        except Contradiction as error:
            return Counterexample(dict(seeds.sizes), name, None, "computable", f"impossible: {error}")
        return first_difference(dict(seeds.sizes), name, expected, actual, computes=self._computes)

    @cached_property
    def _computes(self) -> bool:
        graphs = self.region.before, self.region.after
        nodes = (graph.get(key) for graph in graphs for key in self.region.computed)
        return any(node and node.op not in _MOVES for node in nodes)


def _is_flat(values: Array) -> bool:
    return is_float(values) and values.size > 1 and bool((values == values.flat[0]).all())


def _source(probe: Probe) -> Port:
    source = probe.before.source(probe.input)
    assert source is not None
    return source


def _read(interpreter: Interpreter, reader: Node, index: int) -> Array:
    return in_origin_terms(interpreter.arriving(reader, index), reader.inputs[index].tensor)


def _unread_by_the_step(region: Region) -> set[Port]:
    """The outputs whose elements the step cannot have relied on, so that any will do.

    A step that makes a constant has read others, and one that stops using a constant may have seen it be 1.
    """
    for change in region.changes.values():
        old, new = change.before, change.after
        if new and new.op in CONSTANT_OPS and (old is None or old.attrs != new.attrs):
            return set()
    return region.given(region.before) & region.given(region.after)
