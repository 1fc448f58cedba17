"""What the checks say, in brief: on the line of the current step, and on the rows of the pipeline."""

from collections.abc import Sequence

from dash import html

from passes.analysis import StepCheck
from workbench.ui.live import live
from workbench.ui.components import Children, button, does
from workbench.state import check_tasks as checking
from workbench.state.address import Position
from workbench.runtime.background import Answer, Inquiry
from workbench.state.page_state import View
from workbench.wording import count


def kind_of(check: StepCheck) -> str:
    return "bad" if check.has_error else "same" if check.status == "same" else "unchecked"


def sentence(check: StepCheck) -> str:
    """An error goes before the values, which can be the same in a graph that is broken."""
    if check.has_error:
        return "✕ Differs" if check.status == "differs" else "✕ Breaks an invariant"
    text = check.sentence[0].upper() + check.sentence[1:]
    return f"✓ {text}" if check.status == "same" else text


def current_check(view: View, inquiry: Inquiry) -> Answer[StepCheck] | None:
    """None where there is no step to check."""
    step = view.moment.step
    if step is None or not checking.is_on(view) or not checking.checkable(view, view.position.stage):
        return None
    if check := checking.known_check(view, step):
        return Answer(check)
    return inquiry.ask(checking.step_errand(view, step))


@live
def step_verdict(view: View, inquiry: Inquiry, _: str) -> Children:
    """A phase is half done, and so has no verdict."""
    if view.position.phase is not None or (answer := current_check(view, inquiry)) is None:
        return None
    if (check := answer.value) is None:
        return html.Span(f"Not checked: {answer.error}" if answer.error else "Checking…", className="verdict")
    hint = str(check.counterexample or "Show the checks")
    return button(sentence(check), does("set", tab="checks"), f"verdict {kind_of(check)}", hint)


def row_mark(view: View, position: Position) -> Children:
    """For the row of a pass or of a step."""
    is_checked = checking.is_on(view) and checking.checkable(view, position.stage)
    return _row_mark(view, position) if is_checked and position.phase is None else None


@live
def _row_mark(view: View, inquiry: Inquiry, at: str) -> Children:
    position = view.timeline.nearest(Position.parse(at))
    if (stage := checking.checkable(view, position.stage)) is None:
        return None
    if position.step is not None and (check := checking.known_check(view, stage.steps[position.step])):
        return _mark([check], sentence(check))
    if (checks := inquiry.ask(checking.stage_errand(view, position.stage, stage)).value) is None:
        return None
    if position.step is not None:
        return _mark([checks[position.step]], sentence(checks[position.step]))
    return _mark(checks, tally(checks))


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
