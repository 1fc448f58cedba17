"""The data of an exported page: a slide for each position of the run, or for each stop of a guide."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from dash import html

import passes
from workbench.actions.changed_nodes import changes_in_order
from workbench.actions.moves import MOVES
from workbench.drawing.projection import projection_of
from workbench.export.deltas import TableDeltas
from workbench.export.markup import ENTER
from workbench.export.pool import Pool
from workbench.export.views import Json, OtherScopes, Track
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
SLIDES_WITH_PHASES = 1_000
"""A longer run is exported without its phases, which are most of its slides."""
CHECKED_STEPS = 200
"""A longer run is checked only if the address says ``checks=on``: that takes longer than all the rest."""
_INSTEAD = "Export a workspace instead, or a shorter run."
_TEXT_TABS = ("symbols", "why-not", "checks", "history", "attributes")
"""Besides Changes, the tabs that a slide can show without a server."""
_KEPT_KEYS = ("diff", "boxes", "names", "inputs", "rtol", "atol")


def deck(resolve: Resolve, state: PageState) -> Json:
    """The slides, their pool of markup, views of subgraphs, and the first slide."""
    _check(len(state.timeline.input.nodes_in(state.scope)), MAX_NODES, "nodes in one drawing")
    source = state.timeline.source
    unchecked, has_phases = "", True
    if source.guide.has_stops:
        states = list(map(resolve, source.guide.stops(source, state.address)))
        moves, start, actions = _turns(len(states)), 0, ("select", "turn")
    else:
        positions = list(_positions(state.timeline))
        if len(positions) > SLIDES_WITH_PHASES and any(each.phase is not None for each in positions):
            has_phases = False
            positions = [each for each in positions if each.phase is None or each == state.position]
        _check(len(positions), MAX_SLIDES, "passes, steps and phases")
        kept = {key: state.address.query.get(key) for key in _KEPT_KEYS}
        unchecked = _why_unchecked(state)
        address = Address().changed(checks="off" if unchecked else None, **kept)
        states = [replace(state, address=address, position=each) for each in positions]
        moves, start, actions = (
            _moves(state.timeline, positions),
            positions.index(state.position),
            ("select", "go"),
        )
    recorder = _Recorder(resolve, actions, unchecked)
    slides: list[Json] = []
    for number, (each, ways) in enumerate(zip(states, moves, strict=True), 1):
        report(f"Exporting slide {number:,} of {len(states):,}")
        slides.append({**recorder.slide(each, len(slides)), "moves": ways})
    scopes, pool = recorder.other_scopes.views, list(recorder.pool.pieces)
    return {"slides": slides, "scopes": scopes, "pool": pool, "start": start, "hasPhases": has_phases}


def _why_unchecked(state: PageState) -> str:
    """Empty if the steps are to be checked."""
    asked, steps = state.address.get("checks"), sum(len(each.steps) for each in state.timeline.stages())
    if asked == "off":
        return "Not checked: the checks were off when this page was exported"
    if asked != "on" and steps > CHECKED_STEPS:
        return f"Not checked: an export checks up to {CHECKED_STEPS} steps, and this has {steps:,}"
    return ""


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

    def reached(name: str, position: Position) -> int:
        there = timeline.nearest(MOVES[name](timeline, position))
        return numbers[there] if there in numbers else reached(name.replace("phase", "step"), position)

    return [{name: reached(name, position) for name in MOVES} for position in positions]


def _turns(total: int) -> list[dict[str, int]]:
    """On a guide's tour, every key goes to the next or the previous stop."""
    return [
        {"start": 0, "end": total - 1}
        | {name: min(number + 1, total - 1) for name in MOVES if name.startswith("next")}
        | {name: max(number - 1, 0) for name in MOVES if name.startswith("previous")}
        for number in range(total)
    ]


class _Recorder:
    def __init__(self, resolve: Resolve, actions: tuple[str, ...], unchecked: str) -> None:
        """`unchecked` says why the steps have no verdicts, if they have none."""
        self.pool = Pool((*actions, ENTER), _check_characters)
        self.other_scopes = OtherScopes(self.pool, MAX_NODES)
        self._resolve, self._unchecked = resolve, unchecked
        self._closed_passes: dict[Hashable, html.Div] = {}
        self._track, self._tables = Track(self.pool), TableDeltas()

    def slide(self, state: PageState, number: int) -> Json:
        state = replace(state, address=state.address.changed(lens=None, panes=None))
        projection = projection_of(state)
        _check(len(projection.scene), MAX_NODES, "nodes in one drawing")
        tab = next((each for each in TABS if each.key == state.address.get("tab") in _TEXT_TABS), changes.TAB)
        regions: dict[str, Children] = {
            **sidebar.offline_regions(self._resolve, state, self._closed_passes),
            "step-story": stepper.description(state, self._unchecked),
            "before-legend": panes.legend("before", state),
            "after-legend": panes.legend("after", state),
            "symbols-legend": panes.symbols(state),
            "tab-name": tab.label,
            "tab-body": tab.render(state),
        }
        self.other_scopes.record(state, number)
        return {
            **self._track.view(state, projection),
            "at": str(state.position),
            "regions": {name: self.pool.markup(each) for name, each in regions.items()},
            "tables": self.pool.numbers(self._tables.advance(state)),
            "marked": [
                (str(each), state.pair.changes[each].node.scope)
                for each in changes_in_order(state, projection)
            ],
            "selected": state.selected.id if state.selected else None,
            "hidesOutcome": state.hides_outcome,
        }


def _check_characters(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise passes.Error(
            f"An HTML export holds up to {MAX_CHARACTERS // 10**6} MB of drawings and tables, "
            f"and this has more. {_INSTEAD}"
        )
