"""A run, as JSON and as lines for people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, get_args

from passes.cli.console import left_out
from passes.cli.describe import SIGNS, axis_table_text, change_text
from passes.cli.why import explanation_lines
from passes.engine import Failure, Finding, Run, Severity, Stage, Step
from passes.errors import count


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
        "steps": [_step(step) for step in run.steps],
        "findings": [_finding(finding) for finding in run.findings],
        "error": _failure(run.error, run.stages[-1]) if run.error else None,
    }


def _step(step: Step) -> dict[str, Any]:
    changes = step.changes.values()
    return {
        "pass": step.pass_name,
        "node": step.subject.name if step.subject else None,
        "title": step.title,
        "reason": step.reason,
        "phases": [phase.title for phase in step.phases],
        **{mark: [change.node.name for change in changes if change.mark == mark] for mark in SIGNS},
        "findings": [_finding(finding) for finding in step.findings],
    }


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
    first_number = 1
    for stage, group, explanation in zip_longest(run.stages, run.pipeline.groups, explanations):
        if stage is None:
            yield f"{', '.join(each.name for each in group)}: not reached"
        elif not any(each.enabled for each in group):
            yield f"{stage.name}: switched off"
        else:
            yield from _stage_lines(stage, first_number, limits)
            yield from explanation_lines(explanation, stage, limits.items) if explanation else ()
            first_number += len(stage.steps)
    yield from ("", _summary(run))


def _stage_lines(stage: Stage, first_number: int, limits: _Limits) -> Iterator[str]:
    steps = count(len(stage.steps), "step")
    if stage.failure:
        yield f"{stage.name}: failed{f'; {steps} undone' if stage.steps else ''}"
    else:
        yield f"{stage.name}: {steps if stage.steps else 'no change'}"
    shown = stage.steps[: limits.items]
    for number, step in enumerate(shown, first_number):
        yield from _step_lines(step, number, limits)
    yield from left_out(stage.steps, limits.items, "  ")
    others = [*(finding for step in stage.steps[len(shown) :] for finding in step.findings), *stage.notices]
    yield from _finding_lines(others, limits.items, "  ")


def _step_lines(step: Step, number: int, limits: _Limits) -> Iterator[str]:
    indent = " " * 6
    yield f"  {number:>2}. {step.title}"
    if step.reason:
        yield indent + step.reason
    before, after = step.before, step.after
    if before.axes != after.axes:
        yield f"{indent}~ axes: [{axis_table_text(before)}] → [{axis_table_text(after)}]"
    changes = list(step.changes.values())
    yield from (indent + change_text(change, before, after) for change in changes[: limits.changes])
    yield from left_out(changes, limits.changes, indent)
    yield from _finding_lines(step.findings, limits.items, indent)


def _finding_lines(findings: Sequence[Finding], limit: int | None, indent: str) -> list[str]:
    """The gravest first, so that notes never crowd out an error."""
    ranked = sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))
    return [f"{indent}{finding}" for finding in ranked[:limit]] + left_out(ranked, limit, indent)


def _summary(run: Run) -> str:
    severities = Counter(finding.severity for finding in run.findings)
    findings = ", ".join(count(severities[each], each) for each in get_args(Severity) if severities[each])
    nodes = f"{len(run.input):,} → {count(len(run.graph), 'node')}"
    return f"{count(len(run.steps), 'step')}; {nodes}; {findings or 'no findings'}."
