"""The actions that compare two graphs or two pipelines."""

import passes
from workbench.documents import files as documents
from workbench.actions.moves import Request, action
from workbench.state.address import Address
from workbench.sources import pipelines
from workbench.sources.comparisons import comparing, graph_address


@action("compare")
def _compare(request: Request) -> Address:
    """The graph on show against the one that the arguments name. Of two stages, the earlier goes left."""
    source = request.view.timeline.source
    here, other = graph_address(request.view), Address().changed(**request.arguments)
    stages = [source.alone, *(slot.alone for slot in source.recorded)]
    if here in stages and other in stages and stages.index(other) < stages.index(here):
        return comparing(other, here)
    return comparing(here, other)


@action("compare-uploads")
def _compare_uploads(request: Request) -> Address:
    return comparing(*(Address({"upload": request.text(side)}) for side in ("before", "after")))


@action("compare-pipelines")
def _compare_pipelines(request: Request) -> Address:
    view, parsed = request.view, {}
    for side in pipelines.SIDES:
        with documents.at(f"On the {side}"):
            parsed[side] = passes.parse_pipeline(
                request.text(side), view.timeline.input.level, known=view.registry
            )
    return pipelines.comparing(view.address, **parsed).changed(checks=view.address.query.get("checks"))
