"""Moving through a lesson, and answering its questions."""

import passes
from workbench.actions.moves import move_to
from workbench.actions.table import ActionRequest, ActionTable
from workbench.lessons.guide import lesson_of
from workbench.lessons.stops import answer_at, stop_address, stop_number
from workbench.state.address import Address

ACTIONS = ActionTable()

_LONGEST_GUESS = 300


@ACTIONS.add("turn")
def _turn(request: ActionRequest) -> Address:
    """To the next or the previous stop; an open question is revealed first. Outside a lesson, by a step."""
    state, is_forward = request.state, request.text("to") != "previous"
    if (lesson := lesson_of(state)) is None:
        move = state.timeline.next_step if is_forward else state.timeline.previous_step
        return move_to(state, move(state.position))
    if is_forward and state.hides_outcome:
        return state.address.changed(veil=None)
    number = stop_number(lesson, state.address) + (1 if is_forward else -1)
    return stop_address(state.address, number) if 1 <= number <= len(lesson.stops) else state.address


@ACTIONS.add("guess")
def _guess(request: ActionRequest) -> Address:
    state, guess = request.state, request.text("guess").strip()
    lesson = lesson_of(state)
    answer = answer_at(request.resolver.resolve, lesson, state.address) if lesson else None
    if answer is None:
        raise passes.Error("There is no question here.")
    if not 0 < len(guess) <= _LONGEST_GUESS:
        raise passes.Error("Type a short prediction, or press Reveal.")
    # A guess that cannot be read is refused here, so that it can be mended before the answer shows.
    answer.accepts(guess)
    return state.address.changed(guess=guess, veil=None)
