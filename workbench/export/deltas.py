"""What differs for each node from one slide to the next."""

from collections.abc import Hashable, Mapping, Sequence

from dash import html

from passes import NodeChange
from passes.analysis import InferredShapes
from workbench.drawing.inference import inferred_in
from workbench.drawing.node_drawing import Drawer, NodeDrawing, Side, edges_into
from workbench.drawing.picture import paint
from workbench.export.markup import ENTER, markup
from workbench.export.shapes import edge_key, shapes
from workbench.panels.breadcrumbs import into_subgraphs
from workbench.panels.tabs.changes import node_rows
from workbench.state.page_state import PageState

Delta = dict[str, str]
"""By node or edge: its new markup, or an empty string if it is gone."""


def _update(shown: dict[str, str], fresh: Mapping[str, str]) -> Delta:
    delta = {node: each for node, each in fresh.items() if shown.get(node, "") != each}
    shown.update(delta)
    return delta


class PaneDeltas:
    """The shapes of one pane. Only the boxes and edges that a change can reach are looked at again."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}
        self._drawings: dict[int, NodeDrawing] = {}
        self._last: Side | None = None

    def advance(self, side: Side) -> Delta:
        last, self._last, drawer = self._last, side, Drawer(side, side.scene)
        if last is None or last.scene.layout is not side.scene.layout or last.labeller is not side.labeller:
            self._drawings = drawer.drawings(side.scene.widths)
            painted = shapes(paint(side.scene.spacing, self._drawings.values()))
            return _update(self._shown, dict.fromkeys(self._shown, "") | painted)
        touched = _touched(side, last)
        drawers = drawer, Drawer(last, last.scene)
        labelled = {
            node for each in drawers for source in touched for node, _ in each.labelled_uses(source).values()
        }
        gone, differing = list[str](), []
        for each in sorted({*touched, *labelled, *side.marks, *last.marks}):
            old, node = self._drawings.pop(each, None), side.graph.get(each) if each in side.scene else None
            old_edges = old.incoming_edges if old else ()
            if node is None:
                gone += [str(each), *(edge_key(edge.source, each) for edge in old_edges)] * bool(old)
                continue
            stays = old and (old.centre, old.width) == (side.scene.positions[each], side.scene.widths[each])
            old_set = set(old_edges if stays else ())
            new = self._drawings[each] = drawer.drawing(node, (e for e in old_set if e.source not in touched))
            if new != old:
                sources = {edge.source for edge in old_set.symmetric_difference(new.incoming_edges)}
                gone += (
                    edge_key(edge.source, each) for edge in old_edges if edge.source in sources or not stays
                )
                due = tuple(edge for edge in new.incoming_edges if edge.source in sources)
                differing.append(new._replace(incoming_edges=due))
        return _update(self._shown, dict.fromkeys(gone, "") | shapes(paint(side.scene.spacing, differing)))


def _touched(side: Side, last: Side) -> set[int]:
    """The nodes whose text or edges may differ: those edited, and their neighbours."""
    opened = {*side.scene.opened, *last.scene.opened}
    edited = {*side.graph.differing(last.graph), *side.shapes.differing(last.shapes), *opened}
    found = edited | (side.redescribed ^ last.redescribed)
    for each in edited:
        versions = [graph.get(each) for graph in (side.graph, last.graph)]
        new, old = (set(edges_into(node) if node else ()) for node in versions)
        found.update(source for source, _, _ in (new | old if each in opened else new ^ old))
        found.update(other.id for graph in (side.graph, last.graph) for other in graph.successors(each))
    return found


class TableDeltas:
    """The Changes tables that a click on each node brings up."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}
        self._tables: dict[Hashable, tuple[NodeChange, str]] = {}
        """A version comes back after each slide of a whole pass. Holding it keeps its id unique."""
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
            self._tables = {}
            due = {node.id for graph in graphs for node in graph.nodes}
        self._last, self._shapes = state, shapes
        for node in sorted(due):
            before, after = pair.before.get(node), pair.after.get(node)
            if before or after:
                change = NodeChange(before, after)
                key = (
                    id(before),
                    id(after),
                    pair.explanations.get(node),
                    *(each.outputs(node) for each in shapes),
                )
                if key not in self._tables:
                    self._tables[key] = change, _table(state, change)
                fresh[str(node)] = self._tables[key][1]
        return _update(self._shown, fresh)


def _table(state: PageState, change: NodeChange) -> str:
    ways_in = into_subgraphs(change.node)
    ways = html.Div(ways_in, className="ways-in") if ways_in else None
    return markup([ways, node_rows(state, change, in_full=True)], ("select", ENTER))


def _same_tables(one: PageState, other: PageState) -> bool:
    """Whether equal nodes read the same in both."""
    return (one.pair.before.axes, one.pair.after.axes) == (other.pair.before.axes, other.pair.after.axes)
