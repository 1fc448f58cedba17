"""What the two panes are sent: a window of the scene, and where to look.

A page says which frame it holds. If the cache still knows that one, only the nodes that differ are sent.
"""

import secrets
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from workbench.drawing.elements import Element, elements
from workbench.drawing.layout import Point
from workbench.drawing.node_drawing import NodeDrawing, node_drawings
from workbench.drawing.picture import paint
from workbench.drawing.projection import Projection, anchor_of, projection_of, scene_key
from workbench.drawing.scene import Scene
from workbench.state.page_state import PageState

WINDOW = 300
"""The nodes in a pane at once, whatever the size of the graph."""
_OVERVIEW_BANDS = 200
_FOCUS_NODES = 200
"""The changed nodes that the camera tries to bring into view."""


@dataclass(frozen=True)
class _Sent:
    scene: Scene
    key: Hashable
    """Two models can share a scene, and comparing their nodes would read all of their weights."""
    before: Mapping[int, NodeDrawing]
    after: Mapping[int, NodeDrawing]


def frame(state: PageState, centre: Point | None = None, held: str = "") -> dict[str, Any]:
    """The window around `centre`. Without one, the window and the camera go to the node of interest."""
    projection = projection_of(state)
    scene = projection.scene
    subject = projection.collapsed.shown_as(state.of_interest.id) if state.of_interest else None
    at = anchor_of(scene, subject)
    window, reach = scene.nearest(centre or at, WINDOW)
    return {
        "address": str(state.address),
        "scene": id(scene),
        **_panes(state, projection, window, held),
        "selected": subject if state.selected else None,
        **_matching(state, window),
        "window": {"centre": centre or at, "reach": reach},
        "simplified": scene.layout.simplified,
        "bounds": scene.bounds(),
        "drawn": scene.bounds(
            [each for each in window if each in projection.before or each in projection.after]
        ),
        **(
            {}
            if centre
            else {"camera": camera(state, scene, at, projection.changes), "marks": _marks(projection)}
        ),
    }


def camera(state: PageState, scene: Scene, at: Point, changed: Iterable[int]) -> dict[str, Any]:
    """The point to look at, and the box around the changes, which is shown instead if it fits."""
    focus = [] if state.selected else list(islice((each for each in changed if each in scene), _FOCUS_NODES))
    return {
        "anchor": at,
        "focus": scene.bounds(focus) if focus else [*at, *at],
        "hasLegend": bool(state.pair.after.axes),
    }


def _panes(state: PageState, projection: Projection, window: list[int], held: str) -> dict[str, Any]:
    cache, scene, name = state.timeline.cache, projection.scene, secrets.token_hex(8)
    sent = _Sent(
        scene,
        scene_key(state),
        *(
            node_drawings(scene, graph, window, projection.changes)
            for graph in (projection.before, projection.after)
        ),
    )
    last: _Sent | None = cache.take(("frame", held))
    if last is None or (last.scene, last.key) != (scene, sent.key):
        held, last = "", _Sent(scene, None, {}, {})
    cache.put(("frame", name), sent, 1 + len(window))
    return {
        "name": name,
        "patches": held,
        "before": _patch(scene, last.before, sent.before),
        "after": _patch(scene, last.after, sent.after),
    }


def _patch(
    scene: Scene, old: Mapping[int, NodeDrawing], new: Mapping[int, NodeDrawing]
) -> dict[int, list[Element]]:
    """The elements of each node that differs. One that has gone has none."""
    stale = (drawing for node, drawing in new.items() if old.get(node) != drawing)
    gone: dict[int, list[Element]] = {node: [] for node in old if node not in new}
    return gone | elements(paint(scene, stale), scene.layout.positions)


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
    _, top, _, bottom = projection.scene.bounds()
    changed = (each for each in projection.changes if each in projection.scene)
    per_pixel = _OVERVIEW_BANDS / (bottom - top or 1)
    bands = {round((projection.scene.layout.positions[each][1] - top) * per_pixel): each for each in changed}
    return [(band / _OVERVIEW_BANDS, projection.changes[each].mark) for band, each in bands.items()]
