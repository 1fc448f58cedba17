"""The actions that compare two graphs or two pipelines."""

import passes
from passes._support.errors import within
from workbench.actions.table import ActionRequest, ActionTable
from workbench.sources import pipelines
from workbench.sources.comparisons import comparing, graph_address
from workbench.state.address import Address

ACTIONS = ActionTable()


@ACTIONS.add("compare")
def _compare(request: ActionRequest) -> Address:
    """The graph on show against the one that the arguments name. Of two stages, the earlier goes left."""
    source = request.state.timeline.source
    here, other = graph_address(request.state), Address().changed(**request.arguments)
    stages = [source.own_address, *(lazy_stage.own_address for lazy_stage in source.recorded)]
    if here in stages and other in stages and stages.index(other) < stages.index(here):
        return comparing(other, here)
    return comparing(here, other)


@ACTIONS.add("compare-uploads")
def _compare_uploads(request: ActionRequest) -> Address:
    return comparing(*(Address({"upload": request.text(side)}) for side in ("before", "after")))


@ACTIONS.add("compare-pipelines")
def _compare_pipelines(request: ActionRequest) -> Address:
    state, parsed = request.state, {}
    for side in pipelines.SIDES:
        with within(f"On the {side}"):
            parsed[side] = passes.parse_pipeline(
                request.text(side), state.timeline.input.level, known=state.registry
            )
    return pipelines.comparing(state.address, **parsed).changed(checks=state.address.query.get("checks"))
