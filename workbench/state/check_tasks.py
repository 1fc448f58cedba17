"""The checks of a run, as errands for the background, and the actions that build on them."""

import passes
from passes import Finding, Stage, Step, analysis
from passes.analysis import StepCheck
from workbench.actions.moves import Request, action, move_to
from workbench.state.address import INPUT, Address, Position
from workbench.runtime.background import Errand
from workbench.runtime.jobs import report
from workbench.state.page_state import View
from workbench.wording import count

# What is on show goes first, and then the passes in their order.
_CURRENT_STEP, _INPUT, _STAGES = 0, 2, 3


def is_on(view: View) -> bool:
    return view.address.get("checks") != "off"


def checkable(view: View, index: int) -> Stage | None:
    """The stage, if it has been computed and has steps to check. A failed one has none that count."""
    timeline = view.timeline
    if index < 0 or not timeline.slots[index].group:
        return None
    stage = timeline.stage(index, compute=False)
    return stage if stage and stage.steps and not stage.failure else None


def known_check(view: View, step: Step) -> StepCheck | None:
    check: StepCheck | None = view.timeline.cache.peek(("check", step))
    return check


def _check(view: View, step: Step) -> StepCheck:
    if (check := known_check(view, step)) is None:
        check = analysis.check_step(step, known=view.registry)
        view.timeline.cache.put(("check", step), check, 1)
    return check


def step_errand(view: View, step: Step) -> Errand[StepCheck]:
    return Errand(("check", step), lambda: _check(view, step), _CURRENT_STEP)


def stage_errand(view: View, index: int, stage: Stage) -> Errand[list[StepCheck]]:
    return Errand(
        ("checks", stage),
        lambda: [_check(view, step) for step in stage.steps],
        _STAGES + index,
        len(stage.steps),
    )


def input_errand(view: View) -> Errand[list[Finding]]:
    timeline = view.timeline
    return Errand(("checks", timeline.key(INPUT)), lambda: analysis.check_input(timeline.input), _INPUT)


def first_bad_step(view: View) -> Position | None:
    """Runs and checks as far as it has to. Where the checks find no error, a pass that fails counts."""
    timeline = view.timeline
    for index in range(len(timeline.source.recorded), len(timeline.slots)):
        if (stage := timeline.stage(index)) is None:
            break
        if stage.failure:
            return Position(index)
        for number, step in enumerate(stage.steps):
            report(f"Checking {stage.name}: step {number + 1:,} of {len(stage.steps):,}")
            if _check(view, step).has_error:
                return Position(index, number)
    return None


@action("first-bad-step")
def _go_to_first_bad_step(request: Request) -> Address:
    if (position := first_bad_step(request.view)) is None:
        raise passes.Error("There is no bad step: no pass fails, and the checks find no error in any step.")
    return move_to(request.view, position).changed(tab="checks", checks=None)


@action("shrink")
def _shrink(request: Request) -> Address:
    """Open a small graph that goes wrong in the same way. The key ``case`` names its pytest file."""
    bench, timeline = request.bench, request.view.timeline
    recorded = timeline.stages()[: len(timeline.source.recorded)]
    shrunk = analysis.shrink(
        recorded[-1].after if recorded else timeline.input,
        timeline.pipeline,
        known=request.view.registry,
        progress=lambda nodes: report(f"Shrinking: {count(nodes, 'node')} left"),
    )
    name = timeline.source.name_for("shrunk")
    small = Address().changed(
        upload=bench.uploads.store(passes.to_bytes(shrunk.graph, name), name),
        p=timeline.pipeline,
        case=bench.uploads.store(shrunk.test.encode(), "test_shrunk.py"),
        tab="checks",
    )
    return small.changed(at=first_bad_step(bench.view(small)))
