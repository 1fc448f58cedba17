"""What the two panes are sent: a window of the scene, and where to look."""

from typing import Any

from workbench.drawing.elements import elements
from workbench.drawing.layout import Point
from workbench.drawing.picture import paint
from workbench.state.recorded import Recorded
from workbench.state.sights import Sight, sight_of, spot_of
from workbench.state.view import View

WINDOW = 300
"""The nodes in a pane at once, whatever the size of the graph."""
_OVERVIEW_BANDS = 200
FOCUS_NODES = 200
"""The changed nodes that the camera tries to bring into view."""


def frame(view: View, centre: Point | None = None) -> dict[str, Any]:
    """The window around `centre`; without one, around what this moment is about, with the camera told so."""
    sight = sight_of(view)
    scene = sight.scene
    subject = sight.folding.shown_as(view.of_interest.id) if view.of_interest else None
    at = spot_of(scene, subject)
    window, reach = scene.nearest(centre or at, WINDOW)
    changed = [each for each in sight.changes if each in scene]
    focus = scene.bounds(changed[:FOCUS_NODES]) if changed and not view.selected else [*at, *at]
    return {
        "address": str(view.address),
        "scene": id(scene),
        "before": elements(paint(scene, sight.before, window, sight.changes)),
        "after": elements(paint(scene, sight.after, window, sight.changes)),
        "selected": subject if view.selected else None,
        **_matching(view, window),
        "window": {"centre": centre or at, "reach": reach},
        "bounds": scene.bounds(),
        "drawn": scene.bounds([each for each in window if each in sight.before or each in sight.after]),
        "camera": None if centre else {"anchor": at, "focus": focus},
        "marks": _marks(sight, changed),
    }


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


def _marks(sight: Sight, changed: list[int]) -> list[tuple[float, str]]:
    """For the overview strip: how far down the scene the changes are, from 0 to 1."""
    _, top, _, bottom = sight.scene.bounds()
    per_pixel = _OVERVIEW_BANDS / (bottom - top or 1)
    bands = {round((sight.scene.layout.positions[each][1] - top) * per_pixel): each for each in changed}
    return [(band / _OVERVIEW_BANDS, sight.changes[each].mark) for band, each in bands.items()]
