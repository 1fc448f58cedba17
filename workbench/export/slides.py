"""A run, a diff or a lesson as the data of an exported page: a slide for each place that one can step to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import passes
from workbench.drawing.scene import Scene
from workbench.export.markup import markup
from workbench.export.deltas import PaneTrack, TableTrack
from workbench.lessons.stops import Resolve, lesson_views
from workbench.panels import lesson, panes, pipeline, stepper
from workbench.ui.components import Children
from workbench.panels.tabs import TABS, changes
from workbench.actions.moves import MOVES
from workbench.state.address import RESULT, Address, Position
from workbench.drawing.frames import camera
from workbench.runtime.jobs import report
from workbench.drawing.projection import scene_of, spot_of
from workbench.state.timeline import Timeline
from workbench.state.page_state import View

MAX_NODES = 3_000
"""In one drawing. The exported page holds all of them at once."""
MAX_SLIDES = 5_000
MAX_CHARACTERS = 100_000_000
"""Of all markup before compression, which is what the reader's browser has to hold."""
CHECKED_SLIDES = 200
"""A longer run is exported without the checks, which would take longer than all the rest."""
_INSTEAD = "Export a workspace instead, or a shorter run."
_TEXT_TABS = ("symbols", "why-not", "checks", "history", "attributes")
"""Besides Changes, the tabs that a lesson can show without a server."""

Json = dict[str, Any]


def deck(resolve: Resolve, view: View) -> Json:
    """The slides, the pool of markup that they refer to by number, and the slide to start on."""
    _check(len(view.timeline.input.nodes_in(view.scope)), MAX_NODES, "nodes in one drawing")
    if view.timeline.source.lesson:
        views = list(lesson_views(resolve, view))
        moves, start, actions = _turns(len(views)), 0, ("select", "turn")
    else:
        positions = list(_positions(view.timeline))
        _check(len(positions), MAX_SLIDES, "passes, steps and phases")
        is_short = view.timeline.is_small and len(positions) <= CHECKED_SLIDES
        checks = view.address.query.get("checks") if is_short else "off"
        address = Address().changed(diff=view.address.query.get("diff"), checks=checks)
        views = [replace(view, address=address, position=each) for each in positions]
        moves, start, actions = (
            _moves(view.timeline, positions),
            positions.index(view.position),
            ("select", "go"),
        )
    recorder = _Recorder(resolve, actions)
    slides = []
    for number, (each, ways) in enumerate(zip(views, moves, strict=True), 1):
        report(f"Exporting slide {number:,} of {len(views):,}")
        slides.append({**recorder.slide(each), "moves": ways})
    return {"slides": slides, "pool": list(recorder.pool), "start": start}


def _check(number: int, limit: int, what: str) -> None:
    if number > limit:
        raise passes.Error(
            f"An HTML export holds up to {limit:,} {what}, and this has {number:,}. {_INSTEAD}"
        )


def _positions(timeline: Timeline) -> Iterator[Position]:
    yield Position()
    for index, stage in enumerate(timeline.stages()):
        yield Position(index)
        for number, step in enumerate(stage.steps):
            yield from (Position(index, number, phase) for phase in (None, *range(len(step.phases))))
    if timeline.nearest(Position(RESULT)) == Position(RESULT):
        yield Position(RESULT)


def _moves(timeline: Timeline, positions: Sequence[Position]) -> list[dict[str, int]]:
    """Where each key leads from each slide, so that the exported page needs no rules of its own."""
    numbers = {position: number for number, position in enumerate(positions)}
    return [
        {name: numbers[timeline.nearest(move(timeline, position))] for name, move in MOVES.items()}
        for position in positions
    ]


def _turns(total: int) -> list[dict[str, int]]:
    """In a lesson, every key turns the page."""
    return [
        {"start": 0, "end": total - 1}
        | {name: min(number + 1, total - 1) for name in MOVES if name.startswith("next")}
        | {name: max(number - 1, 0) for name in MOVES if name.startswith("previous")}
        for number in range(total)
    ]


class _Recorder:
    def __init__(self, resolve: Resolve, actions: tuple[str, ...]) -> None:
        self._resolve = resolve
        self.pool = {"": 0}
        self._characters = 0
        self._actions = actions
        self._before, self._after, self._tables = PaneTrack(), PaneTrack(), TableTrack()
        self._scene: Scene | None = None
        self._scenes = 0

    def slide(self, view: View) -> Json:
        scene, moment = scene_of(view), view.moment
        _check(len(scene), MAX_NODES, "nodes in one drawing")
        self._scenes += scene is not self._scene
        self._scene = scene
        tab = next((each for each in TABS if each.key == view.address.get("tab") in _TEXT_TABS), changes.TAB)
        regions: dict[str, Children] = {
            "lesson": lesson.card(self._resolve, view, takes_guesses=False),
            "pipeline": pipeline.render(view),
            "step-story": stepper.story(view),
            "before-legend": panes.legend("before", view),
            "after-legend": panes.legend("after", view),
            "tab-name": tab.label,
            "tab-body": tab.render(view),
        }
        return {
            "at": str(view.position),
            "regions": {name: self._number(markup(each, self._actions)) for name, each in regions.items()},
            "before": self._numbers(self._before.advance(scene, moment.before, moment.changes)),
            "after": self._numbers(self._after.advance(scene, moment.after, moment.changes)),
            "tables": self._numbers(self._tables.advance(scene, view)),
            "selected": view.selected.id if view.selected else None,
            "veiled": view.is_veiled,
            "scene": self._scenes,
            "bounds": scene.bounds(),
            "camera": camera(
                view, scene, spot_of(scene, view.of_interest.id if view.of_interest else None), moment.changes
            ),
        }

    def _number(self, content: str) -> int:
        if content not in self.pool:
            self._characters += len(content)
            if self._characters > MAX_CHARACTERS:
                raise passes.Error(
                    f"An HTML export holds up to {MAX_CHARACTERS // 10**6} MB of drawings and tables, "
                    f"and this has more. {_INSTEAD}"
                )
        return self.pool.setdefault(content, len(self.pool))

    def _numbers(self, delta: Mapping[int, str]) -> dict[int, int]:
        return {node: self._number(content) for node, content in delta.items()}
