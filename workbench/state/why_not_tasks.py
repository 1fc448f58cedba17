"""Why passes do not fire, as errands for the background."""

from collections.abc import Sequence
from dataclasses import dataclass

from passes import Graph, Node, Pass, Pipeline, analysis
from passes.analysis import Advice, Verdict
from workbench.state.address import INPUT, RESULT
from workbench.runtime.background import Errand
from workbench.state.page_state import View

_VERDICTS, _ADVICE = 0, 1


@dataclass(frozen=True)
class Gap:
    """A place between two passes, where another could go."""

    graph: Graph
    """What a pass in this place would be given."""
    group: int | None
    """Its index in the pipeline. None among recorded stages, where no pass can go."""


def _gap(view: View, graph: Graph, slot: int) -> Gap:
    group = slot - len(view.timeline.source.recorded)
    return Gap(graph, group if group >= 0 else None)


def gap_before(view: View) -> Gap:
    """Before the current pass, of which there must be one."""
    assert view.moment.stage is not None
    return _gap(view, view.moment.stage.before, view.position.stage)


def gap_after(view: View) -> Gap:
    """After the current pass. If that fails, the run never gets there, so it is the gap before."""
    timeline, stage = view.timeline, view.moment.stage
    if view.position.stage == INPUT:
        return _gap(view, timeline.input, 0)
    if view.position.stage == RESULT or stage is None:
        return _gap(view, timeline.result, len(timeline.slots))
    return gap_before(view) if stage.failure else _gap(view, stage.after, view.position.stage + 1)


def verdicts_errand(view: View, graph: Graph, node: Node) -> Errand[list[Verdict]]:
    return Errand(
        ("verdicts", graph, node.id, view.registry),
        lambda: analysis.passes_at(graph, node, known=view.registry),
        _VERDICTS,
        _weight(graph),
    )


def advice_errand(view: View, graph: Graph, wanted: Sequence[Pass]) -> Errand[Advice]:
    return Errand(
        ("advice", graph, str(Pipeline((tuple(wanted),))), view.registry),
        lambda: analysis.what_would_help(graph, wanted, known=view.registry),
        _ADVICE,
        _weight(graph),
    )


def _weight(graph: Graph) -> int:
    """The key keeps the graph alive, though that shares most of its nodes with others."""
    return 10 + len(graph) // 10
