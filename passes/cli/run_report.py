"""A run, as JSON and as lines for people."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any, NamedTuple, get_args

from passes._support.wording import count
from passes.cli.console import left_out
from passes.cli.describe import SIGNS, axis_table_text, change_text
from passes.cli.why import explanation_lines
from passes.engine import Failure, Finding, Run, Severity, Stage, Step, StepCheck


class _Limits(NamedTuple):
    items: int | None
    """Steps, findings or refusals shown for a pass."""
    changes: int | None
    """Nodes shown for a step."""


def document(run: Run) -> dict[str, Any]:
    return {
        "pipeline": str(run.pipeline),
        "nodes_before": len(run.input),
        "nodes_after": len(run.graph),
        "steps": [_step(step, run.checks.get(step)) for step in run.steps],
        "findings": [_finding(finding) for finding in run.findings],
        "input_findings": [_finding(finding) for finding in run.input_findings],
        "first_bad_step": _first_bad_number(run),
        "error": _failure(run.error, run.stages[-1]) if run.error else None,
    }


def _step(step: Step, check: StepCheck | None = None) -> dict[str, Any]:
    changes = step.changes.values()
    return {
        "pass": step.pass_name,
        "node": step.subject.name if step.subject else None,
        "title": step.title,
        "reason": step.reason,
        "phases": [phase.title for phase in step.phases],
        **{mark: [change.node.name for change in changes if change.mark == mark] for mark in SIGNS},
        "findings": [_finding(finding) for finding in _findings_of(step, check)],
        "check": _check(check) if check else None,
    }


def _check(check: StepCheck) -> dict[str, Any]:
    return {
        "status": check.status,
        "sentence": check.sentence,
        "counterexample": asdict(check.counterexample) if check.counterexample else None,
        "findings": [_finding(finding) for finding in check.findings],
    }


def _findings_of(step: Step, check: StepCheck | None) -> tuple[Finding, ...]:
    return (*step.findings, *(check.findings if check else ()))


def _first_bad_number(run: Run) -> int | None:
    """Counted from 1, as the steps are printed."""
    return run.steps.index(step) + 1 if (step := run.first_bad_step) else None


def _finding(finding: Finding) -> dict[str, Any]:
    return {"severity": finding.severity, "node": finding.node, "message": finding.message}


def _failure(failure: Failure, stage: Stage) -> dict[str, Any]:
    return {
        "pass": failure.pass_name,
        "node": failure.node,
        "cause": failure.cause,
        "steps": [_step(step) for step in stage.steps],
    }


def lines(run: Run, explanations: Sequence[dict[str, Any]], everything: bool) -> Iterator[str]:
    limits = _Limits(None, None) if everything else _Limits(items=12, changes=6)
    if run.input_findings:
        yield from ("The input:", *_finding_lines(run.input_findings, limits.items, "  "))
    first_number = 1
    for stage, group, explanation in zip_longest(run.stages, run.pipeline.groups, explanations):
        if stage is None:
            yield f"{', '.join(each.name for each in group)}: not reached"
        elif not any(each.enabled for each in group):
            yield f"{stage.name}: switched off"
        else:
            yield from _stage_lines(stage, first_number, limits, run.checks)
            yield from explanation_lines(explanation, stage, limits.items) if explanation else ()
            first_number += len(stage.steps)
    yield from ("", _summary(run))
    yield from _check_summary(run) if run.checks else ()


def _stage_lines(
    stage: Stage, first_number: int, limits: _Limits, checks: Mapping[Step, StepCheck]
) -> Iterator[str]:
    steps = count(len(stage.steps), "step")
    if stage.failure:
        yield f"{stage.name}: failed{f'; {steps} undone' if stage.steps else ''}"
    else:
        yield f"{stage.name}: {steps if stage.steps else 'no change'}"
    shown = stage.steps[: limits.items]
    for number, step in enumerate(shown, first_number):
        yield from _step_lines(step, number, limits, checks.get(step))
    yield from left_out(stage.steps, limits.items, "  ")
    hidden = stage.steps[len(shown) :]
    others = [*(each for step in hidden for each in _findings_of(step, checks.get(step))), *stage.notices]
    yield from _finding_lines(others, limits.items, "  ")


def _step_lines(step: Step, number: int, limits: _Limits, check: StepCheck | None) -> Iterator[str]:
    indent = " " * 6
    yield f"  {number:>2}. {step.title}"
    if step.reason:
        yield indent + step.reason
    step = step.inner or step
    before, after = step.before, step.after
    if before.axes != after.axes:
        yield f"{indent}~ axes: [{axis_table_text(before)}] → [{axis_table_text(after)}]"
    changes = list(step.changes.values())
    yield from (indent + change_text(change, before, after) for change in changes[: limits.changes])
    yield from left_out(changes, limits.changes, indent)
    if check:
        yield f"{indent}check: {check.sentence}"
    yield from _finding_lines(_findings_of(step, check), limits.items, indent)


def _finding_lines(findings: Sequence[Finding], limit: int | None, indent: str) -> list[str]:
    """The gravest first, so that notes never crowd out an error."""
    ranked = sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))
    return [f"{indent}{finding}" for finding in ranked[:limit]] + left_out(ranked, limit, indent)


def _check_summary(run: Run) -> Iterator[str]:
    statuses = Counter(check.status for check in run.checks.values())
    same, differing, unchecked = statuses["same"], statuses["differs"], statuses["not checked"]
    yield f"Values: same in {count(same, 'step')}, differ in {differing:,}, not checked in {unchecked:,}."
    if step := run.first_bad_step:
        yield f"The first bad step is {_first_bad_number(run)}, of {step.pass_name}: {step.title}."


def _summary(run: Run) -> str:
    severities = Counter(finding.severity for finding in run.findings)
    findings = ", ".join(count(severities[each], each) for each in get_args(Severity) if severities[each])
    nodes = f"{len(run.input):,} → {count(len(run.graph), 'node')}"
    return f"{count(len(run.steps), 'step')}; {nodes}; {findings or 'no findings'}."
