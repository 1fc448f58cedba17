"""Running passes."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field

from passes._support.cancelling import Cancelled, checkpoint
from passes._support.errors import Error, GraphError, PipelineError
from passes._support.wording import printable
from passes.engine.base import NodePass
from passes.engine.nested import run_in_kernels
from passes.engine.outcomes import Failure, Finding, PassFailed, is_engine
from passes.engine.pipeline import Group, Pipeline
from passes.engine.registry import require_level
from passes.engine.rewriter import Progress, Rewriter
from passes.engine.steps import Stage, Step
from passes.engine.verdicts import StepCheck
from passes.engine.walk import Walk, conclude
from passes.ir import Graph, Node
from passes.ir.bulk import bulk_work
from passes.ir.frozen import HOW_TO_EDIT_VALUES


@dataclass(frozen=True, eq=False)
class Run:
    """A pipeline applied to a graph, up to its end or to the first pass that failed."""

    input: Graph
    pipeline: Pipeline
    stages: tuple[Stage, ...]
    input_findings: tuple[Finding, ...] = ()
    """What the checks found wrong before any pass ran."""
    checks: Mapping[Step, StepCheck] = field(default_factory=dict, repr=False)
    """The verdict on each step, if the run was checked."""

    @property
    def graph(self) -> Graph:
        """The last good graph."""
        return self.stages[-1].after if self.stages else self.input

    @property
    def steps(self) -> list[Step]:
        """Every step of the passes that succeeded."""
        return [step for stage in self.stages if not stage.failure for step in stage.steps]

    @property
    def error(self) -> Failure | None:
        return self.stages[-1].failure if self.stages else None

    @property
    def findings(self) -> list[Finding]:
        """Those of the passes, and those of the checks, in the order of the run."""
        findings = list(self.input_findings)
        for stage in self.stages:
            for step in stage.steps:
                findings += (*step.findings, *(self.checks[step].findings if step in self.checks else ()))
            findings += stage.notices
        return findings

    @property
    def check_findings(self) -> list[Finding]:
        """Those of the checks alone."""
        return [*self.input_findings, *(each for check in self.checks.values() for each in check.findings)]

    @property
    def first_bad_step(self) -> Step | None:
        """The first step in which the checks found an error."""
        return next((step for step, check in self.checks.items() if check.has_error), None)


@bulk_work
def run_stage(graph: Graph, group: Group, progress: Progress | None = None) -> Stage:
    """Run one pass, or one group of node passes, to its end. Whatever goes wrong is the stage's `failure`.

    A pass for graphs of the other level is bad input, and raises.
    """
    for each in group:
        require_level(type(each), "kernel" if each.in_kernels else graph.level)
    name = ", ".join(each.name for each in group)
    enabled = [each for each in group if each.enabled]
    edit = Rewriter(graph, progress)
    if graph.level == "operator" and any(each.in_kernels for each in group):
        return run_in_kernels(edit, name, lambda kernel: run_stage(kernel, group))
    try:
        if node_passes := [each for each in enabled if isinstance(each, NodePass)]:
            Walk(node_passes, edit).run()
        elif enabled:
            edit.pass_name = name
            enabled[0].run(edit)
    except (Exception, SystemExit) as error:
        return _finish(name, edit, error)
    return _finish(name, edit)


def run_at(graph: Graph, node_pass: NodePass, node: Node) -> Stage:
    """Offer one node to a pass, once. There is no walk and no tidying up, so the graph's size is no cost."""
    edit = Rewriter(graph)
    edit.pass_name = node_pass.name
    edit.visit(node)
    try:
        if node_pass.looks_at(node):
            conclude(node_pass.rewrite(node, edit), node, edit)
    except (Exception, SystemExit) as error:
        return _finish(node_pass.name, edit, error)
    return _finish(node_pass.name, edit)


def _finish(name: str, edit: Rewriter, error: BaseException | None = None) -> Stage:
    """A cancelled pass gives no stage, even if it caught that and carried on, or raised something else."""
    if isinstance(error, Cancelled):
        raise error
    checkpoint()
    return edit.finish(name, None if error is None else _failure(error, edit))


def _failure(error: BaseException, edit: Rewriter) -> Failure:
    node = (error.node if isinstance(error, PassFailed) else None) or edit.subject
    gave_up = isinstance(error, PassFailed | Error | MemoryError) and not isinstance(error, GraphError)
    return Failure(
        edit.pass_name,
        node.name if node else None,
        _cause(error),
        node.id if node else None,
        traceback="" if gave_up else _traceback(error),
        bad_input=isinstance(error, PipelineError),
    )


def _cause(error: BaseException) -> str:
    if isinstance(error, PassFailed | Error):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    # NumPy's refusal does not say what to do instead.
    advice = f". {HOW_TO_EDIT_VALUES}" if isinstance(error, ValueError) and "read-only" in str(error) else ""
    return f"{type(error).__name__}: {error}{advice}"


def _traceback(error: BaseException) -> str:
    """From the pass's own first frame on: how the engine got there is no news."""
    frames = error.__traceback__
    while frames and frames.tb_next and is_engine(frames.tb_frame):
        frames = frames.tb_next
    # The message may quote a name, whose line breaks must not pass for lines of the traceback.
    messages = {each: printable(each.rstrip("\n")) + "\n" for each in traceback.format_exception_only(error)}
    parts = traceback.format_exception(type(error), error, frames)
    return "".join(messages.get(part, part) for part in parts)


def refuse_bad_options(run: Run) -> None:
    """An option that names what the graph lacks is the caller's fault, and no failure of the pass."""
    if run.error and run.error.bad_input:
        raise PipelineError(f"{run.error.pass_name}: {run.error.cause}")


def run_pipeline(graph: Graph, pipeline: Pipeline) -> Run:
    stages: list[Stage] = []
    for group in pipeline.groups:
        stages.append(run_stage(stages[-1].after if stages else graph, group))
        if stages[-1].failure:
            break
    return Run(graph, pipeline, tuple(stages))
