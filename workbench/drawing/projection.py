"""How a pair of graphs is drawn: whole, with its name scopes collapsed, or only around one node."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial

from passes import Graph, Node, NodeChange
from workbench.drawing.layout import Point, lay_out
from workbench.drawing.name_scopes import CollapsedScopes, collapse_scopes, scopes_of
from workbench.drawing.scene import Scene, transient_in, union_of, versions_of
from workbench.runtime.jobs import report
from workbench.state.address import RESULT
from workbench.state.kernel_pair import kernel_versions
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.state.timeline import SMALL_GRAPH

_NEIGHBOURS = 40
_HOPS = 2
_NOTHING_COLLAPSED = CollapsedScopes()


@dataclass(frozen=True)
class Projection:
    scene: Scene
    before: Graph
    after: Graph
    changes: Mapping[int, NodeChange]
    collapsed: CollapsedScopes = _NOTHING_COLLAPSED


def projection_of(state: PageState) -> Projection:
    pair, mode = state.pair, state.address.get("lens")
    if mode == "fold" and not pair.holder:
        return _collapsed(state)
    near = state.of_interest if mode == "near" else None
    return Projection(
        _scene(state, _neighbourhood(state, near)) if near else scene_of(state),
        pair.before,
        pair.after,
        pair.changes,
    )


def anchor_of(scene: Scene, node: int | None) -> Point:
    """The point to look at: this node, or the scene's first node if the scene lacks this one."""
    anchor = node if node is not None and node in scene else scene.first()
    return (0.0, 0.0) if anchor is None else scene.layout.positions[anchor]


def scene_of(state: PageState) -> Scene:
    """One scene serves a whole pass, or on a small graph the whole run."""
    return state.timeline.cache.get(
        ("scene", scene_key(state)), lambda: _scene(state, _versions(state)), _cost
    )


def scene_key(state: PageState) -> Hashable:
    """Identifies the part of the run that shares a scene with this position."""
    if holder := state.pair.holder:
        return state.timeline.key(state.position.stage), "kernel", holder.id
    index = _shared_stage(state)
    return state.timeline.key(index), index, state.scope


def _shared_stage(state: PageState) -> int:
    timeline = state.timeline
    if not timeline.is_small:
        return state.position.stage
    changes = (
        change for stage in timeline.stages() for step in stage.steps for change in step.changes.values()
    )
    fits = len(timeline.input) + sum(change.before is None for change in changes) <= SMALL_GRAPH
    return RESULT if fits else state.position.stage


def _shared_stages(state: PageState) -> list[TimelineStage]:
    if _shared_stage(state) == RESULT:
        return state.timeline.stages()
    return [state.pair.stage] if state.pair.stage else []


def _versions(state: PageState) -> list[Node]:
    if state.pair.holder:
        return kernel_versions(state.pair)
    stages = _shared_stages(state)
    return versions_of(stages[0].before if stages else state.timeline.input, stages, state.scope)


def _scene(state: PageState, versions: list[Node]) -> Scene:
    checkpoint = partial(report, "Laying out the graph")
    checkpoint()
    union = union_of(versions)
    # Passes that change no edge have the same union, and so share the layout.
    return state.timeline.cache.get(
        union, lambda: Scene(union, lay_out(dict(union.widths), union.edges, checkpoint=checkpoint)), _cost
    )


def _cost(scene: Scene) -> int:
    return 10 + len(scene) // 2


def _neighbourhood(state: PageState, centre: Node) -> list[Node]:
    graphs = (state.pair.before, state.pair.after)
    near = {centre.id: None}
    for _ in range(_HOPS):
        for node in list(near):
            for graph in graphs:
                around = graph.predecessors(node) + graph.successors(node) if node in graph else []
                near.update(dict.fromkeys(each.id for each in around[: max(_NEIGHBOURS - len(near), 0)]))
    return [found for node in sorted(near) for graph in graphs if (found := graph.get(node))]


def _opened(state: PageState) -> frozenset[str]:
    around_selection = scopes_of(state.selected.name) if state.selected else []
    return frozenset((*state.address.get("unfolded").splitlines(), *around_selection))


def _collapsed(state: PageState) -> Projection:
    opened, pair = _opened(state), state.pair

    def build() -> tuple[CollapsedScopes, Scene]:
        versions = _versions(state)
        if pair.stage and (loaded := pair.stage.loaded_graph) is not None:
            # A diff does not count a node as changed whose source was fused into another.
            versions += loaded.nodes_in(state.scope)
        collapsed = collapse_scopes(versions, transient_in(_shared_stages(state)), opened)
        return collapsed, _scene(state, collapsed.nodes(versions))

    key = ("collapsed", scene_key(state), opened)
    collapsed, scene = state.timeline.cache.get(key, build, lambda built: 10 + len(built[0].box_of) // 4)
    before, after = (collapsed.graph(graph, state.scope) for graph in (pair.before, pair.after))
    return Projection(scene, before, after, collapsed.changes(pair.changes, before, after), collapsed)
