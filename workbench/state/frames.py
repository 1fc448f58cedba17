"""What the two panes are sent: a window of the scene, and where to look."""

from typing import Any

from passes import Stage
from workbench.drawing.elements import elements
from workbench.drawing.layout import Point, lay_out
from workbench.drawing.picture import paint
from workbench.drawing.scene import Scene, union_of
from workbench.state.address import INPUT, RESULT
from workbench.state.timeline import SMALL_GRAPH
from workbench.state.view import View

WINDOW = 300
"""The nodes in a pane at once, whatever the size of the graph."""
_OVERVIEW_BANDS = 200
_FOCUS_NODES = 200


def scene_of(view: View) -> Scene:
    """One scene serves a whole pass, or on a small graph the whole run."""
    timeline, index = view.timeline, view.position.stage
    if timeline.is_small and _fits_one_scene(view, timeline.stages()):
        index = RESULT

    def build() -> Scene:
        timeline.job.report("Laying out the graph")
        stages = timeline.stages() if index == RESULT else [] if index == INPUT else [view.moment.stage]
        first = stages[0].before if stages and stages[0] else timeline.input
        union = union_of(first, filter(None, stages), view.scope)
        # Passes that change no edge have the same union, and so share the layout.
        return timeline.cache.get(
            union, lambda: Scene(union, lay_out(dict(union.widths), union.edges)), _weight
        )

    return timeline.cache.get(("scene", timeline.key(index), index, view.scope), build, _weight)


def _weight(scene: Scene) -> int:
    return 10 + len(scene) // 2


def _fits_one_scene(view: View, stages: list[Stage]) -> bool:
    added = sum(
        change.before is None for stage in stages for step in stage.steps for change in step.changes.values()
    )
    return len(view.timeline.input) + added <= SMALL_GRAPH


def frame(view: View, centre: Point | None = None) -> dict[str, Any]:
    """The window around `centre`; without one, around what this moment is about, with the camera told so."""
    scene, moment = scene_of(view), view.moment
    anchor = view.of_interest.id if view.of_interest and view.of_interest.id in scene else scene.first()
    at = (0.0, 0.0) if anchor is None else scene.layout.positions[anchor]
    window, reach = scene.nearest(centre or at, WINDOW)
    changed = [each for each in moment.changes if each in scene]
    focus = [view.selected.id] if view.selected and view.selected.id in scene else changed[:_FOCUS_NODES]
    present = [each for each in window if each in moment.before or each in moment.after]
    return {
        "address": str(view.address),
        "scene": id(scene),
        "before": elements(paint(scene, moment.before, window, moment.changes)),
        "after": elements(paint(scene, moment.after, window, moment.changes)),
        "selected": view.selected.id if view.selected else None,
        "window": {"centre": centre or at, "reach": reach},
        "bounds": scene.bounds(),
        "drawn": scene.bounds(present),
        "camera": None if centre else {"anchor": at, "focus": scene.bounds(focus) if focus else [*at, *at]},
        "marks": _marks(scene, view, changed),
    }


def _marks(scene: Scene, view: View, changed: list[int]) -> list[tuple[float, str]]:
    """For the overview strip: how far down the scene the changes are, from 0 to 1."""
    _, top, _, bottom = scene.bounds()
    bands = {
        round((scene.layout.positions[each][1] - top) / (bottom - top or 1) * _OVERVIEW_BANDS): each
        for each in changed
    }
    return [(band / _OVERVIEW_BANDS, view.moment.changes[each].mark) for band, each in bands.items()]
