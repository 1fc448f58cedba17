"""Whether running one other pass first would make a pass fire. The answer comes from trying."""

from collections.abc import Iterable
from dataclasses import dataclass

from passes.analysis.why_here import option_free, sites
from passes.engine import NodePass, Pass, Progress, Registry, run_stage
from passes.engine.running import run_at
from passes.ir import Graph, Node, NodeId
from passes.plugins import registry

EFFORT = 50_000


@dataclass(frozen=True, slots=True)
class Advice:
    """What was learnt by running other passes first."""

    enablers: dict[tuple[str, NodeId], list[str]]
    """For a pass's name and a node at which it does not fire: each pass after which it does."""
    untried: tuple[str, ...]
    """The passes for which the effort did not suffice."""

    def first(self, pass_name: str, node: Node | None = None) -> list[str]:
        """The passes, any one of which makes this one fire at the node; without a node, anywhere new."""
        if node is not None:
            return self.enablers.get((pass_name, node.id), [])
        found = (firsts for (name, _), firsts in self.enablers.items() if name == pass_name)
        return list(dict.fromkeys(first for firsts in found for first in firsts))


def what_would_help(
    graph: Graph,
    wanted: Iterable[Pass],
    *,
    known: Registry | None = None,
    effort: int = EFFORT,
    progress: Progress | None = None,
) -> Advice:
    """Run each pass that needs no option, then each of `wanted`, and note where those newly fire.

    `wanted` is a group of a pipeline, or the `configured` passes of verdicts. `effort` bounds the work:
    each run over the graph uses up as much as the graph has nodes.
    """
    wanted = [each for each in wanted if each.enabled]
    candidates = [
        each
        for each in option_free(known or registry(), graph.level)
        if any(other.name != each.name for other in wanted)
    ]
    trials = _Trials(graph, effort, progress)
    for position, first in enumerate(candidates):
        try:
            trials.attempt(first, wanted)
        except _EffortSpent:
            return Advice(trials.enablers, tuple(each.name for each in candidates[position:]))
    return Advice(trials.enablers, ())


class _EffortSpent(Exception):
    pass


class _Trials:
    def __init__(self, graph: Graph, effort: int, progress: Progress | None) -> None:
        self.enablers: dict[tuple[str, NodeId], list[str]] = {}
        self._graph = graph
        self._effort = effort
        self._progress = progress
        self._fires_anyway: dict[int, set[NodeId]] = {}

    def attempt(self, first: Pass, wanted: list[Pass]) -> None:
        self._spend(len(self._graph))
        prepared = run_stage(self._graph, (first,), self._progress)
        if prepared.failure or not prepared.steps:
            return
        for index, each in enumerate(wanted):
            if each.name == first.name or not (fired := self._fires(each, prepared.after)):
                continue
            if index not in self._fires_anyway:
                self._fires_anyway[index] = self._fires(each, self._graph)
            for node_id in fired - self._fires_anyway[index]:
                self.enablers.setdefault((each.name, node_id), []).append(first.name)

    def _fires(self, configured: Pass, graph: Graph) -> set[NodeId]:
        if isinstance(configured, NodePass) and configured.at is not None:
            stages = [run_at(graph, configured, node) for node in graph.named(configured.at)]
        else:
            self._spend(len(graph))
            stages = [run_stage(graph, (configured,), self._progress)]
        steps = (step for stage in stages if not stage.failure for step in stage.steps)
        return {site.id for step in steps for site in sites(step)}

    def _spend(self, nodes: int) -> None:
        if nodes > self._effort:
            raise _EffortSpent
        self._effort -= nodes
