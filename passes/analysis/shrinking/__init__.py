"""Cutting a graph down to a small one on which a pipeline still goes wrong in the same way."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from passes._support.errors import Error
from passes._support.slow_imports import nx
from passes.analysis.checks.invariants.interface import OUTPUT_OPS
from passes.analysis.shrinking import pytest_case, symptoms
from passes.analysis.shrinking.cutting import Manner, hoisted, is_scaffolding, without
from passes.analysis.shrinking.symptoms import Symptom
from passes.engine import Pipeline, Registry, parse_pipeline, run_pipeline
from passes.engine.running import refuse_bad_options
from passes.ir import ROOT, Constant, Graph, Node
from passes.ir.order import to_networkx
from passes.plugins import registry

_NEIGHBOURHOODS = (2, 4, 8)
_LARGEST_SMALL_CONSTANT = 64


@dataclass(frozen=True, slots=True)
class Shrunk:
    graph: Graph
    problem: str
    """What goes wrong on it, in a sentence."""
    test: str
    """A pytest file that holds the graph, and fails until the fault is mended."""
    attempts: int
    """How many smaller graphs were tried."""


def shrink(
    graph: Graph,
    pipeline: str | Pipeline,
    *,
    known: Registry | None = None,
    progress: Callable[[int], None] | None = None,
) -> Shrunk:
    """A small graph that keeps the run's first check error, or else its failure or crash.

    Before each attempt `progress` is told how many nodes the smallest graph so far has. It may raise
    `Cancelled`. Raises `Error` if nothing goes wrong.
    """
    if isinstance(pipeline, str):
        pipeline = parse_pipeline(pipeline, graph.level, known or registry())
    run = run_pipeline(graph, pipeline)
    refuse_bad_options(run)
    if (symptom := next(chain(symptoms.of_passes(run), symptoms.of_input(graph)), None)) is None:
        raise Error("There is nothing to shrink: no pass fails, and the checks find no error.")
    search = _Search(graph, pipeline, symptom, progress)
    search.close_in()
    search.drop_chunks()
    found = search.symptom
    test = pytest_case.write(search.graph, pipeline, found.pass_name, found.message)
    return Shrunk(search.graph, found.message, test, search.attempts)


class _Search:
    """Holds the smallest graph so far that shows the symptom."""

    def __init__(
        self, graph: Graph, pipeline: Pipeline, symptom: Symptom, progress: Callable[[int], None] | None
    ) -> None:
        self.graph = graph
        self.symptom = symptom
        self.attempts = 0
        self._progress = progress
        self._input_faults = set(symptoms.of_input(graph))
        groups = enumerate(pipeline.groups, 1)
        needed = [number for number, group in groups if any(each.name == symptom.pass_name for each in group)]
        self._pipeline = Pipeline(pipeline.groups[: max(needed, default=len(pipeline.groups))])

    def close_in(self) -> None:
        """Big leaps that often work: to the subgraph at fault, and to the nodes around the fault."""
        for scope in {node.scope for node in self._suspects()} - {ROOT}:
            self._accept(hoisted(self.graph, scope))
        if self.graph.level == "operator":
            # An input that stands in for a node needs that node's shape.
            inferred = run_pipeline(self.graph, parse_pipeline("infer-shape", "operator", registry()))
            if inferred.steps:
                self._accept(inferred.graph)
        suspects = [node.id for node in self._suspects() if node.scope == ROOT]
        layers = nx.bfs_layers(to_networkx(self.graph).to_undirected(), suspects)
        rings = list(islice(layers, max(_NEIGHBOURHOODS)))
        for radius in _NEIGHBOURHOODS:
            near = set(chain.from_iterable(rings[:radius]))
            if self._drop([node for node in self._droppable() if node.id not in near]):
                return

    def drop_chunks(self) -> None:
        """Delta debugging: drop halves, then quarters, and so on, until no single node can go."""
        size = len(self.graph)
        while True:
            size = max(size // 2, 1)
            dropped = [self._drop(chunk) for chunk in self._chunks(size)]
            if size == 1 and not any(dropped):
                return

    def _suspects(self) -> list[Node]:
        return [node for key in self.symptom.nodes if (node := self.graph.get(key))]

    def _droppable(self) -> list[Node]:
        return [node for node in self.graph.nodes_in() if node.op not in OUTPUT_OPS]

    def _chunks(self, size: int) -> Iterator[list[Node]]:
        nodes = self._droppable()
        for end in range(len(nodes), 0, -size):
            yield [node for node in nodes[max(end - size, 0) : end] if node in self.graph]

    def _drop(self, nodes: list[Node]) -> bool:
        dropped, bulk = {node.id for node in nodes}, _bulk(self.graph)
        # Reusing searches the whole graph for each edge, so it is kept for the last, small cuts.
        manners = (each for each in Manner if each is not Manner.REUSE or len(dropped) == 1)
        candidates = (without(self.graph, dropped, manner) for manner in manners if dropped)
        return any(_bulk(each) < bulk and self._accept(each) for each in candidates)

    def _accept(self, candidate: Graph) -> bool:
        """A graph that the cut itself has broken proves nothing about a pass."""
        if self._progress:
            self._progress(len(self.graph))
        self.attempts += 1
        shown: Iterable[Symptom] = list(symptoms.of_input(candidate))
        if not self._input_faults.issuperset(shown):
            return False
        if self.symptom.kind != "bad input":
            shown = symptoms.of_passes(run_pipeline(candidate, self._pipeline), self.symptom)
        if (again := next((each for each in shown if each == self.symptom), None)) is None:
            return False
        self.graph, self.symptom = candidate, again
        return True


def _bulk(graph: Graph) -> tuple[int, int]:
    """Falls with every cut that is accepted, so the search ends."""
    return len(graph), sum(not is_scaffolding(node) and not _is_small_constant(node) for node in graph.nodes)


def _is_small_constant(node: Node) -> bool:
    """It is kept in preference to an input. A weight is not, as it would fill the test's text."""
    value = node.attrs.get("value")
    return node.op == "Scalar" or (isinstance(value, Constant) and value.size <= _LARGEST_SMALL_CONSTANT)
