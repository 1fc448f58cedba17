"""Two pipelines on one graph: ``pipelines`` holds the graph's address, ``left`` and ``right`` their text.

The source starts from the left result, and its one recorded stage is the difference to the right result.
"""

from collections.abc import Iterator
from dataclasses import replace

from passes import Graph, Pipeline, Run, analysis
from passes.analysis import Parting
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.state.address import RESULT, Address
from workbench.state.recorded import compare, counts_bookkeeping
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage
from workbench.state.timeline import Timeline

SIDES = ("left", "right")
_LEFT, _RIGHT = "Left result", "Right result"


def comparing(address: Address, left: Pipeline, right: Pipeline) -> Address:
    """On the graph that this address starts from."""
    graph = left_side(address).as_reference.changed(p=None, at=None, aside=None)
    return Address().changed(pipelines=graph.nested, left=left, right=right)


def sides(address: Address) -> list[Address]:
    """The address of each pipeline by itself; none if no pipelines are compared."""
    if "pipelines" not in address.query:
        return []
    graph = Address.parse(address.get("pipelines"))
    return [graph.changed(p=address.get(side), at="input") for side in SIDES]


def left_side(address: Address) -> Address:
    """Or the address itself, if no pipelines are compared."""
    return next(iter(sides(address)), address)


def find(address: Address, lookup: Lookup) -> Source:
    left, right = (lookup.resolve(each).timeline for each in sides(address))
    bookkeeping = counts_bookkeeping(address)

    def compute(graph: Graph) -> TimelineStage:
        parting(left, right)  # here, where it shows progress and can be cancelled
        report("Comparing the results")
        return compare(_RIGHT, graph, right.result, bookkeeping=bookkeeping)

    return Source(
        ("left result", left.key(RESULT)),
        left.source.title,
        lambda: left.result,
        description="What the left pipeline makes of the graph.",
        opens_at=_RIGHT,
        recorded=(LazyStage((right.key(RESULT), bookkeeping), _RIGHT, compute),),
        input_label=_LEFT,
    )


def parting(left: Timeline, right: Timeline) -> Parting | None:
    """None if the two take the same steps."""
    key = ("parting", left.key(RESULT), right.key(RESULT))
    cost = 10 + len(left.input)
    return left.cache.get(key, lambda: analysis.where_runs_part(run_of(left), run_of(right)), lambda _: cost)


def run_of(timeline: Timeline) -> Run:
    """With the recorded stages, so that its stages are numbered as the timeline's are."""
    return Run(timeline.input, timeline.pipeline, tuple(timeline.stages()))


def suggestions(pipeline: Pipeline, current: int) -> Iterator[tuple[str, Pipeline, Pipeline]]:
    """The usual comparisons, each with its title. `current` is the index of the group on show, if any is."""
    groups = pipeline.groups
    if any(each.faults for group in groups for each in group):
        yield "Faithful against corrected", _corrected(pipeline, False), _corrected(pipeline, True)
    for member, each in enumerate(groups[current] if 0 <= current < len(groups) else ()):
        flipped = list(groups[current])
        flipped[member] = replace(each, enabled=not each.enabled)
        other = Pipeline((*groups[:current], tuple(flipped), *groups[current + 1 :]))
        yield f"With {each.name} switched {'off' if each.enabled else 'on'}", pipeline, other


def _corrected(pipeline: Pipeline, corrected: bool) -> Pipeline:
    return Pipeline(
        tuple(
            tuple(replace(each, corrected=corrected) if each.faults else each for each in group)
            for group in pipeline.groups
        )
    )
