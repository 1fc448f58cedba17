"""The way in which a run goes wrong, stated so that it can be recognised on a smaller graph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from passes.analysis.checks import check_input, check_step, in_turn, passes_of
from passes.engine import Failure, Finding, Run
from passes.ir import Graph, NodeId


@dataclass(frozen=True, slots=True)
class Symptom:
    kind: Literal["bad input", "check error", "failure", "crash"]
    pass_name: str
    gist: str
    """The wording, less the names and numbers that change as the graph shrinks."""
    message: str = field(compare=False)
    nodes: tuple[NodeId, ...] = field(compare=False)
    """Where it shows."""


def of_passes(run: Run, only: Symptom | None = None) -> Iterator[Symptom]:
    """In the order of the run. With `only`, steps that cannot show that symptom are not checked."""
    known = passes_of(run)
    for step in in_turn(run.steps):
        if only is None or (only.kind, only.pass_name) == ("check error", step.pass_name):
            check = check_step(step, known=known)
            for finding in _errors(check.findings):
                is_value = check.status == "differs" and finding is check.findings[-1]
                gist = "values differ" if is_value else _gist(finding.message, step.before, step.after)
                message = f"{step.pass_name}, {step.title}: {finding}"
                yield Symptom("check error", step.pass_name, gist, message, tuple(step.changes))
    if run.error:
        yield _of_failure(run.error, run.graph)


def of_input(graph: Graph) -> Iterator[Symptom]:
    for finding in _errors(tuple(check_input(graph))):
        nodes = () if finding.node_id is None else (finding.node_id,)
        yield Symptom("bad input", "", _gist(finding.message, graph), f"the input: {finding}", nodes)


def _errors(findings: tuple[Finding, ...]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def _of_failure(failure: Failure, graph: Graph) -> Symptom:
    nodes = () if failure.node_id is None else (failure.node_id,)
    if not failure.traceback:
        return Symptom("failure", failure.pass_name, _gist(failure.cause, graph), str(failure), nodes)
    frames = [line for line in failure.traceback.splitlines() if line.startswith('  File "')]
    gist = f"{failure.cause.partition(':')[0]} {frames[-1:]}"
    return Symptom("crash", failure.pass_name, gist, str(failure), nodes)


def _gist(message: str, *graphs: Graph) -> str:
    words = (word.strip(".,:;()'\"") for word in message.split())
    plain = (word for word in words if word.isalpha() and not any(graph.named(word) for graph in graphs))
    return " ".join(word.removesuffix("s") for word in plain)
