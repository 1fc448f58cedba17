"""The pipeline on the left: its passes, and the steps and phases of the current one."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache

from dash import html

from passes import Pass, Pipeline
from passes._support.wording import count
from workbench.panels import pipeline_editor, set_aside
from workbench.panels.compare import recorded_stages, two_pipelines
from workbench.panels.step_rows import flag, row, step_rows
from workbench.state.address import RESULT, Position
from workbench.state.page_state import PageState
from workbench.state.source import LazyStage
from workbench.state.stage import TimelineStage
from workbench.ui.components import Children, button, does, muted
from workbench.ui.regions import Region


def component() -> html.Nav:
    return html.Nav(
        [Region(html.Div(id="pipeline"), render), pipeline_editor.component()], className="pipeline"
    )


def _status(stage: TimelineStage | None, lazy_stage: LazyStage) -> html.Span:
    group = lazy_stage.group
    if not group:
        text, kind = recorded_stages.status(lazy_stage, stage)
    elif not any(each.enabled for each in group):
        text, kind = "off", ""
    elif stage is None:
        text, kind = "not run", ""
    elif stage.failure:
        text, kind = "failed", "error"
    elif stage.steps:
        text, kind = count(len(stage.steps), "step"), "fired"
    else:
        text, kind = "no change", ""
    return html.Span(text, className=f"status {kind}")


def _pass_label(state: PageState, each: Pass) -> Children:
    """Spelling out options is slow, and the list is drawn at every step."""
    key = ("pass label", each.name, repr(each))
    return state.timeline.cache.get(key, lambda: _spelt_out(each), lambda _: 1)


def _spelt_out(each: Pass) -> html.Span:
    plain = replace(each, enabled=True, corrected=False, in_kernels=False)
    options = str(Pipeline(((plain,),))).removeprefix(each.name)[1:-1]
    mended = html.Sup("c", title="corrected=true") if each.corrected else None
    nested = html.Sup("k", title="Runs in every kernel") if each.in_kernels else None
    return html.Span(
        [each.name, nested, mended, " ", html.Code(options)],
        className="pass-name" if each.enabled else "pass-name off",
    )


def _stage(state: PageState, index: int, *, has_tools: bool = True) -> html.Div:
    timeline = state.timeline
    lazy_stage, stage = timeline.lazy_stages[index], timeline.stage(index, compute=timeline.is_small)
    is_open = index == state.position.stage
    label = [_pass_label(state, each) for each in lazy_stage.group] or lazy_stage.label
    kind = (
        f"stage{' open' if is_open else ''}{' idle' if stage and not (stage.steps or stage.failure) else ''}"
    )
    rows = [
        row(
            state,
            Position(index),
            kind,
            label,
            flag(stage.findings if stage else ()),
            _status(stage, lazy_stage),
        )
    ]
    if is_open and lazy_stage.group:
        rows += pipeline_editor.tools(state, index - len(timeline.source.recorded)) if has_tools else []
        rows += step_rows(state, stage) if stage else []
    elif is_open and stage:
        rows += [*recorded_stages.tools(state), *step_rows(state, stage)]
    if index + 1 == len(timeline.source.recorded):
        rows += recorded_stages.later_stages(state)
    return html.Div(rows, className="stage-block")


def render(state: PageState, closed: dict[Hashable, html.Div] | None = None) -> Children:
    """An export passes `closed`, which keeps the other passes' rows from slide to slide. It has no tools."""
    timeline = state.timeline
    rows: list[Children] = [
        row(
            state,
            Position(),
            "end",
            timeline.source.input_title,
            html.Span(count(len(timeline.input), "node"), className="status"),
        )
    ]
    rows += recorded_stages.tools(state) if state.position == Position() else []
    rows += [] if timeline.source.recorded else recorded_stages.later_stages(state)
    for index in range(len(timeline.lazy_stages)):
        if closed is None or index == state.position.stage:
            rows.append(_stage(state, index, has_tools=closed is None))
        else:
            key = timeline.key(index)
            rows.append(closed[key] if key in closed else closed.setdefault(key, _stage(state, index)))
    stages = timeline.stages(compute=False)
    if timeline.lazy_stages and not (timeline.is_comparison or (stages and stages[-1].failure)):
        size = count(len(stages[-1].after), "node") if len(stages) == len(timeline.lazy_stages) else ""
        rows.append(row(state, Position(RESULT), "end", "Result", html.Span(size, className="status")))
    return [
        _heading("Stages" if timeline.source.recorded else "Pipeline"),
        *pipeline_editor.text_form(state),
        *two_pipelines.chooser(state),
        *set_aside.render(state),
        *(recorded_stages.read_all(state, "") if len(stages) < len(timeline.source.recorded) else []),
        html.Div(rows, className="rows"),
    ]


@cache
def _heading(title: str) -> html.Div:
    tools = muted([two_pipelines.opener(), button("as text", does("open-form", edit="text"), "link")])
    return html.Div([html.H2(title), tools], className="pipeline-head")
