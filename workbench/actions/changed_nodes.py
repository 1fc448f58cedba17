"""Walking from one marked node to the next."""

from collections.abc import Iterator
from dataclasses import replace

import passes
from workbench.actions.table import ActionRequest, ActionTable
from workbench.drawing.projection import Projection, projection_of
from workbench.state.address import Address, Position
from workbench.state.page_state import PageState

ACTIONS = ActionTable()


@ACTIONS.add("walk")
def _walk(request: ActionRequest) -> Address:
    """Select the next or the previous marked node. Past the last one, go on to the next step."""
    if request.text("to") not in ("next", "previous"):
        raise passes.Error(f"There is no change {request.text('to')!r}.")
    state, forwards = request.state, request.text("to") == "next"
    for there in () if state.hides_outcome else _states_from(state, forwards):
        order = changes_in_order(there)[:: 1 if forwards else -1]
        if there is state and state.selected and state.selected.id in order:
            order = order[order.index(state.selected.id) + 1 :]
        if order:
            return state.address.changed(at=there.position, node=order[0], scope=None)
    return state.address


def changes_in_order(state: PageState, drawn: Projection | None = None) -> list[int]:
    """Subgraph by subgraph, as they are drawn from top to bottom. `drawn` is of the scope on show."""
    changes = state.pair.changes
    if len(changes) < 2:
        return list(changes)
    order: list[int] = []
    for scope in sorted({change.node.scope for change in changes.values()}):
        there = state.address.changed(scope=scope, lens=None, node=None)
        projection = drawn if drawn and scope == state.scope else projection_of(replace(state, address=there))
        boxes = {
            node: projection.shown_as(node) for node, each in changes.items() if each.node.scope == scope
        }
        places = (
            (projection.scene.positions[box][::-1], node) for node, box in boxes.items() if box is not None
        )
        order += [node for _, node in sorted(places)]
    return order


def _states_from(state: PageState, forwards: bool) -> Iterator[PageState]:
    """This state, then the later or earlier ones. From a phase those are phases, and otherwise steps."""
    yield state
    timeline, position = state.timeline, state.position
    if position.phase is not None:
        assert state.pair.step is not None
        phases = len(state.pair.step.phases)
        for phase in range(position.phase + 1, phases) if forwards else reversed(range(position.phase)):
            yield replace(state, position=replace(position, phase=phase))
        position = replace(position, phase=None)
    elif position.step is None and state.pair.changes and state.pair.stage and forwards:
        # A whole pass has shown the changes of all its steps.
        position = Position(position.stage, len(state.pair.stage.steps) - 1)
    elif position.stage < 0 and state.pair.changes:
        return
    move = timeline.next_step if forwards else timeline.previous_step
    while (moved := move(position)) != position:
        position = moved
        if position.step is not None:
            yield replace(state, position=position)
