"""Running kernel passes in every kernel that an operator graph holds."""

from collections.abc import Callable
from dataclasses import replace

from passes.engine.outcomes import Declined, Failure, with_source
from passes.engine.rewriter import Rewriter
from passes.engine.steps import Stage, Step
from passes.ir import Graph, Node


def run_in_kernels(edit: Rewriter, name: str, run: Callable[[Graph], Stage]) -> Stage:
    """Each step inside a kernel becomes a step of the operator graph, which changes the node that holds it.

    An option may name an axis or a node that only some kernels have. It is at fault if none has it.
    """
    inner_steps: list[Step] = []
    unfit: list[Failure] = []
    failure = None
    holders = [node for node in edit.graph.nodes if node.kernel is not None]
    for holder in holders:
        assert holder.kernel is not None
        edit.visit(holder)
        stage = run(holder.kernel)
        if stage.failure and stage.failure.bad_input:
            unfit.append(_in(holder, stage.failure))
            edit.pass_name = stage.failure.pass_name
            edit.decline(holder, Declined(stage.failure.cause.rstrip(".")))
            continue
        inner_steps += [step for step in stage.steps if _repeat(edit, holder, step)]
        _pass_on_remarks(edit, holder, stage)
        if stage.failure:
            failure = _in(holder, stage.failure)
            break
    if not holders:
        edit.report(
            "note", None, f"No node holds a kernel for {name} to run in; lower-to-kernels makes them."
        )
    elif len(unfit) == len(holders):
        failure = unfit[0]
    outer = edit.finish(name, failure)
    steps = (replace(step, inner=inner) for step, inner in zip(outer.steps, inner_steps, strict=True))
    return replace(outer, steps=tuple(steps))


def _repeat(edit: Rewriter, holder: Node, step: Step) -> bool:
    edit.pass_name = step.pass_name
    for phase in step.phases:
        edit.update(holder, kernel=phase.after)
        edit.phase(phase.title, phase.reason)
    edit.update(holder, kernel=step.after)
    for finding in step.findings:
        edit.report(finding.severity, holder, _located(finding.node, finding.message))
    return edit.step(step.title, step.reason, source=step.source)


def _pass_on_remarks(edit: Rewriter, holder: Node, stage: Stage) -> None:
    for finding in stage.notices:
        edit.report(finding.severity, holder, _located(finding.node, finding.message))
    edit.discard()
    if stage.refusals and not stage.steps:
        nearest = stage.refusals[0]
        edit.pass_name = nearest.pass_name
        why = Declined(_located(nearest.node.name, nearest.why.reason), met=nearest.why.met)
        edit.decline(holder, with_source(why, nearest.why.source))


def _in(holder: Node, failure: Failure) -> Failure:
    cause = (
        f"In {holder.name}: {failure.cause}" if failure.bad_input else _located(failure.node, failure.cause)
    )
    return replace(failure, node=holder.name, node_id=holder.id, cause=cause)


def _located(inner_node: str | None, text: str) -> str:
    return f"{inner_node}: {text}" if inner_node else text
