"""What the two panes are sent: a window of the scene, and where to look.

A page says which frame it holds. If the cache still knows that one, only the nodes that differ are sent.
"""

import secrets
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from workbench.drawing.elements import Element, elements, outline_element
from workbench.drawing.framing import extent, framing
from workbench.drawing.inference import pending_shapes
from workbench.drawing.layout import Point
from workbench.drawing.name_tree import name_tree
from workbench.drawing.node_drawing import NodeDrawing
from workbench.drawing.picture import paint
from workbench.drawing.projection import Projection, projection_of
from workbench.drawing.scene import Bounds, Scene
from workbench.state.address import INPUT
from workbench.state.keys import Lifetime
from workbench.state.page_state import PageState

WINDOW = 300
"""The nodes in a pane at once, whatever the size of the graph."""
_OVERVIEW_BANDS = 200


@dataclass(frozen=True)
class Viewpoint:
    """Where a page is looking when it asks for a frame."""

    centre: Point
    place: str | None = None
    """That of the frame that it shows. With None it stays where it is, whatever the new frame shows."""
    chosen: str | None = None
    """What is chosen in that frame. With None a new choice is no move, as after a click on a box."""
    box: tuple[int, str, Point] | None = None
    """The id, name and position of a box that is to stay where it is on the screen."""


@dataclass(frozen=True)
class _Sent:
    key: Hashable
    drawings: Mapping[str, Mapping[int, NodeDrawing]]


def frame(state: PageState, viewpoint: Viewpoint | None = None, held: str = "") -> dict[str, Any]:
    """After a move `shift` is None, and `camera` says where to look. Otherwise the page keeps its view."""
    projection = projection_of(state)
    scene, framed = projection.scene, framing(state, projection)
    place, chosen = _place(state), _chosen(state)
    shift, centre = None, framed.anchor
    if viewpoint and viewpoint.place in (None, place) and (not chosen or viewpoint.chosen in (None, chosen)):
        shift = _shift(state, projection, viewpoint)
    if viewpoint and shift:
        centre = (viewpoint.centre[0] + shift[0], viewpoint.centre[1] + shift[1])
    window, reach = scene.nearest(centre, WINDOW)
    return {
        "address": str(state.address),
        "scene": id(scene.layout),
        "place": place,
        "chosen": chosen,
        "panes": projection.panes,
        **_panes(state, projection, window, held),
        "outlines": _outlines(state, projection, framed.outline),
        "selected": projection.shown_as(state.selected.id) if state.selected else None,
        **_matching(state, window),
        "window": {"centre": centre, "reach": reach},
        "simplified": scene.layout.simplified,
        "awaitsShapes": bool(pending_shapes(state)),
        "bounds": scene.extent,
        "drawn": _drawn(projection, window, is_whole=reach is None),
        "marks": _marks(projection),
        "shift": shift,
        "camera": framed.as_camera(),
    }


def _place(state: PageState) -> str:
    """What is on show. When this differs, the user has moved."""
    source = state.address.only(Lifetime.SOURCE, Lifetime.STOP).changed(inputs=None, guess=None)
    if state.position.stage == INPUT:
        source = source.changed(p=None)
    return str(source.changed(at=state.position, scope=state.scope))


def _chosen(state: PageState) -> str:
    return f"{state.selected.id if state.selected else ''}{state.address.get('outline')}"


def _shift(state: PageState, projection: Projection, viewpoint: Viewpoint) -> Point | None:
    """How far the page's box has gone in this scene. None if it is not there."""
    if viewpoint.box is None:
        return 0.0, 0.0
    node, name, (x, y) = viewpoint.box
    # A collapsed box is known by its name, since its id holds for one scene only.
    candidates = [node] if node >= 0 else name_tree(state).members(name) or _named(state, name)
    boxes = [box for each in candidates if (box := projection.shown_as(each)) is not None]
    if not boxes:
        return None
    new_x, new_y = min((projection.scene.positions[each] for each in boxes), key=lambda at: at[::-1])
    return new_x - x, new_y - y


def _named(state: PageState, name: str) -> list[int]:
    return [node.id for graph in (state.pair.before, state.pair.after) for node in graph.named(name)]


def _drawn(projection: Projection, window: list[int], *, is_whole: bool) -> tuple[float, ...]:
    nodes = list(filter(projection.has, window))
    return extent(projection, nodes) if is_whole else projection.scene.bounds(nodes)


def _panes(state: PageState, projection: Projection, window: list[int], held: str) -> dict[str, Any]:
    cache, name = state.timeline.cache, secrets.token_hex(8)
    sent = _Sent(projection.key, projection.drawings(window))
    last: _Sent | None = cache.take(("frame", held))
    if last is None or last.key != sent.key:
        held, last = "", _Sent(None, {})
    cache.put(("frame", name), sent, 1 + len(window))
    patches = {
        side: _patch(projection.scene, last.drawings.get(side, {}), drawings)
        for side, drawings in sent.drawings.items()
    }
    return {"name": name, "patches": held, **patches}


def _patch(
    scene: Scene, old: Mapping[int, NodeDrawing], new: Mapping[int, NodeDrawing]
) -> dict[int, list[Element]]:
    """The elements of each node that differs. One that has gone has none."""
    stale = (drawing for node, drawing in new.items() if old.get(node) != drawing)
    gone: dict[int, list[Element]] = {node: [] for node in old if node not in new}
    return gone | elements(paint(scene.spacing, stale), scene.positions)


def _outlines(state: PageState, projection: Projection, bounds: Bounds | None) -> dict[str, list[Element]]:
    return {
        side: [outline_element(bounds, kind)] if bounds else []
        for side, kind in outline_kinds(state, projection).items()
    }


def outline_kinds(state: PageState, projection: Projection) -> dict[str, str]:
    """The mark whose colour the outline has in each pane."""
    is_step = projection.panes == "both" and not state.address.get("outline")
    marks = set(projection.marks.values()) if is_step and state.pair.step else ()
    return {
        side: mark if mark in marks else "plain" for side, mark in (("before", "removed"), ("after", "added"))
    }


def _matching(state: PageState, window: list[int]) -> dict[str, list[int]]:
    """The nodes matched by a guess, and those that the selected node was fused from or lowered to."""
    stage = state.pair.stage
    if stage is None:
        return {"guessed": [], "fused": []}
    fusion = stage.fusion_of(state.selected.id) if state.selected else None
    counterparts = state.pair.counterparts.get(state.selected.id, ()) if state.selected else ()
    return {
        "guessed": [each for each in window if each in stage.guessed],
        "fused": [member.id for member in fusion.members] if fusion else list(counterparts),
    }


def _marks(projection: Projection) -> list[tuple[float, str]]:
    """For the overview strip: how far down the scene the changes are, from 0 to 1."""
    scene = projection.scene
    _, top, _, bottom = scene.extent
    per_pixel, positions = _OVERVIEW_BANDS / (bottom - top or 1), scene.layout.positions
    bands = {
        round((positions[node][1] - top) * per_pixel): mark
        for node, mark in projection.marks.items()
        if node in positions
    }
    return [(band / _OVERVIEW_BANDS, mark) for band, mark in bands.items()]
