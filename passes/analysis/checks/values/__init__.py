"""Running a graph before and after a step, on the same inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from passes.analysis.checks.values import claims, kernels
from passes.analysis.checks.values.operators import Changes, Comparison, Edit
from passes.analysis.checks.values.outcomes import Agreed, Differed, NoEvidence, Outcome, verdict
from passes.analysis.checks.values.tolerance import Tolerance
from passes.analysis.checks.values.trials import Trial, Trials, limits_range
from passes.engine import StepCheck
from passes.evaluation.graphs import SINKS
from passes.evaluation.inputs import InputError, broken_guards, is_input
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue
from passes.ir import ROOT, Graph, Node


class ValueChecker:
    """Carries the values of each step over to the next, so that a step costs what it changed.

    That only saves work. Steps may come in any order, and each gets the verdict that it would get alone.
    """

    def __init__(self, inputs: Mapping[str, Any] | None, tolerance: Tolerance, store: Store) -> None:
        self._inputs, self._tolerance, self._store = inputs, tolerance, store
        self._graph: Graph | None = None
        self._trials: Trials | None = None
        self._has_sink = False

    def check(
        self, before: Graph, after: Graph, changes: Changes, *, only_shapes: bool, approximates: float
    ) -> StepCheck:
        tolerance = replace(self._tolerance, declared=approximates)
        if before.level == "kernel":
            result = kernels.compare(before, after, changes, tolerance)
        elif only_shapes and claims.only_names_inputs(changes):
            result = self._check_values(before, after, changes, tolerance, at_results=True)
        elif only_shapes and claims.only_describes(changes):
            result = self._check_claims(before, after, changes)
        else:
            result = self._check_values(before, after, changes, tolerance)
        if approximates and result.status == "same" and not result.note:
            return replace(result, note=f"the pass declares a relative error of up to {approximates:g}")
        return result

    def _check_claims(self, before: Graph, after: Graph, changes: Changes) -> StepCheck:
        if not (claimed := claims.claims_in(changes)):
            self._advance(before, after, changes)
            return StepCheck("not checked", reason="the step infers no shape that a trial could contradict")
        try:
            self._advance(before, after, changes)
            trials = self._trials_of(after)
        except InputError as error:
            return _unfit(error)
        return verdict([claims.hold(claimed, each) for each in trials.usual])

    def _check_values(
        self, before: Graph, after: Graph, changes: Changes, tolerance: Tolerance, *, at_results: bool = False
    ) -> StepCheck:
        try:
            old = self._trials_of(before)
        except InputError as error:
            return _unfit(error)
        edit, new = Edit(before, after, changes, self._has_sink), old.after(after, changes)
        self._graph, self._trials = (
            after,
            None if _changes_inputs(changes) or _adds_broken_guard(old, before, after) else new,
        )
        if not (border := edit.results() if at_results else edit.border()):
            return StepCheck("not checked", reason="the step changes no value that is read")
        outcomes: list[Outcome] = []
        unreached = _subgraphs_in(edit)
        for was, now in _in_turn(old, new, outcomes, changes):
            outcome = Comparison(edit, was, now, tolerance).outcome(border)
            if isinstance(outcome, Differed):
                return replace(verdict([outcome]), trial=old.all.index(was))
            if isinstance(outcome, Agreed):
                unreached -= {scope for scope in unreached if _runs(now, scope)}
            outcomes.append(outcome)
        if unreached and any(isinstance(each, Agreed) for each in outcomes):
            outcomes = [
                NoEvidence(
                    f"no input that was tried runs the subgraph {min(unreached)}; give inputs of your own"
                )
            ]
        return verdict(outcomes)

    def _trials_of(self, graph: Graph) -> Trials:
        if self._trials is None or self._graph is not graph:
            self._graph, self._trials = graph, None
            self._has_sink = any(node.op in SINKS for node in graph.nodes_in())
            self._trials = Trials.of(graph, self._inputs, self._store)
        return self._trials

    def _advance(self, before: Graph, after: Graph, changes: Changes) -> None:
        if self._trials and self._graph is before and not _changes_inputs(changes):
            is_outdated = _adds_broken_guard(self._trials, before, after)
            self._graph, self._trials = after, None if is_outdated else self._trials.after(after, changes)


def _in_turn(
    old: Trials, new: Trials, outcomes: list[Outcome], changes: Changes
) -> Iterator[tuple[Trial, Trial]]:
    """Further trials follow if the outcomes so far, or the ops involved, leave room for doubt."""
    yield from zip(old.usual, new.usual, strict=True)
    is_settled = any(isinstance(each, Agreed) for each in outcomes)
    if (
        not is_settled
        or any(isinstance(each, Agreed) and each.died_out for each in outcomes)
        or limits_range(changes)
    ):
        yield from zip(old.further, new.further, strict=True)
    yield from zip(old.unlike_weights, new.unlike_weights, strict=True)


def _adds_broken_guard(trials: Trials, before: Graph, after: Graph) -> bool:
    """Other sizes may meet it."""
    if before.header.guards is after.header.guards:
        return False
    broken = (guard for each in trials.all for guard in broken_guards(after, each.evaluation.feed.sizes))
    return any(guard not in before.header.guards for guard in broken)


def _changes_inputs(changes: Changes) -> bool:
    def interface(node: Node | None) -> object:
        return (node.op, node.name, node.outputs) if node and is_input(node) else None

    return any(interface(change.before) != interface(change.after) for change in changes.values())


def _subgraphs_in(edit: Edit) -> set[str]:
    """Those that the step edits, and does not add or remove as a whole."""
    scopes = {change.node.scope for change in edit.changes.values()} - {ROOT}
    return {each for each in scopes if edit.before.callers(each) and edit.after.callers(each)}


def _runs(trial: Trial, scope: str) -> bool:
    sinks = (node for node in trial.evaluation.graph.nodes_in(scope) if node.op in SINKS)
    try:
        return any(trial.evaluation.runs_of(sink) for sink in sinks)
    except NoValue:
        return False


def _unfit(error: InputError) -> StepCheck:
    return StepCheck("not checked", reason=f"the given inputs do not fit the graph at this step ({error})")
