"""The buttons that move through a run, and what the current step says."""

from dash import html

from passes import Failure
from workbench.panels.check_marks import step_verdict
from workbench.ui.findings import finding_lines
from workbench.ui.components import Children, button, does
from workbench.ui.plain import Plain
from workbench.ui.regions import Region
from workbench.state.recorded import Recorded
from workbench.state.page_state import View


def layout() -> html.Div:
    buttons = [
        button(
            "«", does("move", to="previous-pass"), "button", "Previous pass (Shift+←)", id="previous-pass"
        ),
        button("‹", does("move", to="previous-step"), "button", "Step back (←)", id="previous-step"),
        button("Step ›", does("move", to="next-step"), "button primary", "Next step (→)", id="next-step"),
        button("»", does("move", to="next-pass"), "button", "Next pass (Shift+→)", id="next-pass"),
        button("Run all", does("move", to="end"), "button", "Run the whole pipeline (End)", id="run-all"),
    ]
    told = Region(html.Div(id="step-story", className="step-story", role="status"), story)
    return html.Div([Plain(html.Div(buttons, className="step-buttons")), told], className="stepper")


def _where(view: View) -> str:
    position, moment = view.position, view.moment
    if isinstance(moment.stage, Recorded):
        groups = len(moment.step.phases) if moment.step else 0
        group = "" if position.phase is None else f" · group {position.phase + 1:,} of {groups:,}"
        return moment.stage.name + group
    if not (moment.stage and moment.step) or position.step is None:
        return ""
    name = moment.step.pass_name or moment.stage.name
    step = f"{name} · step {position.step + 1:,} of {len(moment.stage.steps):,}"
    return (
        step
        if position.phase is None
        else f"{step} · phase {position.phase + 1} of {len(moment.step.phases)}"
    )


def _failure(failure: Failure) -> html.Div:
    parts: list[Children] = [html.B("Failed"), html.Span(str(failure))]
    if failure.traceback:
        parts.append(html.Pre(failure.traceback, className="traceback"))
    return html.Div(parts, className="finding error failure")


def story(view: View) -> Children:
    moment = view.moment
    lines = [*([_failure(moment.failure)] if moment.failure else []), *finding_lines(moment.findings)]
    return [
        html.Div([html.H2(moment.title, id="step-title"), html.Small(_where(view))], className="step-head"),
        html.Div(
            [html.Span(moment.summary, id="step-reason"), " ", step_verdict(view)],
            className="step-line",
        ),
        html.Div(lines, id="findings", className="findings"),
    ]
