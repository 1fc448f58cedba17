"""The Checks tab: the verdict on this step, and on the input and the run."""

from urllib.parse import urlencode

from dash import html

from passes import Stage
from passes._support.wording import count, shape_text
from passes.analysis import Counterexample, StepCheck
from workbench.panels.check_marks import current_check, kind_of, sentence, tally
from workbench.panels.compare.recorded_stages import unread
from workbench.panels.tabs.tab import Tab
from workbench.panels.values.controls import save_inputs_button
from workbench.runtime.background import TaskPoll
from workbench.state import check_tasks
from workbench.state.address import Position
from workbench.state.page_state import PageState
from workbench.ui.components import (
    Children,
    button,
    does,
    muted,
    side_by_side,
    table,
)
from workbench.ui.findings import finding_lines
from workbench.ui.live import live
from workbench.wording import shortened


def _counterexample(found: Counterexample) -> html.Table:
    cells = {
        "Sizes": ", ".join(f"{name} = {size}" for name, size in found.sizes.items()),
        "Output": found.output,
        "Index": "" if found.index is None else shape_text(found.index),
        "Before": str(found.before),
        "After": str(found.after),
        "Reaches": "" if found.reaches == found.output else found.reaches,
    }
    shown = {name: text for name, text in cells.items() if text}
    return table([[html.Code(text) for text in shown.values()]], list(shown), "counterexample")


def _value_buttons(state: PageState) -> html.Div:
    outside = state.pair.holder.id if state.pair.holder else None
    show = button(
        "Show the values", does("set", tab="values", trial=None, node=outside), "tool", id="show-values"
    )
    is_failing_trial = "trial" not in state.address.query
    return html.Div(
        [show, save_inputs_button(state) if is_failing_trial else None], className="check-buttons"
    )


def _why_no_check(state: PageState) -> str:
    if state.pair.failure:
        return "This pass failed and changed nothing, so its steps are not checked."
    return "Go to a step to see its verdict."


@live
def _this_step(state: PageState, poll: TaskPoll, _: str) -> Children:
    if (result := current_check(state, poll)) is None:
        return [html.H3("This step"), muted(_why_no_check(state))]
    if (check := result.value) is None:
        return [html.H3("This step"), muted(result.error or "Checking…")]
    title = "This step" if state.position.phase is None else "The whole step"
    return [
        html.H3([html.Span(title), html.Span(sentence(check), className=f"verdict {kind_of(check)}")]),
        *([_counterexample(check.counterexample)] if check.counterexample else []),
        _value_buttons(state) if check.counterexample else None,
        *(finding_lines(check.findings) or [muted("It breaks no invariant.")]),
        *([html.P(muted(f"Values were {check.sentence}."))] if check.has_error and check.reason else []),
    ]


@live
def _input(state: PageState, poll: TaskPoll, _: str) -> Children:
    result = poll.result_of(check_tasks.input_task(state))
    if result.value is None:
        return html.H3([html.Span("The input"), muted(result.error or "Checking…")])
    said = f"{count(len(result.value), 'finding')}, blamed on no pass" if result.value else "No findings"
    return [html.H3([html.Span("The input"), muted(said)]), *finding_lines(result.value)]


def _stage_row(index: int, stage: Stage, said: Children, step: int | None = None) -> list[Children]:
    return [
        button(shortened(stage.name, 30), does("go", at=str(Position(index, step))), "link", stage.name),
        said,
    ]


@live
def _run(state: PageState, poll: TaskPoll, _: str) -> Children:
    stages = state.timeline.known_stages()
    rows: list[list[Children]] = []
    checks: list[StepCheck] = []
    for index, stage in enumerate(stages):
        if stage.failure:
            rows.append(_stage_row(index, stage, html.Span("failed", className="verdict bad")))
        elif check_tasks.checkable(state, index):
            result = poll.result_of(check_tasks.stage_task(state, index, stage))
            found = result.value or []
            bad = next((number for number, each in enumerate(found) if each.has_error), None)
            said = tally(found) if found else result.error or _progress(state, stage)
            kind = "verdict" if bad is None else "verdict bad"
            rows.append(_stage_row(index, stage, html.Span(said, className=kind), bad))
            checks += found
    has_failed = bool(stages and stages[-1].failure)
    not_run = unread(state)
    total = "Checking…" if poll.pending else tally(checks) if checks else "No step to check"
    return [
        html.H3([html.Span("The run"), muted(total)]),
        _buttons(state, has_failed or any(each.has_error for each in checks), bool(not_run)),
        table(rows, kind="run-checks"),
        html.P(muted(f"{count(not_run, 'pass', 'passes')} not run yet.")) if not_run else None,
    ]


def _progress(state: PageState, stage: Stage) -> str:
    done = sum(check_tasks.known_check(state, step) is not None for step in stage.steps)
    return f"checked {done:,} of {count(len(stage.steps), 'step')}…"


def _buttons(state: PageState, is_bad: bool, is_unfinished: bool) -> html.Div:
    first_bad = button("First bad step (b)", does("first-bad-step"), "tool", id="first-bad-step")
    shrink = button(
        "Shrink", does("shrink"), "tool", "Cut the graph down to a small one that fails alike", id="shrink"
    )
    off = button("Switch checks off", does("set", checks="off"), "tool", id="switch-checks")
    has_passes = bool(state.timeline.pipeline.groups)
    shown = [first_bad] * (is_bad or is_unfinished) + [shrink] * (is_bad and has_passes) + [off]
    return html.Div(shown, className="check-buttons")


def _downloads(state: PageState) -> list[Children]:
    """After shrinking."""
    keys = {"the graph": state.address.get("upload"), "its pytest case": state.address.get("case")}
    if not all(keys.values()):
        return []
    links = [
        html.A(f"Download {what}", href=f"stored?{urlencode({'key': key})}", download="", className="link")
        for what, key in keys.items()
    ]
    said = html.B(f"Shrunk to {count(len(state.timeline.input), 'node')}.")
    return [html.Div([said, *links], id="shrunk", className="finding")]


def render(state: PageState) -> Children:
    if not check_tasks.is_on(state):
        on = button("Switch them on", does("set", checks=None), "tool", id="switch-checks")
        return html.P(["The checks are off. ", on], className="empty")
    return side_by_side([*_downloads(state), _this_step(state)], [_run(state), _input(state)])


TAB = Tab(
    "checks",
    "Checks",
    render,
    matters=lambda state: check_tasks.checkable(state, state.position.stage) is not None,
)
