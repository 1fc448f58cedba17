"""What the camera should show at a position. The page takes the first view that fits its panes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from passes.analysis import scoped_name
from workbench.drawing.labels import mono_width
from workbench.drawing.layout import COMPACT, Point
from workbench.drawing.name_scopes import scopes_of
from workbench.drawing.name_tree import name_tree
from workbench.drawing.projection import Projection
from workbench.drawing.scene import Bounds
from workbench.state.page_state import PageState

_MOST_NODES = 200
"""More than this never fit a pane readably."""
_MOST_NEIGHBOURS = 8
_HOPS = 3
"""From the middle of a residual block to its ends."""
_OUTLINE_MARGIN = 7
_PANE_HEIGHT = 400
"""About that of the smallest."""


class _Zooms(NamedTuple):
    usual: float
    readable: float
    least: float
    """What it is worth to see a whole step."""


_ZOOMS = {True: _Zooms(1.0, 0.92, 0.4), False: _Zooms(0.9, 0.66, 0.42)}


@dataclass(frozen=True)
class Framing:
    anchor: Point
    """The window of a large graph is cut around this point."""
    views: list[tuple[Bounds, float]]
    """Best first, each with the least zoom at which it is worth showing."""
    outline: Bounds | None
    """Around what a step removes and adds, or around a chosen name scope."""
    zooms: _Zooms

    def as_camera(self) -> dict[str, Any]:
        return {"views": self.views, **self.zooms._asdict()}


def framing(state: PageState, projection: Projection) -> Framing:
    scene, zooms = projection.scene, _ZOOMS[projection.scene.spacing is COMPACT]
    subject = projection.shown_as(state.centre.id) if state.centre else None
    marked = list(islice((each for each in projection.marks if each in scene), _MOST_NODES + 1))
    replaced = [each for each in marked if projection.marks[each] in ("added", "removed")]
    is_rewrite = state.pair.step and not state.pair.counterparts
    outlined = replaced if is_rewrite and 1 < len(replaced) < _MOST_NODES else []
    groups = _for_stop(state, projection, zooms)
    if members := _in_scope(state, projection, state.address.get("outline")):
        outlined, subject = members, min(members, key=lambda each: scene.positions[each][::-1])
        groups += [(members, zooms.readable * 0.75), (_from_top(projection, members), zooms.readable)]
    elif state.selected and subject is not None:
        block = scopes_of(scoped_name(state.selected))[-1:] if scene.spacing is COMPACT else []
        groups += [([subject, *_in_scope(state, projection, each)], zooms.readable) for each in block]
        rings = [[subject]]
        for _ in range(_HOPS):
            rings.append(list(dict.fromkeys(_with_neighbours(projection, rings[-1][:_MOST_NODES]))))
        for ring in rings[:0:-1]:
            boxes = [each for each in ring if each == subject or each not in scene.opened]
            groups += [(ring, zooms.readable), (boxes, zooms.readable)]
    elif marked:
        if state.pair.subject is None or subject is None or subject not in marked:
            changed = (each for each in projection.marks if each in scene)
            subject = min(changed, key=lambda each: scene.positions[each][::-1])
        groups += _for_changes(state, projection, subject, marked, zooms)
    subject = scene.first() if subject is None else subject
    if subject is None:
        return Framing((0.0, 0.0), [((0.0, 0.0, 0.0, 0.0), 0.0)], None, zooms)
    margin = _OUTLINE_MARGIN if outlined else 0
    views = [
        (_grown(extent(projection, nodes), margin), least)
        for nodes, least in (*groups, ([subject], 0.0))
        if nodes
    ]
    outline = _grown(extent(projection, outlined), margin) if outlined else None
    return Framing(scene.positions[subject], views, outline, zooms)


def _for_changes(
    state: PageState, projection: Projection, subject: int, marked: list[int], zooms: _Zooms
) -> list[tuple[list[int], float]]:
    """A step is shown whole. Of a whole pass or run, a part that can be read says more."""
    legible = zooms.readable * 0.8
    groups = [(_with_neighbours(projection, marked), legible)] if len(marked) < _MOST_NODES else []
    if state.pair.step and len(marked) < _MOST_NODES:
        # A reader that is only rewired can be far away.
        replaced = [each for each in marked if projection.marks[each] in ("added", "removed")]
        core = replaced or [each for each in marked if projection.marks[each] == "changed"] or marked
        # Where only labels change, there is nothing to see unless they can be read.
        least = zooms.least if replaced else zooms.readable * 0.7
        groups += [(_with_neighbours(projection, core), max(least, zooms.readable * 0.6)), (core, least)]
    cluster = _cluster(projection, subject)
    return [*groups, (_with_neighbours(projection, cluster), legible), (cluster, legible)]


def _for_stop(state: PageState, projection: Projection, zooms: _Zooms) -> list[tuple[list[int], float]]:
    """All that a stop of a lesson selects, names or changes. A question is also about the hidden changes."""
    guide, pair = state.timeline.source.guide, state.pair
    if not guide.has_stops:
        return []
    names = guide.mentioned(state.address)
    named = [node.id for name in names for graph in (pair.before, pair.after) for node in graph.named(name)]
    changes = replace(state, address=state.address.changed(veil=None)).pair.changes
    chosen = [*named, *(each.id for each in (state.selected,) if each)]

    def boxes(nodes: Iterable[int]) -> list[int]:
        found = map(projection.shown_as, islice(nodes, _MOST_NODES))
        return [each for each in found if each is not None and projection.has(each)]

    about = boxes([*chosen, *changes])
    asked = _with_neighbours(projection, boxes(chosen), everywhere=True) if state.hides_outcome else []
    # A question may be about any node, and a close-up would hint at its answer.
    everything = boxes(projection.scene.widths) if state.hides_outcome else []
    return [
        (everything, zooms.least),
        (_with_neighbours(projection, about) + asked, zooms.readable),
        (about + asked, zooms.least),
        (boxes(chosen) + asked, zooms.least * 0.75),
    ]


def _from_top(projection: Projection, nodes: list[int]) -> list[int]:
    """The first rows of a group that is too tall for a pane."""
    top = projection.scene.bounds(nodes)[1]
    return [each for each in nodes if projection.scene.positions[each][1] < top + _PANE_HEIGHT]


def extent(projection: Projection, nodes: list[int]) -> Bounds:
    """Around these boxes and the labels under them."""
    scene = projection.scene
    left, top, right, bottom = scene.bounds(nodes)
    for side in (projection.before, projection.after):
        for node in filter(None, map(side.graph.get, nodes)):
            labels, (x, y) = side.text(node).outputs, scene.positions[node.id]
            if any(labels):
                right = max(right, x + 8 + mono_width(labels[0])) if len(labels) == 1 else right
                bottom = max(bottom, y + scene.spacing.node_height / 2 + scene.spacing.label_drop - 2)
    return left, top, right, bottom


def _grown(bounds: Bounds, by: float) -> Bounds:
    left, top, right, bottom = bounds
    return left - 2 * by, top - by, right + 2 * by, bottom + by


def _in_scope(state: PageState, projection: Projection, scope: str) -> list[int]:
    """The boxes of a name scope."""
    if not scope:
        return []
    ids = map(projection.collapsed.shown_as, name_tree(state).members(scope))
    return [each for each in dict.fromkeys(ids) if each in projection.scene and projection.has(each)]


def _adjacent(projection: Projection, node: int) -> Iterable[int]:
    for graph in (projection.before.graph, projection.after.graph):
        if node in graph:
            sources = [port.node for _, port in islice(graph.node(node).connected(), _MOST_NEIGHBOURS)]
            readers = [use.node for use in graph.uses(node)[:_MOST_NEIGHBOURS]]
            around = (*sources, *graph.node(node).control_inputs[:_MOST_NEIGHBOURS], *readers)
            yield from (each for each in around if each in projection.scene)


def _with_neighbours(projection: Projection, nodes: list[int], *, everywhere: bool = False) -> list[int]:
    """With those that are close by. A distant one would only bring empty space into view."""
    if not nodes:
        return []
    scene = projection.scene
    left, top, right, bottom = scene.bounds(nodes)
    reach = float("inf") if everywhere else 1.5 * (scene.spacing.node_height + scene.spacing.row_gap)
    around = dict.fromkeys(each for node in nodes for each in _adjacent(projection, node))
    return nodes + [
        each
        for each in around
        if top - reach <= scene.positions[each][1] <= bottom + reach
        and left - 3 * reach <= scene.positions[each][0] <= right + 3 * reach
    ]


def _cluster(projection: Projection, start: int) -> list[int]:
    """The marked boxes that edges join to this one, as far as a pane's worth."""
    found, (_, y) = {start: None}, projection.scene.positions[start]
    pending = [start]
    while pending and len(found) < _MOST_NODES:
        for each in _adjacent(projection, pending.pop(0)):
            is_close = abs(projection.scene.positions[each][1] - y) < _PANE_HEIGHT
            if each in projection.marks and each not in found and is_close:
                found[each] = None
                pending.append(each)
    return list(found)
