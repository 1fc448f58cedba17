"""Why passes do not fire, as tasks for the background."""

from collections.abc import Sequence
from dataclasses import dataclass

from passes import Graph, Node, Pass, Pipeline, analysis
from passes.analysis import Advice, Verdict
from workbench.runtime.background import Task
from workbench.state.address import INPUT, RESULT
from workbench.state.page_state import PageState

_VERDICTS, _ADVICE = 0, 1


@dataclass(frozen=True)
class InsertionPoint:
    """A place between two passes, where another could go."""

    graph: Graph
    """What a pass in this place would be given."""
    group: int | None
    """Its index in the pipeline. None among recorded stages, where no pass can go."""


def _insertion_point(state: PageState, graph: Graph, index: int) -> InsertionPoint:
    group = index - len(state.timeline.source.recorded)
    return InsertionPoint(graph, group if group >= 0 else None)


def insertion_before(state: PageState) -> InsertionPoint:
    """The point before the current pass. The position must be in a pass."""
    assert state.pair.stage is not None
    return _insertion_point(state, state.pair.stage.before, state.position.stage)


def insertion_after(state: PageState) -> InsertionPoint:
    """The point after the current pass. If that pass fails, the run ends, so it is the point before."""
    timeline, stage = state.timeline, state.pair.stage
    if state.position.stage == INPUT:
        return _insertion_point(state, timeline.input, 0)
    if state.position.stage == RESULT or stage is None:
        return _insertion_point(state, timeline.result, len(timeline.lazy_stages))
    return (
        insertion_before(state)
        if stage.failure
        else _insertion_point(state, stage.after, state.position.stage + 1)
    )


def verdicts_task(state: PageState, graph: Graph, node: Node) -> Task[list[Verdict]]:
    return Task(
        ("verdicts", graph, node.id, state.registry),
        lambda: analysis.passes_at(graph, node, known=state.registry),
        _VERDICTS,
        _cost(graph),
    )


def advice_task(state: PageState, graph: Graph, wanted: Sequence[Pass]) -> Task[Advice]:
    return Task(
        ("advice", graph, str(Pipeline((tuple(wanted),))), state.registry),
        lambda: analysis.what_would_help(graph, wanted, known=state.registry),
        _ADVICE,
        _cost(graph),
    )


def _cost(graph: Graph) -> int:
    """The key keeps the graph alive, though that shares most of its nodes with others."""
    return 10 + len(graph) // 10
