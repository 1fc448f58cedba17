"""Which rewrite broke the graph: each step is held to the invariants, and run before and after."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from passes._support.cancelling import checkpoint
from passes._support.errors import Error
from passes.analysis.checks import invariants
from passes.analysis.checks.comparison import Sides, ValueComparison
from passes.analysis.checks.comparison.kernels import KernelSides
from passes.analysis.checks.comparison.operators import OperatorSides
from passes.analysis.checks.comparison.pairing import TensorPair, pair_tensors
from passes.analysis.checks.values import ValueChecker
from passes.analysis.checks.values.tolerance import Tolerance
from passes.engine import Finding, Pass, Registry, Run, Stage, Step, StepCheck
from passes.evaluation.inputs import InputError, given_feed
from passes.evaluation.store import Store
from passes.ir import Graph
from passes.ir.bulk import bulk_work
from passes.ops.onnx_nodes import record_of
from passes.plugins import registry


@bulk_work
def check_input(graph: Graph) -> list[Finding]:
    """What is wrong with a graph before any pass has touched it."""
    on_reading = [Finding("warning", None, each) for each in record_of(graph.header).get("warnings", ())]
    return [*on_reading, *(breach.finding for breach in invariants.of_graph(graph))]


class Checker:
    """Checks steps, and keeps a bounded store of values between them. It is for one thread at a time.

    A verdict depends only on its step, but steps that come in their order cost no more than they changed.
    `inputs` are arrays by the names of the graph's inputs, in place of seeded ones. `rtol` and `atol` are
    as in `numpy.isclose`, and then decide whether a result is the same.
    """

    def __init__(
        self, inputs: Mapping[str, Any] | None = None, rtol: float | None = None, atol: float | None = None
    ) -> None:
        self._inputs, self._tolerance, self._store = inputs, Tolerance(rtol, atol), Store()
        self._values = ValueChecker(inputs, self._tolerance, self._store)

    @property
    def held_bytes(self) -> int:
        """Of the values that it keeps."""
        return self._store.held_bytes

    @bulk_work
    def compare(
        self,
        before: Graph,
        after: Graph,
        pairs: Iterable[TensorPair] | None = None,
        *,
        trial: int = 0,
        approximates: float = 0.0,
        steps: Sequence[Step] = (),
    ) -> ValueComparison:
        """Two graphs of one level on the same inputs, tensor by tensor. Raises `Error` if inputs do not fit.

        Without `pairs`, nodes correspond by their ids, as in one run. `trial` picks among the seeded inputs.
        The `steps` that lead from one to the other help to tell where an error was made.
        """
        tolerance = replace(self._tolerance, declared=approximates)
        sides: Sides
        if before.level != after.level:
            raise Error("The values of an operator graph and of a kernel graph cannot be compared.")
        if before.level == "kernel":
            sides = KernelSides(before, after, trial, tolerance)
        else:
            sides = OperatorSides(before, after, self._inputs, trial, tolerance, self._store)
        pairs = pair_tensors(before, after) if pairs is None else pairs
        # The caller's tolerance is for the results, and must not hide which step made an error.
        strict = self if self._tolerance == Tolerance() else Checker(self._inputs)
        return ValueComparison(before, after, pairs, sides, steps, strict.check)

    def compare_stage(self, stage: Stage) -> ValueComparison:
        """Its first and its last graph, on the first seeded inputs on which the results differ, if any do."""
        first = self.compare(stage.before, stage.after, steps=stage.steps)
        # The last two trials are extreme ones, made for single steps.
        others = range(1, len(first.trials) - 2) if first.agree is not False else ()
        later = (self.compare(stage.before, stage.after, trial=each, steps=stage.steps) for each in others)
        return next((each for each in later if each.agree is False), first)

    @bulk_work
    def check(self, step: Step, *, known: Registry | None = None, compare_values: bool = True) -> StepCheck:
        """`known` must hold the step's pass if that is a plugin which only sets shapes, or approximates."""
        kind = next((each for each in (known or registry()).passes if each.name == step.pass_name), Pass)
        try:
            return self._verdict(step, kind, compare_values)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            # A plugin can put anything into a node, such as text where a shape belongs.
            reason = f"the step leaves a graph that the checks cannot read ({type(error).__name__}: {error})"
        except MemoryError:
            reason = "the values do not fit into memory; give smaller inputs"
        return StepCheck(
            "not checked", reason=reason, findings=(Finding("warning", None, f"Not checked: {reason}."),)
        )

    def _verdict(self, step: Step, kind: type[Pass], compare_values: bool) -> StepCheck:
        checkpoint()
        before, after = step.before, step.after
        breaches = invariants.of_change(before, after, step.changes, kind.only_shapes)
        if not compare_values:
            verdict = StepCheck("not checked", reason="only the invariants were asked for")
        elif any(breach.rule in invariants.BAR_EVALUATION for breach in breaches):
            verdict = StepCheck("not checked", reason="the step leaves a graph that cannot be run")
        else:
            verdict = self._values.check(
                before, after, step.changes, only_shapes=kind.only_shapes, approximates=kind.approximates
            )
        return replace(verdict, findings=(*(breach.finding for breach in breaches), *verdict.findings))


_idle: WeakKeyDictionary[Step, Checker] = WeakKeyDictionary()
"""The checker of the latest `check_step`, kept while its step lives, so that a loop over steps is quick."""


def check_step(step: Step, *, known: Registry | None = None, compare_values: bool = True) -> StepCheck:
    """The verdict on one step, on seeded inputs. Steps can be checked in any order and on any thread."""
    try:
        _, checker = _idle.popitem()
    except KeyError:
        checker = Checker()
    verdict = checker.check(step, known=known, compare_values=compare_values)
    _idle[step] = checker
    return verdict


def in_turn(steps: Iterable[Step]) -> Iterator[Step]:
    """Holds on to each step's graphs, so that the next are replayed from those and not from afar."""
    for step in steps:
        _held = step.before, step.after
        yield step


def passes_of(run: Run) -> Registry:
    return Registry(tuple(type(each) for group in run.pipeline.groups for each in group))


def require_fitting(inputs: Mapping[str, Any], run: Run) -> None:
    """Raises `Error` unless the inputs fit the run's first graph or, since a pass may set sizes, its last."""
    with suppress(InputError):
        given_feed(run.graph, inputs)
        return
    given_feed(run.input, inputs)


@bulk_work
def check_run(run: Run, checker: Checker | None = None, *, compare_values: bool = True) -> Run:
    """The run with the findings on its input, and a verdict on each step."""
    known, checker = passes_of(run), checker or Checker()
    checks = {
        step: checker.check(step, known=known, compare_values=compare_values) for step in in_turn(run.steps)
    }
    return replace(run, input_findings=tuple(check_input(run.input)), checks=checks)
