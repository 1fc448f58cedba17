"""What the checks say, in brief: on the line of the current step, and on the rows of the pipeline."""

from collections.abc import Sequence

from dash import html

from passes._support.wording import count, reaching
from passes.analysis import StepCheck
from workbench.runtime.background import TaskPoll, TaskResult
from workbench.state import check_tasks
from workbench.state.address import Position
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does
from workbench.ui.live import live
from workbench.wording import short_name


def kind_of(check: StepCheck) -> str:
    return "bad" if check.has_error else "same" if check.status == "same" else "unchecked"


def sentence(check: StepCheck) -> str:
    """An error goes before the values, which can be the same in a graph that is broken."""
    if check.has_error:
        return "✕ Differs" if check.status == "differs" else "✕ Breaks an invariant"
    text = check.sentence[0].upper() + check.sentence[1:]
    return f"✓ {text}" if check.status == "same" else text


def current_check(state: PageState, poll: TaskPoll) -> TaskResult[StepCheck] | None:
    """None where there is no step to check."""
    step = state.pair.step
    if step is None or not check_tasks.has_verdict(state):
        return None
    if check := check_tasks.known_check(state, step):
        return TaskResult(check)
    return poll.result_of(check_tasks.step_task(state, step))


@live
def step_verdict(state: PageState, poll: TaskPoll, _: str) -> Children:
    """A phase is half done, and so has no verdict."""
    if state.position.phase is not None or (result := current_check(state, poll)) is None:
        return None
    if (check := result.value) is None:
        return html.Span(f"Not checked: {result.error}" if result.error else "Checking…", className="verdict")
    hint = str(check.counterexample or "Show the checks")
    reached = check.counterexample.reaches.partition(",")[0] if check.counterexample else ""
    text = f"{sentence(check)}, and {reaching(short_name(reached, 40))}" if reached else sentence(check)
    return button(text, does("set", tab="checks"), f"verdict {kind_of(check)}", hint)


def row_mark(state: PageState, position: Position) -> Children:
    """For the row of a pass or of a step."""
    is_checked = check_tasks.is_on(state) and check_tasks.checkable(state, position.stage)
    return _row_mark(state, position) if is_checked and position.phase is None else None


@live
def _row_mark(state: PageState, poll: TaskPoll, at: str) -> Children:
    position = state.timeline.nearest(Position.parse(at))
    if (stage := check_tasks.checkable(state, position.stage)) is None:
        return None
    if position.step is not None and (check := check_tasks.known_check(state, stage.steps[position.step])):
        return _mark([check], sentence(check))
    if (checks := poll.result_of(check_tasks.stage_task(state, position.stage, stage)).value) is None:
        return None
    if position.step is not None:
        return _mark([checks[position.step]], sentence(checks[position.step]))
    return _mark(checks, tally(checks))


def kind_mark(state: PageState, position: Position) -> Children:
    """For the row of all the steps that are like the one at `position`."""
    is_checked = check_tasks.is_on(state) and check_tasks.checkable(state, position.stage)
    return _kind_mark(state, position) if is_checked else None


@live
def _kind_mark(state: PageState, poll: TaskPoll, at: str) -> Children:
    position = state.timeline.nearest(Position.parse(at))
    if position.step is None or (stage := check_tasks.checkable(state, position.stage)) is None:
        return None
    if (checks := poll.result_of(check_tasks.stage_task(state, position.stage, stage)).value) is None:
        return None
    alike = [checks[number] for number in stage.kind_of(position.step).steps]
    return _mark(alike, tally(alike))


def _mark(checks: Sequence[StepCheck], hint: str) -> html.Span:
    """A tick only if the values of every step were compared."""
    kinds = set(map(kind_of, checks))
    kind = "bad" if "bad" in kinds else "unchecked" if "unchecked" in kinds else "same"
    sign = {"bad": "⚑", "same": "✓", "unchecked": "–"}[kind]
    return html.Span(sign, className=f"check-mark {kind}", title=hint)


def tally(checks: Sequence[StepCheck]) -> str:
    """``5 steps: 1 bad, 4 the same``"""
    kinds = list(map(kind_of, checks))
    words = {"bad": "bad", "same": "the same", "unchecked": "not checked"}
    parts = (f"{kinds.count(kind):,} {word}" for kind, word in words.items() if kind in kinds)
    return f"{count(len(checks), 'step')}: {', '.join(parts)}"
