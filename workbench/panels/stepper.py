"""The buttons that move through a run, and what the current step says."""

from dash import html

from passes import Failure
from workbench.panels.check_marks import step_verdict
from workbench.state.page_state import PageState
from workbench.ui.components import REPEATS, Children, button, does
from workbench.ui.findings import finding_lines
from workbench.ui.plain import Plain
from workbench.ui.regions import Region
from workbench.wording import brief

_LONGEST_TITLE = 64


def component() -> html.Div:
    buttons = [
        button(
            "«", does("move", to="previous-pass"), "button", "Previous pass (Shift+←)", id="previous-pass"
        ),
        button("‹", does("move", to="previous-step"), "button", "Step back (←)", id="previous-step"),
        button("Step ›", does("move", to="next-step"), "button primary", "Next step (→)", id="next-step"),
        button("»", does("move", to="next-pass"), "button", "Next pass (Shift+→)", id="next-pass"),
        button("Run all", does("move", to="end"), "button", "Run the whole pipeline (End)", id="run-all"),
    ]
    told = Region(html.Div(id="step-story", className="step-story", role="status"), description)
    return html.Div(
        [Plain(html.Div(buttons, className="step-buttons", **REPEATS)), told], className="stepper"
    )


def _where(state: PageState) -> str:
    stage, position = state.pair.stage, state.position
    # While the outcome is hidden, the pair has no step, and their number is not given away either.
    return stage.where(position.step if state.pair.step else None, position.phase) if stage else ""


def _failure(failure: Failure) -> html.Div:
    parts: list[Children] = [html.B("Failed"), html.Span(str(failure))]
    if failure.traceback:
        parts.append(html.Pre(failure.traceback, className="traceback"))
    return html.Div(parts, className="finding error failure")


def description(state: PageState, unchecked: str = "") -> Children:
    """`unchecked` is said of a step in place of its verdict."""
    pair = state.pair
    reason = [pair.summary, html.Span(f" {pair.advice}", className="advice") if pair.advice else None]
    verdict = (
        html.Span(unchecked, className="verdict")
        if unchecked and pair.stage and pair.stage.steps
        else step_verdict(state)
    )
    title = pair.title if len(pair.title) <= _LONGEST_TITLE else brief(pair.title)
    lines = [*([_failure(pair.failure)] if pair.failure else []), *finding_lines(pair.findings)]
    return [
        html.Div(
            [html.H2(title, id="step-title", title=pair.title), html.Small(_where(state))],
            className="step-head",
        ),
        html.Div(
            [html.Span(reason, id="step-reason"), " ", verdict],
            className="step-line",
        ),
        html.Div(lines, id="findings", className="findings"),
    ]
