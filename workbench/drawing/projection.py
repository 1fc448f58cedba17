"""How a pair of graphs is drawn: compact or roomy, with name scopes collapsed, or only around one node."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from passes import Graph, Node, NodeChange
from passes.analysis import scoped_name
from workbench.drawing.box_sizes import BoxSize, box_sizes
from workbench.drawing.inference import MEASURED_NODES, inferred_in, letters_of
from workbench.drawing.inner_nodes import InnerNodes, inner_nodes
from workbench.drawing.labels import Labeller
from workbench.drawing.name_scopes import CollapsedScopes, collapse_scopes, scopes_of
from workbench.drawing.node_drawing import NodeDrawing, Side, merged, node_drawings
from workbench.drawing.replacements import replacements, shared_places
from workbench.drawing.scene import GraphUnion, Scene, transient_in, union_of, versions_of
from workbench.drawing.view_options import ViewOptions, panes_of, view_options
from workbench.runtime.jobs import report
from workbench.state.address import RESULT
from workbench.state.kernel_pair import kernel_versions
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.state.timeline import SMALL_GRAPH

_NEIGHBOURS = 40
_HOPS = 2
_MOST_OPENED = 24


@dataclass(frozen=True)
class _Plan:
    """What all positions that share a scene have in common."""

    versions: list[Node]
    collapsed: CollapsedScopes
    inner: InnerNodes
    labeller: Labeller
    sizes: Mapping[int, BoxSize]
    places: Mapping[int, int]
    """The boxes that stand where another stood."""


@dataclass(frozen=True)
class Projection:
    key: Hashable
    """Identifies the scene, and the graphs that share it."""
    before: Side
    after: Side
    collapsed: CollapsedScopes
    panes: str

    @property
    def scene(self) -> Scene:
        return self.after.scene

    @property
    def marks(self) -> Mapping[int, str]:
        return self.after.marks

    def has(self, node: int) -> bool:
        return node in self.after.graph or node in self.before.graph

    def shown_as(self, node: int) -> int | None:
        """The box in which a node is seen: its own, its host's or that of its name scope."""
        node = self.collapsed.shown_as(node)
        box = node if node in self.scene else self.after.inner.path(node)[-1]
        return box if box in self.scene else None

    def drawings(self, nodes: list[int]) -> dict[str, dict[int, NodeDrawing]]:
        """For each pane. A lone or merged pane is the After pane."""
        window = set(nodes)
        after = node_drawings(self.after, window, nodes)
        if self.panes == "lone":
            return {"before": {}, "after": after}
        before = node_drawings(self.before, window, nodes)
        if self.panes == "merged":
            return {"before": {}, "after": merged(before, after)}
        return {"before": before, "after": after}


def projection_of(state: PageState) -> Projection:
    pair, options, cache = state.pair, view_options(state), state.timeline.cache
    opened = _unfolded(state) if options.is_folded else None
    key: Hashable = (scene_key(state), replace(options, is_near=False), opened)
    plan = cache.get(
        ("plan", key), lambda: _plan(state, options, opened), lambda each: 10 + len(each.sizes) // 4
    )
    before, after, changes = pair.before, pair.after, pair.changes
    if options.is_folded:
        before, after = (plan.collapsed.graph(graph, state.scope) for graph in (before, after))
        changes = plan.collapsed.changes(changes, before, after)
    if options.is_near and (centre := state.centre):
        around = plan.inner.path(plan.collapsed.shown_as(centre.id), (before, after))[-1]
        key = (key, around, state.position)
        near, cut = _neighbourhood((before, after), around, plan.inner)
        scene = _scene(state, replace(union_of(near, plan.sizes, options.spacing, plan.places), cut=cut))
    else:
        whole = partial(union_of, plan.versions, plan.sizes, options.spacing, plan.places)
        scene = cache.get(("scene", key), lambda: _scene(state, whole()), _cost)
    scene = scene.with_opened(
        plan.inner.path(each, (after, before), changes) for each in _opened(state, plan, changes)
    )
    side = partial(
        Side,
        scene=scene,
        changes=changes,
        marks=_marks(state, key, plan.inner, changes, (before, after)),
        inner=plan.inner,
        labeller=plan.labeller,
        redescribed=frozenset(_redescribed(changes.values()) if pair.step and options.is_compact else ()),
    )
    return Projection(
        key,
        side(graph=before, is_before=True, shapes=inferred_in(state, pair.before)),
        side(graph=after, is_before=False, shapes=inferred_in(state, pair.after)),
        plan.collapsed,
        panes_of(state),
    )


def scene_key(state: PageState) -> Hashable:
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

    return timeline.is_small and timeline.cache.get(
        ("fits one scene", timeline.key(RESULT)), fits, lambda _: 1
    )


def _plan(state: PageState, options: ViewOptions, opened: frozenset[str] | None) -> _Plan:
    report("Laying out the graph")
    pair, stages = state.pair, list[TimelineStage]()
    if not pair.holder:
        stages = state.timeline.stages() if _shares_whole_run(state) else [*filter(None, [pair.stage])]
    # The result of a long run is drawn from its two ends alone: what came and went would leave gaps.
    ends = [stages[0].before, *(each.after for each in stages)] if stages else [pair.before, pair.after]
    versions = versions_of(ends[0], stages, state.scope)
    transient = transient_in(stages)
    if pair.holder:
        versions = kernel_versions(pair)
    elif not stages:
        made = [change.after for change in pair.changes.values()]
        versions += [node for node in made if node and node.scope == state.scope]
        transient = set(pair.changes)
    collapsed = CollapsedScopes()
    if opened is not None:
        if pair.stage and (loaded := pair.stage.loaded_graph) is not None:
            # A diff does not count a node as changed whose source was fused into another.
            versions += loaded.nodes_in(state.scope)
        collapsed = collapse_scopes(versions, transient, opened)
        versions = collapsed.nodes(versions)
    inner = inner_nodes(versions) if options.is_compact else InnerNodes()
    labeller = Labeller(options, inner, letters_of(state))
    shapes = [inferred_in(state, each).outputs for each in ends] if len(ends[0]) <= MEASURED_NODES else []
    sizes = box_sizes(
        versions, inner, labeller, shapes, options.is_compact, "added" if stages or pair.changes else ""
    )
    places: dict[int, int] = {}
    if options.is_compact and not options.is_merged:
        steps = [step for stage in stages for step in stage.steps]
        places = shared_places(steps, sizes) if stages else replacements(pair.changes, sizes)
    return _Plan(versions, collapsed, inner, labeller, sizes, places)


def _scene(state: PageState, union: GraphUnion) -> Scene:
    # Passes that change no edge and little text have the same union, and so share the layout.
    return state.timeline.cache.get(
        union, lambda: Scene(union, partial(report, "Laying out the graph")), _cost
    )


def _cost(scene: Scene) -> int:
    return 10 + len(scene) // 2


def _opened(state: PageState, plan: _Plan, changes: Mapping[int, NodeChange]) -> list[int]:
    """The inner nodes that a step is about, and then the selected one, which so moves none of those."""
    changed = [each for each in changes if each in plan.inner] if state.pair.step else []
    if len(changed) > _MOST_OPENED:
        changed = [each for each in changed if each == state.pair.subject]
    return [*changed, *(each.id for each in (state.selected,) if each and each.id in plan.inner)]


def _marks(
    state: PageState,
    key: Hashable,
    inner: InnerNodes,
    changes: Mapping[int, NodeChange],
    graphs: tuple[Graph, Graph],
) -> dict[int, str]:
    def find() -> dict[int, str]:
        hosts = inner.hosts([each for each in changes if each in inner], graphs)
        return dict.fromkeys(sorted(hosts), "changed") | {node: each.mark for node, each in changes.items()}

    if len(changes) <= MEASURED_NODES:
        return find()
    return state.timeline.cache.get(("marks", key, state.position), find, lambda marks: len(marks) // 10)


def _redescribed(changes: Iterable[NodeChange]) -> Iterable[int]:
    for each in changes:
        if each.before and each.after and each.before.outputs != each.after.outputs:
            yield each.after.id


def _neighbourhood(
    graphs: tuple[Graph, Graph], centre: int, inner: InnerNodes
) -> tuple[list[Node], frozenset[int]]:
    """The versions of the boxes around one, and which of them have neighbours that are left out."""

    def adjacent(node: int) -> list[int]:
        around = (graph.predecessors(node) + graph.successors(node) for graph in graphs if node in graph)
        return [each.id for each in chain(*around) if each.id not in inner]

    near = {centre: None}
    for _ in range(_HOPS):
        for node in list(near):
            near.update(dict.fromkeys(adjacent(node)[: max(_NEIGHBOURS - len(near), 0)]))
    versions = [found for node in sorted(near) for graph in graphs if (found := graph.get(node))]
    return versions, frozenset(node for node in near if not near.keys() >= set(adjacent(node)))


def _unfolded(state: PageState) -> frozenset[str]:
    chosen = state.selected or state.node(state.address.number("around"))
    around = scopes_of(scoped_name(chosen)) if chosen else []
    return frozenset((*state.address.get("unfolded").splitlines(), *around))
