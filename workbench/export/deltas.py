"""What differs for each node from one slide to the next."""

from collections.abc import Mapping, Sequence

from dash import html

from passes import Graph, NodeChange
from passes.analysis import InferredShapes
from workbench.drawing.inference import inferred_in
from workbench.drawing.node_drawing import NodeDrawing, Side, node_drawings
from workbench.drawing.picture import paint
from workbench.export.markup import ENTER, markup
from workbench.export.shapes import shapes
from workbench.panels.breadcrumbs import into_subgraphs
from workbench.panels.tabs.changes import node_rows
from workbench.state.page_state import PageState

Delta = dict[int, str]
"""By node: its new markup, or an empty string if it is gone."""


def _update(shown: dict[int, str], fresh: Mapping[int, str]) -> Delta:
    delta = {node: each for node, each in fresh.items() if shown.get(node, "") != each}
    shown.update(delta)
    return delta


class PaneDeltas:
    """The shapes of one pane. Only the nodes that a change can reach are looked at again."""

    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._drawings: dict[int, NodeDrawing] = {}
        self._last: Side | None = None

    def advance(self, side: Side) -> Delta:
        stale, self._last = self._stale(side), side
        drawings = node_drawings(side, side.scene, stale)
        differing = [each for node, each in drawings.items() if self._drawings.get(node) != each]
        gone = [node for node in stale if node not in drawings and self._drawings.pop(node, None)]
        self._drawings |= drawings
        return _update(self._shown, dict.fromkeys(gone, "") | shapes(paint(side.scene.spacing, differing)))

    def _stale(self, side: Side) -> list[int]:
        last = self._last
        if last is None or last.scene.layout is not side.scene.layout or last.labeller is not side.labeller:
            return sorted({*side.scene.widths, *self._shown})
        edited = {*side.graph.differing(last.graph), *side.scene.opened, *last.scene.opened}
        edited |= side.redescribed ^ last.redescribed
        edited.update(side.shapes.differing(last.shapes))
        found = edited | {*side.marks, *last.marks}
        for graph in (side.graph, last.graph):
            found |= _reached_by(graph, edited, side)
        return sorted(found)


def _reached_by(graph: Graph, edited: set[int], side: Side) -> set[int]:
    """A node's label depends on its sources, and is drawn with one of the edges that leave it."""
    nodes = [each for each in edited if each in graph]
    around = {other.id for each in nodes for other in (*graph.predecessors(each), *graph.successors(each))}
    boxes = (each for each in around if each not in side.inner)
    return around | {use.node for each in boxes for use in graph.uses(each)}


class TableDeltas:
    """The Changes tables that a click on each node brings up."""

    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._versions: dict[int, object] = {}
        self._last: PageState | None = None
        self._shapes: Sequence[InferredShapes] = ()

    def advance(self, state: PageState) -> Delta:
        pair, fresh = state.pair, {}
        graphs = pair.before, pair.after
        shapes = [inferred_in(state, each) for each in graphs]
        if self._last and _same_tables(state, self._last):
            last = self._last.pair
            due = {*pair.before.differing(last.before), *pair.after.differing(last.after)}
            due.update(
                pair.explanations, last.explanations, *map(InferredShapes.differing, shapes, self._shapes)
            )
        else:
            self._versions = {}
            due = {node.id for graph in graphs for node in graph.nodes}
        self._last, self._shapes = state, shapes
        for node in sorted(due):
            before, after = pair.before.get(node), pair.after.get(node)
            version = before, after, pair.explanations.get(node), [each.outputs(node) for each in shapes]
            if (before or after) and self._versions.get(node) != version:
                self._versions[node] = version
                rows = node_rows(state, NodeChange(before, after), in_full=True)
                ways_in = into_subgraphs(after or before)
                ways = html.Div(ways_in, className="ways-in") if ways_in else None
                fresh[node] = markup([ways, rows], ("select", ENTER))
        return _update(self._shown, fresh)


def _same_tables(one: PageState, other: PageState) -> bool:
    """Whether equal nodes read the same in both."""
    return (one.pair.before.axes, one.pair.after.axes) == (other.pair.before.axes, other.pair.after.axes)
