"""What differs for each node from one slide to the next."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, product

from dash import html

from passes import Node, NodeChange
from workbench.drawing.inference import inferred_in
from workbench.drawing.layout import Point, Spacing
from workbench.drawing.node_drawing import Drawer, IncomingEdge, NodeDrawing, Side, edges_into, edges_only_in
from workbench.drawing.picture import Picture, lines, paint
from workbench.export.markup import ENTER, markup
from workbench.export.shapes import edge_key, shapes
from workbench.panels.breadcrumbs import into_subgraphs
from workbench.panels.tabs.changes import node_rows
from workbench.state.page_state import PageState

Delta = dict[str, str]
"""By node or edge: its new markup, or an empty string if it is gone."""
_Link = tuple[int, int]
"""A source and a target. The edges between two nodes are drawn together."""


def _update(shown: dict[str, str], fresh: Mapping[str, str]) -> Delta:
    delta = {node: each for node, each in fresh.items() if shown.get(node, "") != each}
    shown.update(delta)
    return delta


class PaneDeltas:
    """The shapes of one pane. Only the boxes and edges that a change can reach are looked at again."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}
        self._avoiding: dict[int, set[_Link]] = defaultdict(set)
        """For each node, the links whose bends depend on whether it is there."""
        self._last: Drawer | None = None

    def advance(self, side: Side) -> Delta:
        scene, last = side.scene, self._last
        drawer = self._last = Drawer(side, scene.widths)
        if last and last.side.scene.layout is scene.layout and last.side.labeller is side.labeller:
            gone, (boxes, links) = Delta(), _touched(drawer, last, self._avoiding)
        else:
            gone, boxes = dict.fromkeys(self._shown, ""), set(scene.widths)
            links = _links(filter(None, map(drawer.node, boxes)))
            self._avoiding.clear()
        fresh = gone | self._draw_links(drawer, links - scene.layout.stubs)
        for each in sorted(boxes):
            node = drawer.node(each)
            fresh[str(each)] = _box_markup(scene.spacing, drawer.box(node)) if node else ""
        return _update(self._shown, fresh)

    def _draw_links(self, drawer: Drawer, links: set[_Link]) -> Delta:
        scene, sources = drawer.side.scene, defaultdict[int, set[int]](set)
        for source, target in links:
            sources[target].add(source)
        edges: dict[_Link, tuple[IncomingEdge, ...]] = dict.fromkeys(sorted(links), ())
        for node in filter(None, map(drawer.node, sources)):
            for edge in drawer.edges(node, sources[node.id]):
                edges[link := (edge.source, node.id)] += (edge,)
                if link in scene.layout.bends:
                    for obstacle in scene.obstacles(edge.start, node.id) or ():
                        self._avoiding[obstacle].add(link)
        return {
            edge_key(source, target): _link_markup(
                scene.spacing, target, scene.positions[target], scene.widths[target], own
            )
            if own
            else ""
            for (source, target), own in edges.items()
        }


# A step's Before pane shows what the last step's After pane did, and a mark lasts for one step.
@lru_cache(maxsize=8192)
def _box_markup(spacing: Spacing, box: NodeDrawing) -> str:
    return "".join(shapes(paint(spacing, [box])).values())


@lru_cache(maxsize=8192)
def _link_markup(
    spacing: Spacing, target: int, centre: Point, width: float, edges: tuple[IncomingEdge, ...]
) -> str:
    return "".join(shapes(Picture(spacing, lines=lines(spacing, target, centre, width, edges))).values())


def _touched(drawer: Drawer, last: Drawer, avoiding: Mapping[int, set[_Link]]) -> tuple[set[int], set[_Link]]:
    """The boxes and the links that may look different."""
    sides = new, old = drawer.side, last.side
    edited = new.graph.differing(old.graph)
    opened = [
        {node: (place, side.scene.widths[node]) for node, place in side.scene.opened.items()}
        for side in sides
    ]
    reshaped = {each for each in chain(*opened) if opened[0].get(each) != opened[1].get(each)}
    links: set[_Link] = set()
    for each in edited:
        now, then = new.graph.get(each), old.graph.get(each)
        links.update((edge[0], each) for edge in edges_only_in(now, then) | edges_only_in(then, now))
        if now and then and (now.name, len(now.outputs)) != (then.name, len(then.outputs)):
            reshaped.add(each)
    for side, each in product(sides, reshaped):
        if node := side.graph.get(each):
            links.update(_links([node]), ((each, target) for target in side.graph.successor_ids(each)))

    reworded = {*edited, *new.shapes.differing(old.shapes)}
    reworded.update([use.node for each in reworded for use in new.graph.uses(each)])
    reworded.update(new.redescribed ^ old.redescribed)
    reworded.update(source for source, _ in links - new.scene.layout.stubs)
    remarked = (each for each, _ in new.marks.items() ^ old.marks.items())
    boxes = reworded.union(reshaped, remarked, *links)

    for each in reworded:
        labels = _labels(drawer, each) ^ _labels(last, each)
        links.update((each, target) for target, *_ in labels)
    for each in {*new.changes, *old.changes}:
        links.update((edge[0], each) for edge in drawer.marked_edges(each) ^ last.marked_edges(each))
    for each in edited:
        if (each in new.graph) != (each in old.graph):
            links.update(avoiding.get(each, ()))
    return boxes, links


def _links(targets: Iterable[Node]) -> set[_Link]:
    return {(edge[0], node.id) for node in targets for edge in edges_into(node)}


def _labels(drawer: Drawer, source: int) -> set[tuple[int, int, str, bool]]:
    """For each label under a node: the node and the input whose edge carries it, and how it reads."""
    node = drawer.node(source)
    if node is None or not any((text := drawer.side.text(node)).outputs):
        return set()
    uses = drawer.labelled_uses(source)
    return {(*uses[at], label, text.is_inferred) for at, label in enumerate(text.outputs) if at in uses}


class TableDeltas:
    """The Changes tables that a click on each node brings up."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}
        self._base: _Tables | None = None
        self._covered: Delta = {}
        """The base's tables that the last slide replaced, if that was of a whole pass."""

    def advance(self, state: PageState) -> Delta:
        """A whole pass changes many nodes that its first step has yet to, so it is no base for that step."""
        tables = _Tables(state)
        fresh = tables.differing(self._base)
        covered, self._covered = self._covered, {}
        if self._base and state.position.step is None and state.pair.stage and state.pair.stage.steps:
            self._covered = {node: covered.get(node, self._shown.get(node, "")) for node in fresh}
        else:
            self._base = tables
        return _update(self._shown, covered | fresh)


class _Tables:
    """Those of one position."""

    def __init__(self, state: PageState) -> None:
        self._state, self._graphs = state, (state.pair.before, state.pair.after)
        self._shapes = [inferred_in(state, each) for each in self._graphs]

    def differing(self, other: "_Tables | None") -> Delta:
        """The tables that may not be as they are at the other position."""
        before, after = self._graphs
        versions = ((node, before.get(node), after.get(node)) for node in sorted(self._due(other)))
        return {str(node): _table(self._state, NodeChange(*both)) for node, *both in versions if any(both)}

    def _due(self, other: "_Tables | None") -> set[int]:
        if other is None or not _same_tables(self._state, other._state):
            return {node.id for graph in self._graphs for node in graph.nodes}
        pair = self._state.pair
        due = {*pair.changes, *pair.explanations, *other._state.pair.explanations}
        for new, old in zip(self._graphs, other._graphs, strict=True):
            due.update(new.differing(old))
        for graph, inferred, last in zip(self._graphs, self._shapes, other._shapes, strict=True):
            reshaped = inferred.differing(last)
            due.update(reshaped, (use.node for each in reshaped for use in graph.uses(each)))
        return due


def _table(state: PageState, change: NodeChange) -> str:
    ways_in = into_subgraphs(change.node)
    ways = html.Div(ways_in, className="ways-in") if ways_in else None
    return markup([ways, node_rows(state, change, in_full=True)], ("select", ENTER))


def _same_tables(one: PageState, other: PageState) -> bool:
    """Whether equal nodes read the same in both."""
    return (one.pair.before.axes, one.pair.after.axes) == (other.pair.before.axes, other.pair.after.axes)
