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
from workbench.drawing.node_drawing import Motif, motifs
from workbench.drawing.picture import paint
from workbench.drawing.scene import Scene
from workbench.state.recorded import Recorded
from workbench.drawing.projection import Sight, sight_of, span_of, spot_of
from workbench.state.page_state import View

WINDOW = 300
"""The nodes in a pane at once, whatever the size of the graph."""
_OVERVIEW_BANDS = 200
_FOCUS_NODES = 200
"""The changed nodes that the camera tries to bring into view."""


@dataclass(frozen=True)
class _Sent:
    scene: Scene
    span: Hashable
    """Two models can share a scene, and comparing their nodes would read all of their weights."""
    before: Mapping[int, Motif]
    after: Mapping[int, Motif]


def frame(view: View, centre: Point | None = None, held: str = "") -> dict[str, Any]:
    """The window around `centre`; without one, around what this moment is about, with the camera told so."""
    sight = sight_of(view)
    scene = sight.scene
    subject = sight.folding.shown_as(view.of_interest.id) if view.of_interest else None
    at = spot_of(scene, subject)
    window, reach = scene.nearest(centre or at, WINDOW)
    return {
        "address": str(view.address),
        "scene": id(scene),
        **_panes(view, sight, window, held),
        "selected": subject if view.selected else None,
        **_matching(view, window),
        "window": {"centre": centre or at, "reach": reach},
        "simplified": scene.layout.simplified,
        "bounds": scene.bounds(),
        "drawn": scene.bounds([each for each in window if each in sight.before or each in sight.after]),
        **({} if centre else {"camera": camera(view, scene, at, sight.changes), "marks": _marks(sight)}),
    }


def camera(view: View, scene: Scene, at: Point, changed: Iterable[int]) -> dict[str, Any]:
    """The point to look at, and the box around the changes, which is shown instead if it fits."""
    focus = [] if view.selected else list(islice((each for each in changed if each in scene), _FOCUS_NODES))
    return {
        "anchor": at,
        "focus": scene.bounds(focus) if focus else [*at, *at],
        "hasLegend": bool(view.moment.after.axes),
    }


def _panes(view: View, sight: Sight, window: list[int], held: str) -> dict[str, Any]:
    cache, scene, name = view.timeline.cache, sight.scene, secrets.token_hex(8)
    sent = _Sent(
        scene,
        span_of(view),
        *(motifs(scene, graph, window, sight.changes) for graph in (sight.before, sight.after)),
    )
    last: _Sent | None = cache.take(("frame", held))
    if last is None or (last.scene, last.span) != (scene, sent.span):
        held, last = "", _Sent(scene, None, {}, {})
    cache.put(("frame", name), sent, 1 + len(window))
    return {
        "name": name,
        "patches": held,
        "before": _patch(scene, last.before, sent.before),
        "after": _patch(scene, last.after, sent.after),
    }


def _patch(scene: Scene, old: Mapping[int, Motif], new: Mapping[int, Motif]) -> dict[int, list[Element]]:
    """The elements of each node that differs. One that has gone has none."""
    stale = (motif for node, motif in new.items() if old.get(node) != motif)
    gone: dict[int, list[Element]] = {node: [] for node in old if node not in new}
    return gone | elements(paint(scene, stale), scene.layout.positions)


def _matching(view: View, window: list[int]) -> dict[str, list[int]]:
    """In a comparison: the nodes matched by a guess, and the members of the selected node's fusion."""
    stage = view.moment.stage
    if not isinstance(stage, Recorded):
        return {"guessed": [], "fused": []}
    fusion = stage.fusion_of(view.selected.id) if view.selected else None
    return {
        "guessed": [each for each in window if each in stage.guessed],
        "fused": [member.id for member in fusion.members] if fusion else [],
    }


def _marks(sight: Sight) -> list[tuple[float, str]]:
    """For the overview strip: how far down the scene the changes are, from 0 to 1."""
    _, top, _, bottom = sight.scene.bounds()
    changed = (each for each in sight.changes if each in sight.scene)
    per_pixel = _OVERVIEW_BANDS / (bottom - top or 1)
    bands = {round((sight.scene.layout.positions[each][1] - top) * per_pixel): each for each in changed}
    return [(band / _OVERVIEW_BANDS, sight.changes[each].mark) for band, each in bands.items()]
