"""The rows of the pipeline: one for any position, and those of the steps of the open stage."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from dash import html

from passes import Finding
from passes._support.wording import count
from workbench.panels import check_marks
from workbench.state.address import Position
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.state.step_kinds import StepKind
from workbench.ui.components import Children, around, button, does, unchecked
from workbench.wording import brief

LISTED = 24
"""Kinds or phases around the current one, so that the list stays quick however long the pass is."""
_FEW_STEPS = 8
"""So many are listed one by one."""
_LISTED_OF_A_KIND = 7
_FLAGS = {"error": "✕", "warning": "!", "note": "i"}


def row(
    state: PageState, position: Position, style: str, label: Children, *badges: Children, hint: str = ""
) -> html.Button:
    style += " current" if position == state.position else ""
    return _link(position, style, label, *badges, check_marks.row_mark(state, position), hint=hint)


def _link(position: Position, style: str, label: Children, *badges: Children, hint: str = "") -> html.Button:
    is_plain = isinstance(label, str) and all(each is None for each in badges)
    return (_plain_button if is_plain else _button)(position, style, label, hint, *filter(None, badges))


def _button(position: Position, style: str, label: Children, hint: str, *badges: Children) -> html.Button:
    children = [unchecked(html.Span, label, className="row-label"), *badges]
    return button(children, does("go", at=str(position)), f"row {style}", hint)


# Most rows are the same as at the step before.
_plain_button = lru_cache(maxsize=256)(_button)


def flag(findings: Sequence[Finding]) -> Children:
    for severity, sign in _FLAGS.items():
        if number := sum(each.severity == severity for each in findings):
            return html.Span(sign, className=f"flag {severity}", title=count(number, severity))
    return None


def step_rows(state: PageState, stage: TimelineStage) -> Iterator[Children]:
    """Of the stage that the page is at."""
    index, current = state.position.stage, state.position.step
    if len(stage.steps) <= _FEW_STEPS:
        for number, step in enumerate(stage.steps):
            yield from _step(state, stage, number, "step", step.title)
        return
    kinds = stage.kinds
    listed = around(0 if current is None else kinds.index(stage.kind_of(current)), len(kinds), LISTED)
    if listed.start:
        earlier = Position(index, kinds[listed.start - 1].steps[0])
        yield _link(earlier, "step more", f"… {count(listed.start, 'earlier kind')}")
    for kind in kinds[listed.start : listed.stop]:
        yield from _kind(state, stage, kind)
    if later := len(kinds) - listed.stop:
        yield _link(
            Position(index, kinds[listed.stop].steps[0]), "step more", f"… {count(later, 'later kind')}"
        )


def _kind(state: PageState, stage: TimelineStage, kind: StepKind) -> Iterator[Children]:
    """One row, and under it some of its steps if the current step is among them."""
    index, current, numbers = state.position.stage, state.position.step, kind.steps
    first = Position(index, numbers[0])
    if len(numbers) == 1:
        yield from _step(state, stage, numbers[0], "step", stage.steps[numbers[0]].title)
        return
    yield _link(
        first,
        "kind open" if current in numbers else "kind",
        brief(kind.title),
        flag([finding for number in numbers for finding in stage.steps[number].findings]),
        html.Span(f"{len(numbers):,}×", className="status"),
        check_marks.kind_mark(state, first),
        hint=kind.title,
    )
    if current not in numbers:
        return
    listed = around(numbers.index(current), len(numbers), _LISTED_OF_A_KIND)
    if listed.start:
        yield _link(
            Position(index, numbers[listed.start - 1]), "step alike more", f"… {listed.start:,} earlier"
        )
    for number in numbers[listed.start : listed.stop]:
        yield from _step(state, stage, number, "step alike", kind.particulars(stage.steps[number]))
    if later := len(numbers) - listed.stop:
        yield _link(Position(index, numbers[listed.stop]), "step alike more", f"… {later:,} later")


def _step(state: PageState, stage: TimelineStage, number: int, style: str, label: str) -> Iterator[Children]:
    index, step = state.position.stage, stage.steps[number]
    yield row(state, Position(index, number), style, brief(label), flag(step.findings), hint=step.title)
    phases = len(step.phases) if number == state.position.step else 0
    for phase in around(state.position.phase or 0, phases, LISTED):
        yield row(state, Position(index, number, phase), "phase", brief(step.phases[phase].title))
