"""How a moment is drawn: whole, folded by name scope, or only the neighbourhood of one node."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial

from passes import Graph, Node, NodeChange, Stage
from workbench.drawing.name_scopes import Folding, fold, scopes_of
from workbench.drawing.layout import Point, lay_out
from workbench.drawing.scene import Scene, fleeting_in, union_of, versions_of
from workbench.state.address import RESULT
from workbench.runtime.jobs import report
from workbench.state.recorded import Recorded
from workbench.state.timeline import SMALL_GRAPH
from workbench.state.page_state import View

LENS = "lens"
"""The key of the address that holds ``fold`` or ``near``."""
_NEIGHBOURS = 40
_HOPS = 2
_NOTHING_FOLDED = Folding()


@dataclass(frozen=True)
class Sight:
    scene: Scene
    before: Graph
    after: Graph
    changes: Mapping[int, NodeChange]
    folding: Folding = _NOTHING_FOLDED


def sight_of(view: View) -> Sight:
    moment, lens = view.moment, view.address.get(LENS)
    if lens == "fold":
        return _folded(view)
    near = view.of_interest if lens == "near" else None
    return Sight(
        _scene(view, _neighbourhood(view, near)) if near else scene_of(view),
        moment.before,
        moment.after,
        moment.changes,
    )


def spot_of(scene: Scene, node: int | None) -> Point:
    """Where to look for this node: at it, or if the scene lacks it, at the scene's first."""
    anchor = node if node is not None and node in scene else scene.first()
    return (0.0, 0.0) if anchor is None else scene.layout.positions[anchor]


def scene_of(view: View) -> Scene:
    """One scene serves a whole pass, or on a small graph the whole run."""
    return view.timeline.cache.get(("scene", span_of(view)), lambda: _scene(view, _versions(view)), _weight)


def span_of(view: View) -> Hashable:
    """Identifies the part of the run that shares a scene with this moment."""
    index = _shared_stage(view)
    return view.timeline.key(index), index, view.scope


def _shared_stage(view: View) -> int:
    timeline = view.timeline
    if not timeline.is_small:
        return view.position.stage
    changes = (
        change for stage in timeline.stages() for step in stage.steps for change in step.changes.values()
    )
    fits = len(timeline.input) + sum(change.before is None for change in changes) <= SMALL_GRAPH
    return RESULT if fits else view.position.stage


def _shared_stages(view: View) -> list[Stage]:
    if _shared_stage(view) == RESULT:
        return view.timeline.stages()
    return [view.moment.stage] if view.moment.stage else []


def _versions(view: View) -> list[Node]:
    stages = _shared_stages(view)
    return versions_of(stages[0].before if stages else view.timeline.input, stages, view.scope)


def _scene(view: View, versions: list[Node]) -> Scene:
    carry_on = partial(report, "Laying out the graph")
    carry_on()
    union = union_of(versions)
    # Passes that change no edge have the same union, and so share the layout.
    return view.timeline.cache.get(
        union, lambda: Scene(union, lay_out(dict(union.widths), union.edges, carry_on=carry_on)), _weight
    )


def _weight(scene: Scene) -> int:
    return 10 + len(scene) // 2


def _neighbourhood(view: View, centre: Node) -> list[Node]:
    graphs = (view.moment.before, view.moment.after)
    near = {centre.id: None}
    for _ in range(_HOPS):
        for node in list(near):
            for graph in graphs:
                around = graph.predecessors(node) + graph.successors(node) if node in graph else []
                near.update(dict.fromkeys(each.id for each in around[: max(_NEIGHBOURS - len(near), 0)]))
    return [found for node in sorted(near) for graph in graphs if (found := graph.get(node))]


def _opened(view: View) -> frozenset[str]:
    around_selection = scopes_of(view.selected.name) if view.selected else []
    return frozenset((*view.address.get("unfolded").splitlines(), *around_selection))


def _folded(view: View) -> Sight:
    opened, moment = _opened(view), view.moment

    def build() -> tuple[Folding, Scene]:
        versions = _versions(view)
        if isinstance(moment.stage, Recorded):
            # A diff does not count a node as changed whose source was fused into another.
            versions += moment.stage.after.nodes_in(view.scope)
        folding = fold(versions, fleeting_in(_shared_stages(view)), opened)
        return folding, _scene(view, folding.nodes(versions))

    key = ("folding", span_of(view), opened)
    folding, scene = view.timeline.cache.get(key, build, lambda built: 10 + len(built[0].box_of) // 4)
    before, after = (folding.graph(graph, view.scope) for graph in (moment.before, moment.after))
    return Sight(scene, before, after, folding.changes(moment.changes, before, after), folding)
