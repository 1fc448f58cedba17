"""The checks of a run, as background tasks."""

from collections.abc import Hashable

from passes import Finding, Stage, Step, analysis
from passes.analysis import StepCheck
from workbench.runtime.background import Task
from workbench.state import checkers
from workbench.state.address import INPUT
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage

# What is on show goes first, and then the passes in their order.
_CURRENT_STEP, _INPUT, _STAGES = 0, 2, 3


def is_on(state: PageState) -> bool:
    return state.address.get("checks") != "off"


def checkable(state: PageState, index: int) -> TimelineStage | None:
    """The stage, if it has been computed and has steps to check. A failed one has none that count."""
    timeline = state.timeline
    if index < 0:
        return None
    stage = timeline.stage(index, compute=False)
    return stage if stage and stage.steps and not stage.failure else None


def has_verdict(state: PageState) -> bool:
    """Whether the step on show is one that gets checked."""
    return bool(state.pair.step and is_on(state) and checkable(state, state.position.stage))


def _key(state: PageState, step: Step) -> Hashable:
    return "check", step, checkers.settings(state)


def known_check(state: PageState, step: Step) -> StepCheck | None:
    check: StepCheck | None = state.timeline.cache.peek(_key(state, step))
    return check


def check(state: PageState, step: Step) -> StepCheck:
    if (found := known_check(state, step)) is None:
        with checkers.borrowed(state) as kept:
            found = kept.checker.check(step, known=state.registry)
        state.timeline.cache.put(_key(state, step), found, 1)
    return found


def step_task(state: PageState, step: Step) -> Task[StepCheck]:
    return Task(_key(state, step), lambda: check(state, step), _CURRENT_STEP)


def stage_task(state: PageState, index: int, stage: Stage) -> Task[list[StepCheck]]:
    return Task(
        ("checks", stage, checkers.settings(state)),
        lambda: [check(state, step) for step in stage.steps],
        _STAGES + index,
        len(stage.steps),
    )


def input_task(state: PageState) -> Task[list[Finding]]:
    timeline = state.timeline
    return Task(("checks", timeline.key(INPUT)), lambda: analysis.check_input(timeline.input), _INPUT)
