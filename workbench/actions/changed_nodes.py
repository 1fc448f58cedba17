"""Walking from one marked node to the next."""

from collections.abc import Iterator
from dataclasses import replace

import passes
from workbench.actions.moves import Request, action
from workbench.state.address import Address, Position
from workbench.drawing.projection import scene_of
from workbench.state.page_state import View


@action("walk")
def _walk(request: Request) -> Address:
    """Select the next or the previous marked node. Past the last one, go on to the next step."""
    if request.text("to") not in ("next", "previous"):
        raise passes.Error(f"There is no change {request.text('to')!r}.")
    view, forwards = request.view, request.text("to") == "next"
    for there in _moments_from(view, forwards):
        order = _changes_in_order(there)[:: 1 if forwards else -1]
        if there is view and view.selected and view.selected.id in order:
            order = order[order.index(view.selected.id) + 1 :]
        if order:
            return view.address.changed(at=there.position, node=order[0], scope=None)
    return view.address


def _changes_in_order(view: View) -> list[int]:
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
