"""The actions that build on the checks: their inputs, going to the first bad step, and shrinking."""

import passes
from passes import analysis
from passes._support.wording import count
from workbench.actions.moves import move_to
from workbench.actions.table import ActionRequest, ActionTable, Notice
from workbench.runtime.jobs import report
from workbench.state.address import Address, Position
from workbench.state.check_tasks import check
from workbench.state.checkers import TOLERANCES, new_checker
from workbench.state.page_state import PageState

ACTIONS = ActionTable()


def first_bad_step(state: PageState) -> Position | None:
    """Runs and checks as far as it has to. Where the checks find no error, a pass that fails counts."""
    timeline = state.timeline
    for index in range(len(timeline.lazy_stages)):
        if (stage := timeline.stage(index)) is None:
            break
        if stage.failure:
            return Position(index)
        for number, step in enumerate(stage.steps):
            report(f"Checking {stage.name}: step {number + 1:,} of {len(stage.steps):,}")
            if check(state, step).has_error:
                return Position(index, number)
    return None


def _all_clear(state: PageState) -> str:
    steps = [step for stage in state.timeline.stages() if stage.group for step in stage.steps]
    unchecked = sum(check(state, step).status != "same" for step in steps)
    rest = f" The values of {unchecked:,} of them were not compared." if unchecked else ""
    checked = count(len(steps), "step")
    return f"There is no bad step: no pass fails, and the checks find no error in {checked}.{rest}"


@ACTIONS.add("first-bad-step")
def _go_to_first_bad_step(request: ActionRequest) -> Address:
    if (position := first_bad_step(request.state)) is None:
        raise Notice(_all_clear(request.state))
    return move_to(request.state, position).changed(tab="checks", checks=None)


@ACTIONS.add("set-checks")
def _set_checks(request: ActionRequest) -> Address:
    """Set the inputs or the tolerances. Inputs must fit the graph on show."""
    given = {
        key: request.text(key).strip() or None for key in ("inputs", *TOLERANCES) if key in request.arguments
    }
    state = request.resolver.resolve(request.state.address.changed(**given))
    checker = new_checker(state)
    if given.get("inputs"):
        checker.compare(state.pair.before, state.pair.after)
    return state.address


@ACTIONS.add("select-output")
def _select_output(request: ActionRequest) -> Address:
    port = f"out{request.number('output')}"
    return request.state.address.changed(node=request.number("node"), scope=None, port=port)


@ACTIONS.add("shrink")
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
