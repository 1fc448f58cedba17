"""The actions that compare two graphs or two pipelines, and that walk through what differs."""

from collections.abc import Iterator
from dataclasses import replace

import passes
from workbench.state.actions import Request, action
from workbench.state.address import Address, Position
from workbench.state.sights import scene_of
from workbench.state.sources import pipelines
from workbench.state.sources.comparisons import comparing, graph_address
from workbench.state.view import View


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
        try:
            parsed[side] = passes.parse_pipeline(
                request.text(side), view.timeline.input.level, known=view.registry
            )
        except passes.Error as error:
            raise passes.Error(f"On the {side}: {error}") from None
    return pipelines.comparing(view.address, **parsed).changed(checks=view.address.query.get("checks"))


@action("read-all")
def _read_all(request: Request) -> Address:
    """Compute every stage and stay in place."""
    request.view.timeline.stages()
    return request.view.address


@action("walk")
def _walk(request: Request) -> Address:
    """Select the next or the previous marked node. Past the last one, go on to the next step."""
    if request.text("to") not in ("next", "previous"):
        raise passes.Error(f"There is no change {request.text('to')!r}.")
    view, forwards = request.view, request.text("to") == "next"
    for there in _moments_from(view, forwards):
        order = changes_in_order(there)[:: 1 if forwards else -1]
        if there is view and view.selected and view.selected.id in order:
            order = order[order.index(view.selected.id) + 1 :]
        if order:
            return view.address.changed(at=there.position, node=order[0], scope=None)
    return view.address


def changes_in_order(view: View) -> list[int]:
    """Subgraph by subgraph, as they are drawn from top to bottom."""
    changes = view.moment.changes
    order: list[int] = []
    for scope in sorted({change.node.scope for change in changes.values()}):
        positions = scene_of(replace(view, address=view.address.changed(scope=scope))).layout.positions
        inside = [
            node for node, change in changes.items() if change.node.scope == scope and node in positions
        ]
        order += [node for _, node in sorted((positions[node][::-1], node) for node in inside)]
    return order


def _moments_from(view: View, forwards: bool) -> Iterator[View]:
    """This moment, then the later or earlier ones of its kind: phases after a phase, otherwise steps."""
    yield view
    timeline, position = view.timeline, view.position
    if position.phase is not None:
        assert view.moment.step is not None
        phases = len(view.moment.step.phases)
        for phase in range(position.phase + 1, phases) if forwards else reversed(range(position.phase)):
            yield replace(view, position=replace(position, phase=phase))
        position = replace(position, phase=None)
    elif position.step is None and view.moment.changes and view.moment.stage and forwards:
        # A whole pass has shown the changes of all its steps.
        position = Position(position.stage, len(view.moment.stage.steps) - 1)
    elif position.stage < 0 and view.moment.changes:
        return
    move = timeline.next_step if forwards else timeline.previous_step
    while (moved := move(position)) != position:
        position = moved
        if position.step is not None:
            yield replace(view, position=position)
