"""What differs for each node from one slide to the next."""

from collections.abc import Iterable, Mapping

from passes import Graph, Node, NodeChange
from workbench.drawing.node_drawing import node_drawings
from workbench.drawing.picture import paint
from workbench.drawing.scene import Scene
from workbench.export.markup import markup
from workbench.export.shapes import shapes
from workbench.panels.tabs.changes import node_rows
from workbench.state.page_state import PageState

Delta = dict[int, str]
"""By node: its new markup, or an empty string if it is gone."""


def _update(shown: dict[int, str], fresh: Mapping[int, str]) -> Delta:
    delta = {node: each for node, each in fresh.items() if shown.get(node, "") != each}
    shown.update(delta)
    return delta


def _with_neighbours(graph: Graph, nodes: Iterable[int]) -> set[int]:
    found = set(nodes)
    for node in filter(None, map(graph.get, list(found))):
        found.update(each.id for each in (*graph.predecessors(node), *graph.successors(node)))
    return found


class PaneDeltas:
    """The shapes of one pane. Only the neighbourhood of a change is painted again."""

    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._last: tuple[Scene, Graph, Mapping[int, NodeChange]] | None = None

    def advance(self, scene: Scene, graph: Graph, changes: Mapping[int, NodeChange]) -> Delta:
        stale = self._stale(scene, graph, changes)
        self._last = scene, graph, changes
        # A node's edges, labels and stubs come out right only if its neighbours are painted with it.
        needed = [each for each in _with_neighbours(graph, stale) if each in scene]
        painted = shapes(paint(scene, node_drawings(scene, graph, needed, changes).values()))
        return _update(self._shown, {node: painted.get(node, "") for node in sorted(stale)})

    def _stale(self, scene: Scene, graph: Graph, changes: Mapping[int, NodeChange]) -> set[int]:
        if self._last is None or self._last[0] is not scene:
            return {*scene.widths, *self._shown}
        _, last_graph, last_changes = self._last
        edited = [each for each in scene.widths if graph.get(each) is not last_graph.get(each)]
        return {
            *_with_neighbours(graph, edited),
            *_with_neighbours(last_graph, edited),
            *changes,
            *last_changes,
        }


class TableDeltas:
    """The Changes tables that a click on each node brings up."""

    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._versions: dict[int, tuple[Node | None, Node | None, str | None]] = {}
        self._axes: object = None

    def advance(self, scene: Scene, state: PageState) -> Delta:
        pair, fresh = state.pair, {}
        if (axes := (pair.before.axes, pair.after.axes)) != self._axes:
            self._axes, self._versions = axes, {}
        for node in scene.widths:
            before, after, how = (
                pair.before.get(node),
                pair.after.get(node),
                pair.explanations.get(node),
            )
            if (before or after) and self._versions.get(node) != (before, after, how):
                self._versions[node] = before, after, how
                fresh[node] = markup(node_rows(state, NodeChange(before, after), in_full=True), ("select",))
        return _update(self._shown, fresh)
