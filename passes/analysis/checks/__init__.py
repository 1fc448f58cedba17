"""Which rewrite broke the graph: each step is held to the invariants, and run before and after."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from passes._support.cancelling import checkpoint
from passes.analysis.checks import invariants, values
from passes.engine import Finding, Registry, Run, Step, StepCheck
from passes.ir import Graph
from passes.ir.bulk import bulk_work
from passes.plugins import registry


@bulk_work
def check_input(graph: Graph) -> list[Finding]:
    """What is wrong with a graph before any pass has touched it."""
    return [breach.finding for breach in invariants.of_graph(graph)]


def check_step(step: Step, *, known: Registry | None = None, compare_values: bool = True) -> StepCheck:
    """The verdict on one step, at a cost that follows the size of its change.

    It depends on nothing but the step, so steps can be checked in any order and on any thread.
    `known` must hold the step's pass if that is a plugin which only sets shapes.
    """
    only_shapes = any(
        each.only_shapes and each.name == step.pass_name for each in (known or registry()).passes
    )
    try:
        return _verdict(step, only_shapes, compare_values)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # A plugin can put anything into a node, such as text where a shape belongs.
        reason = f"the step leaves a graph that the checks cannot read ({type(error).__name__}: {error})"
        return StepCheck(
            "not checked", reason=reason, findings=(Finding("warning", None, f"Not checked: {reason}."),)
        )


def _verdict(step: Step, only_shapes: bool, compare_values: bool) -> StepCheck:
    checkpoint()
    before, after = step.before, step.after
    breaches = invariants.of_change(before, after, step.changes, only_shapes)
    if only_shapes:
        verdict = StepCheck("not checked", reason="the pass only sets or infers shapes")
    elif not compare_values:
        verdict = StepCheck("not checked", reason="only the invariants were asked for")
    elif any(breach.rule in invariants.BAR_EVALUATION for breach in breaches):
        verdict = StepCheck("not checked", reason="the step leaves a graph that cannot be run")
    else:
        verdict = values.compare(before, after, step.changes)
    return replace(verdict, findings=(*(breach.finding for breach in breaches), *verdict.findings))


def in_turn(steps: Iterable[Step]) -> Iterator[Step]:
    """Holds on to each step's graphs, so that the next are replayed from those and not from afar."""
    for step in steps:
        _held = step.before, step.after
        yield step


def passes_of(run: Run) -> Registry:
    return Registry(tuple(type(each) for group in run.pipeline.groups for each in group))


def check_run(run: Run, *, compare_values: bool = True) -> Run:
    """The run with the findings on its input, and a verdict on each step."""
    known = passes_of(run)
    checks = {
        step: check_step(step, known=known, compare_values=compare_values) for step in in_turn(run.steps)
    }
    return replace(run, input_findings=tuple(check_input(run.input)), checks=checks)
