"""What all positions that share a scene have in common: which boxes there are, and how large."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

from passes import Node
from passes.analysis import scoped_name
from workbench.drawing.box_sizes import BoxSize, box_sizes
from workbench.drawing.inference import MEASURED_NODES, inferred_in, letters_of
from workbench.drawing.inner_nodes import InnerNodes, inner_nodes
from workbench.drawing.labels import Labeller
from workbench.drawing.name_scopes import CollapsedScopes, collapse_scopes, scopes_of
from workbench.drawing.replacements import replacements, shared_places
from workbench.drawing.runs import Run, collapse_runs, one_sided_runs
from workbench.drawing.scene import transient_in, versions_of
from workbench.drawing.view_options import ViewOptions
from workbench.runtime.jobs import report
from workbench.state.address import RESULT, Position
from workbench.state.kernel_pair import kernel_axes, kernel_versions
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.state.timeline import SMALL_GRAPH


@dataclass(frozen=True)
class Plan:
    key: Hashable
    versions: list[Node]
    collapsed: CollapsedScopes
    inner: InnerNodes
    labeller: Labeller
    sizes: Mapping[int, BoxSize]
    places: Mapping[int, int]
    """The boxes that stand where another stood."""


def plan_of(state: PageState, options: ViewOptions) -> Plan:
    state = _last_changed(state)
    runs = _runs(state, options)
    opened = _unfolded(state, options, runs)
    key = ("plan", _scene_key(state), replace(options, is_near=False), bool(runs), opened)
    return state.timeline.cache.get(
        key, lambda: _plan(key, state, options, runs, opened), lambda plan: 10 + len(plan.sizes) // 4
    )


def _last_changed(state: PageState) -> PageState:
    """A pass that leaves the graph as it is stays in the scene before it, so that nothing moves."""
    timeline, index = state.timeline, state.position.stage
    while index > len(timeline.source.recorded) and not state.pair.holder:
        if (stage := timeline.stage(index)) is None or stage.steps or stage.before is not stage.after:
            break
        index -= 1
    if index == state.position.stage:
        return state
    return replace(state, position=Position(index), address=state.address.changed(scope=state.scope))


def _scene_key(state: PageState) -> Hashable:
    """Identifies the part of the run that shares a scene: a pass, or on a small graph the whole run."""
    if holder := state.pair.holder:
        return state.timeline.key(state.position.stage), "kernel", holder.id
    index = RESULT if _shares_whole_run(state) else state.position.stage
    return state.timeline.key(index), index, state.scope


def _shares_whole_run(state: PageState) -> bool:
    timeline = state.timeline

    def fits() -> bool:
        steps = (step for stage in timeline.stages() for step in stage.steps)
        added = sum(change.before is None for step in steps for change in step.changes.values())
        return len(timeline.input) + added <= SMALL_GRAPH

    key = ("fits one scene", timeline.key(RESULT))
    return timeline.is_small and timeline.cache.get(key, fits, lambda _: 1)


def _stages(state: PageState) -> list[TimelineStage]:
    if state.pair.holder:
        return []
    return state.timeline.stages() if _shares_whole_run(state) else [*filter(None, [state.pair.stage])]


def _versions(state: PageState, stages: list[TimelineStage]) -> list[Node]:
    """The result of a long run is drawn from its two ends alone: what came and went would leave gaps."""
    pair = state.pair
    if pair.holder:
        return kernel_versions(pair)
    if stages:
        return versions_of(stages[0].before, stages, state.scope)
    made = (change.after for change in pair.changes.values())
    return [
        *pair.before.nodes_in(state.scope),
        *(node for node in made if node and node.scope == state.scope),
    ]


def _runs(state: PageState, options: ViewOptions) -> list[Run]:
    pair = state.pair
    is_whole = pair.step is None and (pair.stage is None or pair.stage.loaded_graph is not None)
    if (
        not (is_whole and pair.changes and options.is_compact)
        or options.is_folded
        or _shares_whole_run(state)
    ):
        return []
    return state.timeline.cache.get(
        ("runs", _scene_key(state)),
        lambda: one_sided_runs(_versions(state, []), pair.changes),
        lambda runs: 1 + len(runs),
    )


def _unfolded(state: PageState, options: ViewOptions, runs: list[Run]) -> frozenset[str]:
    """The name scopes or runs that were opened, and those that hold the selection."""
    if not (runs or options.is_folded):
        return frozenset()
    opened = state.address.get("unfolded").splitlines()
    if chosen := state.chosen:
        opened += scopes_of(scoped_name(chosen)) if options.is_folded else []
        opened += [run[0].name for run in runs if any(each.id == chosen.id for each in run)]
    return frozenset(opened)


def _forks(versions: list[Node], inner: InnerNodes) -> set[int]:
    """The nodes that several boxes read."""
    edges = {
        (port.node, node.id) for node in versions if node.id not in inner for _, port in node.connected()
    }
    return {source for source, readers in Counter(source for source, _ in edges).items() if readers > 1}


def _plan(
    key: Hashable, state: PageState, options: ViewOptions, runs: list[Run], opened: frozenset[str]
) -> Plan:
    report("Laying out the graph")
    pair, stages = state.pair, [] if runs else _stages(state)
    versions, collapsed = _versions(state, stages), CollapsedScopes()
    if options.is_folded:
        if pair.stage and (loaded := pair.stage.loaded_graph) is not None:
            # A diff does not count a node as changed whose source was fused into another.
            versions += loaded.nodes_in(state.scope)
        collapsed = collapse_scopes(versions, transient_in(stages) if stages else pair.changes, opened)
    elif runs:
        collapsed = collapse_runs(versions, runs, opened)
    versions = collapsed.nodes(versions) if collapsed.boxes else versions
    inner = inner_nodes(versions) if options.is_compact else InnerNodes()
    labeller = Labeller(
        options, inner.reader_of, letters_of(state), _forks(versions, inner), kernel_axes(pair)
    )
    ends = [stages[0].before, *(each.after for each in stages)] if stages else [pair.before, pair.after]
    shapes = [inferred_in(state, each).outputs for each in ends] if len(ends[0]) <= MEASURED_NODES else []
    sizes = box_sizes(
        versions, inner, labeller, shapes, options.is_compact, "added" if stages or pair.changes else ""
    )
    places: dict[int, int] = {}
    if options.is_compact and not options.is_merged and stages:
        places = shared_places([step for stage in stages for step in stage.steps], sizes)
    elif options.is_compact and not options.is_merged and not pair.holder:
        places = replacements(collapsed.view(pair.before, pair.after, pair.changes, state.scope)[2], sizes)
    return Plan(key, versions, collapsed, inner, labeller, sizes, places)
