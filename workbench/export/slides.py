"""The data of an exported page: a slide for each position of the run, or for each stop of a guide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import passes
from workbench.actions.moves import MOVES
from workbench.drawing.frames import outline_kinds
from workbench.drawing.framing import framing
from workbench.drawing.projection import projection_of
from workbench.export.deltas import PaneDeltas, TableDeltas
from workbench.export.markup import markup
from workbench.export.shapes import outline
from workbench.panels import panes, sidebar, stepper
from workbench.panels.tabs import TABS, changes
from workbench.runtime.jobs import report
from workbench.state.address import RESULT, Address, Position
from workbench.state.page_state import PageState, Resolve
from workbench.state.timeline import Timeline
from workbench.ui.components import Children

MAX_NODES = 3_000
"""In one drawing. The exported page holds all of them at once."""
MAX_SLIDES = 5_000
MAX_CHARACTERS = 100_000_000
"""Of all markup before compression, which is what the reader's browser has to hold."""
CHECKED_SLIDES = 200
"""A longer run is exported without the checks, which would take longer than all the rest."""
_INSTEAD = "Export a workspace instead, or a shorter run."
_TEXT_TABS = ("symbols", "why-not", "checks", "history", "attributes")
"""Besides Changes, the tabs that a slide can show without a server."""
_KEPT_KEYS = ("diff", "boxes", "names")

Json = dict[str, Any]


def deck(resolve: Resolve, state: PageState) -> Json:
    """The slides, the pool of markup that they refer to by number, and the slide to start on."""
    _check(len(state.timeline.input.nodes_in(state.scope)), MAX_NODES, "nodes in one drawing")
    source = state.timeline.source
    if source.guide.has_stops:
        states = list(map(resolve, source.guide.stops(source, state.address)))
        moves, start, actions = _turns(len(states)), 0, ("select", "turn")
    else:
        positions = list(_positions(state.timeline))
        _check(len(positions), MAX_SLIDES, "passes, steps and phases")
        is_short = state.timeline.is_small and len(positions) <= CHECKED_SLIDES
        checks = state.address.query.get("checks") if is_short else "off"
        address = Address().changed(
            checks=checks, **{key: state.address.query.get(key) for key in _KEPT_KEYS}
        )
        states = [replace(state, address=address, position=each) for each in positions]
        moves, start, actions = (
            _moves(state.timeline, positions),
            positions.index(state.position),
            ("select", "go"),
        )
    recorder = _Recorder(resolve, actions)
    slides = []
    for number, (each, ways) in enumerate(zip(states, moves, strict=True), 1):
        report(f"Exporting slide {number:,} of {len(states):,}")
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
    """On a guide's tour, every key goes to the next or the previous stop."""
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
        self._before, self._after, self._tables = PaneDeltas(), PaneDeltas(), TableDeltas()
        self._layout: object = None
        self._scenes = 0

    def slide(self, state: PageState) -> Json:
        state = replace(state, address=state.address.changed(lens=None, panes=None))
        projection = projection_of(state)
        scene, framed = projection.scene, framing(state, projection)
        _check(len(scene), MAX_NODES, "nodes in one drawing")
        self._scenes += scene.layout is not self._layout
        self._layout = scene.layout
        tab = next((each for each in TABS if each.key == state.address.get("tab") in _TEXT_TABS), changes.TAB)
        regions: dict[str, Children] = {
            **sidebar.offline_regions(self._resolve, state),
            "step-story": stepper.description(state),
            "before-legend": panes.legend("before", state),
            "after-legend": panes.legend("after", state),
            "symbols-legend": panes.symbols(state),
            "tab-name": tab.label,
            "tab-body": tab.render(state),
        }
        return {
            "at": str(state.position),
            "regions": {name: self._number(markup(each, self._actions)) for name, each in regions.items()},
            "before": self._numbers(self._before.advance(projection.before)),
            "after": self._numbers(self._after.advance(projection.after)),
            "tables": self._numbers(self._tables.advance(state)),
            "selected": state.selected.id if state.selected else None,
            "hidesOutcome": state.hides_outcome,
            "scene": self._scenes,
            "panes": projection.panes,
            "outlines": {
                side: outline(framed.outline, kind) for side, kind in outline_kinds(state, projection).items()
            },
            "bounds": scene.extent,
            "camera": framed.as_camera(state),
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
