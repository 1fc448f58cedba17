"""Moving through a lesson, and answering its questions."""

import passes
from workbench.lessons.stops import answer_at, bare, stop_number
from workbench.actions.moves import Request, action, move_to
from workbench.state.address import VEIL, Address

_LONGEST_GUESS = 300


@action("turn")
def _turn(request: Request) -> Address:
    """To the next or the previous stop; an open question is revealed first. Outside a lesson, by a step."""
    view, is_forward = request.view, request.text("to") != "previous"
    if (lesson := view.timeline.source.lesson) is None:
        move = view.timeline.next_step if is_forward else view.timeline.previous_step
        return move_to(view, move(view.position))
    if is_forward and view.is_veiled:
        return view.address.changed(**{VEIL: None})
    number = stop_number(lesson, view.address) + (1 if is_forward else -1)
    return bare(view.address, number) if 1 <= number <= len(lesson.stops) else view.address


@action("guess")
def _guess(request: Request) -> Address:
    view, guess = request.view, request.text("guess").strip()
    lesson = view.timeline.source.lesson
    answer = answer_at(request.bench.view, lesson, view.address) if lesson else None
    if answer is None:
        raise passes.Error("There is no question here.")
    if not 0 < len(guess) <= _LONGEST_GUESS:
        raise passes.Error("Type a short prediction, or press Reveal.")
    # A guess that cannot be read is refused here, so that it can be mended before the answer shows.
    answer.accepts(guess)
    return view.address.changed(guess=guess, **{VEIL: None})
