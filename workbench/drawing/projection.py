"""How a pair of graphs is drawn: compact or roomy, with name scopes collapsed, or only around one node."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from passes import Graph, Node, NodeChange
from workbench.drawing.box_sizes import opened_width
from workbench.drawing.inference import inferred_in
from workbench.drawing.inner_nodes import InnerNodes
from workbench.drawing.name_scopes import CollapsedScopes
from workbench.drawing.node_drawing import Drawer, NodeDrawing, Side, merged
from workbench.drawing.plan import Plan, plan_of
from workbench.drawing.scene import GraphUnion, Scene, union_of
from workbench.drawing.view_options import panes_of, view_options
from workbench.runtime.jobs import report
from workbench.state.page_state import PageState

_NEIGHBOURS = 40
_HOPS = 2
_MOST_OPENED = 24
_OPENED_BY_A_CLICK = 6

_Marked = tuple[Graph, Graph, Mapping[int, NodeChange], dict[int, str]]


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
        after = Drawer(self.after, window).drawings(nodes)
        if self.panes == "lone":
            return {"before": {}, "after": after}
        before = Drawer(self.before, window).drawings(nodes)
        if self.panes == "merged":
            return {"before": {}, "after": merged(before, after)}
        return {"before": before, "after": after}


def projection_of(state: PageState) -> Projection:
    pair, options, cache = state.pair, view_options(state), state.timeline.cache
    plan = plan_of(state, options)
    before, after, changes, marks = _collapsed(state, plan)
    key, whole = plan.key, partial(union_of, plan.versions, plan.sizes, options.spacing, plan.places)
    if options.is_near and (centre := state.centre):
        around = plan.inner.path(plan.collapsed.shown_as(centre.id), (before, after))[-1]
        key = (key, around, state.position)
        near, cut = _neighbourhood((before, after), around, plan.inner)
        scene = _scene(state, replace(union_of(near, plan.sizes, options.spacing, plan.places), cut=cut))
    else:
        scene = cache.get(("scene", key), lambda: _scene(state, whole()), _cost)

    def coexist(one: int, other: int) -> bool:
        return any(graph.get(other) and (options.is_merged or graph.get(one)) for graph in (before, after))

    shapes = inferred_in(state, pair.before), inferred_in(state, pair.after)

    def width_of(node: int) -> float:
        sides = ((graph, each) for graph, each in zip((before, after), shapes, strict=True) if node in graph)
        return opened_width(
            plan.labeller.text(graph.node(node), graph.get, each.outputs) for graph, each in sides
        )

    def path_of(node: int) -> list[int]:
        """The longer of its two ways to the host, so that it stands above its readers on both sides."""
        orders = (after, before), (before, after)
        return max((plan.inner.path(node, graphs, changes) for graphs in orders), key=len)

    opened = _opened(state, plan.inner, changes, (after, before))
    side = partial(
        Side,
        scene=scene.with_opened(map(path_of, opened), coexist, width_of),
        changes=changes,
        marks=marks,
        inner=plan.inner,
        labeller=plan.labeller,
        is_merged=options.is_merged,
        redescribed=frozenset(_redescribed(changes.values()) if pair.step and options.is_compact else ()),
    )
    return Projection(
        key,
        side(graph=before, is_before=True, shapes=shapes[0]),
        side(graph=after, is_before=False, shapes=shapes[1]),
        plan.collapsed,
        panes_of(state),
    )


def _collapsed(state: PageState, plan: Plan) -> _Marked:
    """The two graphs as they are drawn, their changes, and the mark of each box."""
    pair = state.pair

    def build() -> _Marked:
        before, after, changes = plan.collapsed.view(pair.before, pair.after, pair.changes, state.scope)
        hosts = plan.inner.hosts([each for each in changes if each in plan.inner], (before, after))
        own = {node: each.mark for node, each in changes.items()}
        return before, after, changes, own | dict.fromkeys(sorted(hosts - own.keys()), "changed")

    if pair.step or not pair.changes:
        return build()
    # A whole pass or run can change every node, and is drawn again as the user pans.
    key = ("collapsed", plan.key, state.position)
    return state.timeline.cache.get(key, build, lambda built: 1 + len(built[3]) // 4)


def _scene(state: PageState, union: GraphUnion) -> Scene:
    # Passes that change no edge and little text have the same union, and so share the layout.
    return state.timeline.cache.get(
        union, lambda: Scene(union, partial(report, "Laying out the graph")), _cost
    )


def _cost(scene: Scene) -> int:
    return 10 + len(scene) // 2


def _opened(
    state: PageState, inner: InnerNodes, changes: Mapping[int, NodeChange], graphs: tuple[Graph, Graph]
) -> list[int]:
    """The inner nodes that a step is about, and then those that the selected node reads."""

    def only_follows(node: int) -> bool:
        """Whether it comes or goes with its host, or is a constant that does so with its reader."""
        change, path = changes[node], inner.path(node, graphs, changes)
        leaders = (path[-1], path[-1] if any(change.node.connected()) else path[1])
        is_transient = change.mark in ("added", "removed")
        return is_transient and any(each in changes and changes[each].mark == change.mark for each in leaders)

    subject = state.pair.subject
    changed = [each for each in changes if each in inner] if state.pair.step else []
    changed = [each for each in changed if each == subject or not only_follows(each)]
    if len(changed) > _MOST_OPENED:
        changed = [each for each in changed if each == subject]
    if (chosen := state.chosen) is None:
        return changed
    path = inner.path(chosen.id, graphs, changes)[::-1]
    for reader in path:
        # One level at a time, so that each click leads further in and moves nothing that is open.
        sources = (each.id for graph in graphs if reader in graph for each in graph.producers(reader))
        changed += [each for each in dict.fromkeys(sources) if each in inner][:_OPENED_BY_A_CLICK]
    return changed + path[1:]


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
