"""The pipeline on the left: its passes, and the steps and phases of the current one."""

from collections.abc import Iterator
from dataclasses import replace

from dash import html

from passes import Finding, Pass, Pipeline, Stage
from workbench.panels.compare import recorded_stages
from workbench.panels.compare import two_pipelines
from workbench.panels import check_marks, pipeline_editor
from workbench.ui.components import Children, around, button, does, muted
from workbench.ui.regions import Region
from workbench.state.address import RESULT, Position
from workbench.state.recorded import Recorded
from workbench.state.source import Slot
from workbench.state.page_state import View
from workbench.wording import count, short_name

_LISTED = 24
"""Steps or phases around the current one, so that the list stays quick however long the pass is."""
_LONGEST_WORD = 26
_FLAGS = {"error": "✕", "warning": "!", "note": "i"}


def layout() -> html.Nav:
    return html.Nav([Region(html.Div(id="pipeline"), render), pipeline_editor.layout()], className="pipeline")


def _row(
    view: View, position: Position, kind: str, label: Children, *badges: Children, hint: str = ""
) -> html.Button:
    children = [
        html.Span(label, className="row-label"),
        *filter(None, badges),
        check_marks.row_mark(view, position),
    ]
    return button(
        children,
        does("go", at=str(position)),
        f"row {kind}{' current' if position == view.position else ''}",
        hint,
    )


def _flag(findings: list[Finding] | tuple[Finding, ...]) -> Children:
    for severity, sign in _FLAGS.items():
        if number := sum(each.severity == severity for each in findings):
            return html.Span(sign, className=f"flag {severity}", title=count(number, severity))
    return None


def _status(stage: Stage | None, slot: Slot) -> html.Span:
    group = slot.group
    if not group:
        text, kind = recorded_stages.status(slot, stage)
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


def _pass_label(each: Pass) -> Children:
    plain = replace(each, enabled=True, corrected=False)
    options = str(Pipeline(((plain,),))).removeprefix(each.name)[1:-1]
    mended = html.Sup("c", title="corrected=true") if each.corrected else None
    return html.Span(
        [each.name, mended, " ", html.Code(options)],
        className="pass-name" if each.enabled else "pass-name off",
    )


def _brief(title: str) -> str:
    return " ".join(short_name(word, _LONGEST_WORD) for word in title.split(" "))


def _steps(view: View, index: int, stage: Stage) -> Iterator[Children]:
    listed = around(view.position.step or 0, len(stage.steps), _LISTED)
    if listed.start:
        yield _row(view, Position(index, listed.start - 1), "step more", f"… {listed.start:,} earlier")
    for number in listed:
        step = stage.steps[number]
        yield _row(
            view, Position(index, number), "step", _brief(step.title), _flag(step.findings), hint=step.title
        )
        phases = len(step.phases) if number == view.position.step else 0
        for phase in around(view.position.phase or 0, phases, _LISTED):
            yield _row(view, Position(index, number, phase), "phase", _brief(step.phases[phase].title))
    if later := len(stage.steps) - listed.stop:
        yield _row(view, Position(index, listed.stop), "step more", f"… {later:,} later")


def _groups(view: View, index: int, stage: Recorded) -> Iterator[Children]:
    """The repeats of one change, where a pass would have its steps."""
    groups = stage.steps[0].phases if stage.steps else ()
    listed = around(view.position.phase or 0, len(groups), _LISTED)
    if listed.start:
        yield _row(view, Position(index, 0, listed.start - 1), "group more", f"… {listed.start:,} earlier")
    for number in listed:
        yield _row(view, Position(index, 0, number), "group phase", groups[number].title)
    if later := len(groups) - listed.stop:
        yield _row(view, Position(index, 0, listed.stop), "group more", f"… {later:,} later")


def _stage(view: View, index: int) -> html.Div:
    timeline = view.timeline
    slot, stage = timeline.slots[index], timeline.stage(index, compute=timeline.is_small)
    is_open = index == view.position.stage
    label = [_pass_label(each) for each in slot.group] or slot.label
    kind = (
        f"stage{' open' if is_open else ''}{' idle' if stage and not (stage.steps or stage.failure) else ''}"
    )
    rows = [
        _row(
            view,
            Position(index, 0 if isinstance(stage, Recorded) and stage.steps else None),
            kind,
            label,
            _flag(stage.findings if stage else ()),
            _status(stage, slot),
        )
    ]
    if is_open and isinstance(stage, Recorded):
        rows += [*recorded_stages.tools(view), *_groups(view, index, stage)]
    elif is_open:
        rows += pipeline_editor.tools(view, index - len(timeline.source.recorded)) if slot.group else []
        rows += _steps(view, index, stage) if stage else []
    if index + 1 == len(timeline.source.recorded):
        rows += recorded_stages.later_stages(view)
    return html.Div(rows, className="stage-block")


def render(view: View) -> Children:
    timeline = view.timeline
    rows: list[Children] = [
        _row(
            view,
            Position(),
            "end",
            timeline.source.input_label or "Input graph",
            html.Span(count(len(timeline.input), "node"), className="status"),
        )
    ]
    rows += recorded_stages.tools(view) if view.position == Position() else []
    rows += [] if timeline.source.recorded else recorded_stages.later_stages(view)
    rows += [_stage(view, index) for index in range(len(timeline.slots))]
    stages = timeline.stages(compute=False)
    if timeline.slots and not (timeline.is_comparison or (stages and stages[-1].failure)):
        size = count(len(stages[-1].after), "node") if len(stages) == len(timeline.slots) else ""
        rows.append(_row(view, Position(RESULT), "end", "Result", html.Span(size, className="status")))
    heading = html.Div(
        [
            html.H2("Stages" if timeline.source.recorded else "Pipeline"),
            muted([two_pipelines.opener(), button("as text", does("set", edit="text", add=None), "link")]),
        ],
        className="pipeline-head",
    )
    return [
        heading,
        *pipeline_editor.text_form(view),
        *two_pipelines.chooser(view),
        *(recorded_stages.read_all(view, "") if len(stages) < len(timeline.source.recorded) else []),
        html.Div(rows, className="rows"),
    ]
