"""The actions that move through a run."""

from collections.abc import Callable
from dataclasses import replace

import passes
from workbench.actions.table import ActionRequest, ActionTable, Notice
from workbench.state.address import RESULT, Address, Position
from workbench.state.keys import Lifetime
from workbench.state.page_state import PageState
from workbench.state.timeline import Timeline

ACTIONS = ActionTable()


@ACTIONS.add("go")
def _go(request: ActionRequest) -> Address:
    moved = move_to(request.state, Position.parse(request.text("at")))
    return moved.changed(node=request.text("node")) if request.text("node") else moved


MOVES: dict[str, Callable[[Timeline, Position], Position]] = {
    "next-step": Timeline.next_step,
    "previous-step": Timeline.previous_step,
    "next-kind": Timeline.next_kind,
    "previous-kind": Timeline.previous_kind,
    "next-pass": Timeline.next_pass,
    "previous-pass": Timeline.previous_pass,
    "next-phase": Timeline.next_phase,
    "previous-phase": Timeline.previous_phase,
    "start": lambda timeline, position: Position(),
    "end": lambda timeline, position: Position(RESULT),
}


@ACTIONS.add("move")
def _move(request: ActionRequest) -> Address:
    if (move := MOVES.get(request.text("to"))) is None:
        raise passes.Error(f"There is no move {request.text('to')!r}.")
    return move_to(request.state, move(request.state.timeline, request.state.position))


def move_to(state: PageState, position: Position) -> Address:
    """The selection comes along if something happens to that node there, or its history is on show."""
    if state.hides_outcome:
        raise Notice("The run waits here until you answer the question, or press Reveal.")
    position = state.timeline.nearest(position)
    there = replace(state, position=position)
    selected = state.address.number("node")
    keeps = (
        position == state.position or state.address.get("tab") == "history" or selected in there.pair.changes
    )
    return state.address.without(Lifetime.SELECTION).changed(at=position, node=selected if keeps else None)


@ACTIONS.add("read-all")
def _read_all(request: ActionRequest) -> Address:
    """Compute every stage and stay in place."""
    request.state.timeline.stages()
    return request.state.address
