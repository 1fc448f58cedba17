"""The checks of a run, as errands for the background, and the actions that build on them."""

import passes
from passes import Finding, Stage, Step, analysis
from passes.analysis import StepCheck
from workbench.actions.moves import ActionRequest, action, move_to
from workbench.runtime.background import Task
from workbench.runtime.jobs import report
from workbench.state.address import INPUT, Address, Position
from workbench.state.page_state import PageState
from workbench.wording import count

# What is on show goes first, and then the passes in their order.
_CURRENT_STEP, _INPUT, _STAGES = 0, 2, 3


def is_on(state: PageState) -> bool:
    return state.address.get("checks") != "off"


def checkable(state: PageState, index: int) -> Stage | None:
    """The stage, if it has been computed and has steps to check. A failed one has none that count."""
    timeline = state.timeline
    if index < 0 or not timeline.lazy_stages[index].group:
        return None
    stage = timeline.stage(index, compute=False)
    return stage if stage and stage.steps and not stage.failure else None


def known_check(state: PageState, step: Step) -> StepCheck | None:
    check: StepCheck | None = state.timeline.cache.peek(("check", step))
    return check


def _check(state: PageState, step: Step) -> StepCheck:
    if (check := known_check(state, step)) is None:
        check = analysis.check_step(step, known=state.registry)
        state.timeline.cache.put(("check", step), check, 1)
    return check


def step_task(state: PageState, step: Step) -> Task[StepCheck]:
    return Task(("check", step), lambda: _check(state, step), _CURRENT_STEP)


def stage_task(state: PageState, index: int, stage: Stage) -> Task[list[StepCheck]]:
    return Task(
        ("checks", stage),
        lambda: [_check(state, step) for step in stage.steps],
        _STAGES + index,
        len(stage.steps),
    )


def input_task(state: PageState) -> Task[list[Finding]]:
    timeline = state.timeline
    return Task(("checks", timeline.key(INPUT)), lambda: analysis.check_input(timeline.input), _INPUT)


def first_bad_step(state: PageState) -> Position | None:
    """Runs and checks as far as it has to. Where the checks find no error, a pass that fails counts."""
    timeline = state.timeline
    for index in range(len(timeline.source.recorded), len(timeline.lazy_stages)):
        if (stage := timeline.stage(index)) is None:
            break
        if stage.failure:
            return Position(index)
        for number, step in enumerate(stage.steps):
            report(f"Checking {stage.name}: step {number + 1:,} of {len(stage.steps):,}")
            if _check(state, step).has_error:
                return Position(index, number)
    return None


@action("first-bad-step")
def _go_to_first_bad_step(request: ActionRequest) -> Address:
    if (position := first_bad_step(request.state)) is None:
        raise passes.Error("There is no bad step: no pass fails, and the checks find no error in any step.")
    return move_to(request.state, position).changed(tab="checks", checks=None)


@action("shrink")
def _shrink(request: ActionRequest) -> Address:
    """Open a small graph that goes wrong in the same way. The key ``case`` names its pytest file."""
    resolver, timeline = request.resolver, request.state.timeline
    recorded = timeline.stages()[: len(timeline.source.recorded)]
    shrunk = analysis.shrink(
        recorded[-1].after if recorded else timeline.input,
        timeline.pipeline,
        known=request.state.registry,
        progress=lambda nodes: report(f"Shrinking: {count(nodes, 'node')} left"),
    )
    name = timeline.source.name_for("shrunk")
    small = Address().changed(
        upload=resolver.uploads.store(passes.to_bytes(shrunk.graph, name), name),
        p=timeline.pipeline,
        case=resolver.uploads.store(shrunk.test.encode(), "test_shrunk.py"),
        tab="checks",
    )
    return small.changed(at=first_bad_step(resolver.resolve(small)))
