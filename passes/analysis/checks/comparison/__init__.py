"""Two graphs that run on the same inputs, compared tensor by tensor. Nothing runs until it is asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, Protocol

from passes.analysis.checks.comparison.causes import with_causes
from passes.analysis.checks.comparison.pairing import TensorPair
from passes.analysis.checks.comparison.tensors import TensorComparison as TensorComparison
from passes.analysis.checks.values.tolerance import Deviation
from passes.engine import Step, StepCheck
from passes.evaluation.graphs import results_of
from passes.evaluation.values import NoValue
from passes.ir import Array, Graph, Port
from passes.ir.bulk import bulk_work
from passes.ir.node import port_text
from passes.ops.constants import CONSTANT_OPS

Side = Literal["before", "after"]


class Sides(Protocol):
    """Two running graphs of one level. The methods raise `NoValue`."""

    trial: int
    trials: Sequence[str]
    sizes: Mapping[str, int]
    inputs: Mapping[str, Array]

    def elements(self, side: Side, port: Port) -> Array: ...

    def paired_elements(self, pair: TensorPair) -> tuple[Array, Array]: ...

    def seeded_because(self, side: Side, port: Port) -> str: ...

    def deviation(self, pair: TensorPair) -> Deviation | None:
        """None if the two are equal bit for bit."""


class ValueComparison:
    """It shares the store of the `Checker` that made it, so it is for the same one thread at a time."""

    def __init__(
        self,
        before: Graph,
        after: Graph,
        pairs: Iterable[TensorPair],
        sides: Sides,
        steps: Sequence[Step],
        check: Callable[[Step], StepCheck],
    ) -> None:
        self._steps, self._check = steps, check
        self.before, self.after, self.pairs, self._sides = before, after, tuple(pairs), sides
        self.inputs, self.sizes = sides.inputs, sides.sizes
        self.trials, self.trial = sides.trials, sides.trial
        """The seeded inputs that can be picked, each in a few words, and the number of those in use."""

    def elements(self, side: Side, port: Port) -> Array:
        """In origin terms, or over a kernel view's axes. Raises `Error`, which names the obstacle.

        A tensor in a subgraph gives those of its last run.
        """
        return self._sides.elements(side, port)

    def paired_elements(self, pair: TensorPair) -> tuple[Array, Array]:
        """As they are compared: dequantized, and without padded channels, where the other side has none."""
        return self._sides.paired_elements(pair)

    def seeded_because(self, side: Side, port: Port) -> str:
        """Why a tensor rests on made-up elements other than the inputs. Empty if it does not."""
        return self._sides.seeded_because(side, port)

    def pair_of(self, side: Side, port: Port) -> TensorPair | None:
        """Among several, one that differs comes first, and then that of two tensors of one node."""
        pairs = [pair for pair in self.pairs if getattr(pair, side) == port]
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: (self.compare(pair).status != "differs", pair.before != pair.after))
        return pairs[0] if pairs else None

    @bulk_work
    def compare(self, pair: TensorPair) -> TensorComparison:
        name = self._name(pair)
        try:
            found = self._sides.deviation(pair)
            note = self.seeded_because("before", pair.before) or self.seeded_because("after", pair.after)
        except NoValue as error:
            return TensorComparison(pair, name, "not checked", str(error))
        if found is None:
            return TensorComparison(pair, name, "same", note)
        scale = found.magnitude or 1.0
        return TensorComparison(
            pair, name, "differs" if found.is_too_far else "same", note, *found.worst, found.largest_error,
            found.largest_error / scale, found.allowed / scale, found.cosine,
        )  # fmt: skip

    @cached_property
    def tensors(self) -> list[TensorComparison]:
        """Of every pair but those of constants, which show in what is computed from them."""
        computed = (pair for pair in self.pairs if pair.is_result or not self._is_constant(pair))
        found = [self.compare(pair) for pair in computed]
        return with_causes(found, self.before, self.after, self._steps, self._check)

    @property
    def first(self) -> TensorComparison | None:
        return next((each for each in self.tensors if each.status == "differs"), None)

    @cached_property
    def agree(self) -> bool | None:
        """Whether the results do. None if one was not compared, or rests on made-up elements."""
        results = [self.compare(pair) for pair in self.pairs if pair.is_result]
        if any(each.status == "differs" for each in results):
            return False
        if self.before.level == "operator" and len(results_of(self.before)) != len(results_of(self.after)):
            return False
        return True if results and not any(each.reason for each in results) else None

    def _name(self, pair: TensorPair) -> str:
        old, new = self.before.node(pair.before.node), self.after.node(pair.after.node)
        if self.before.named(new.name, new.scope) and not self.after.named(old.name, old.scope):
            return port_text(old.name, pair.before.output)
        return port_text(new.name, pair.after.output)

    def _is_constant(self, pair: TensorPair) -> bool:
        ends = (self.before, pair.before), (self.after, pair.after)
        return all(graph.node(port.node).op in CONSTANT_OPS for graph, port in ends)
