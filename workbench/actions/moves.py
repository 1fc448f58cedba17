"""What a click, a key or a form asks for. Each action turns one view into the address of the next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import passes
from workbench.resolver import Resolver
from workbench.sources.kernels import entering
from workbench.state.address import RESULT, SOURCE_KEYS, Address, Position
from workbench.state.page_state import PageState
from workbench.state.timeline import Timeline


@dataclass(frozen=True)
class ActionRequest:
    resolver: Resolver
    state: PageState
    arguments: Mapping[str, str | None]

    def text(self, name: str) -> str:
        return self.arguments.get(name) or ""

    def number(self, name: str) -> int:
        try:
            return int(self.text(name))
        except ValueError:
            raise passes.Error(f"{name} must be a whole number, not {self.text(name)!r}.") from None


Action = Callable[[ActionRequest], Address]
ACTIONS: dict[str, Action] = {}


def action(name: str) -> Callable[[Action], Action]:
    def register(function: Action) -> Action:
        ACTIONS[name] = function
        return function

    return register


@action("set")
def _set(request: ActionRequest) -> Address:
    """Set keys of the address, or with null remove them."""
    return request.state.address.changed(**request.arguments)


@action("open")
def _open(request: ActionRequest) -> Address:
    """Start afresh on another source, on the same tab of the inspector."""
    if not request.arguments.keys() & set(SOURCE_KEYS):
        raise passes.Error("There is nothing to open.")
    settings = {key: request.state.address.query.get(key) for key in ("tab", "checks")}
    return Address().changed(**request.arguments).changed(**settings)


@action("select")
def _select(request: ActionRequest) -> Address:
    node = request.arguments.get("node")
    return request.state.address.changed(node=node, scope=request.state.scope if node is None else None)


@action("dismiss")
def _dismiss(request: ActionRequest) -> Address:
    """Close the open form, or else clear the selection."""
    address = request.state.address
    closed = address.changed(edit=None, add=None)
    return _select(request) if closed == address and "node" in address.query else closed


@action("go")
def _go(request: ActionRequest) -> Address:
    moved = move_to(request.state, Position.parse(request.text("at")))
    return moved.changed(node=request.text("node")) if request.text("node") else moved


MOVES: dict[str, Callable[[Timeline, Position], Position]] = {
    "next-step": Timeline.next_step,
    "previous-step": Timeline.previous_step,
    "next-pass": Timeline.next_pass,
    "previous-pass": Timeline.previous_pass,
    "next-phase": Timeline.next_phase,
    "previous-phase": Timeline.previous_phase,
    "start": lambda timeline, position: Position(),
    "end": lambda timeline, position: Position(RESULT),
}


@action("move")
def _move(request: ActionRequest) -> Address:
    if (move := MOVES.get(request.text("to"))) is None:
        raise passes.Error(f"There is no move {request.text('to')!r}.")
    return move_to(request.state, move(request.state.timeline, request.state.position))


def move_to(state: PageState, position: Position) -> Address:
    """The selection comes along if something happens to that node there, or its history is on show."""
    position = state.timeline.nearest(position)
    there = PageState(state.address, state.timeline, position, state.registry)
    selected = state.address.number("node")
    keeps = (
        position == state.position or state.address.get("tab") == "history" or selected in there.pair.changes
    )
    return state.address.changed(at=position, node=selected if keeps else None, scope=None)


@action("enter")
def _enter(request: ActionRequest) -> Address:
    """Go into the first subgraph that a node calls, or else into its kernel."""
    node = request.state.node(request.number("node"))
    if node and node.kernel is not None and (request.text("into") == "kernel" or not node.subgraphs):
        return entering(request.state, node.id)
    if node is None or not node.subgraphs:
        return request.state.address
    return request.state.address.changed(scope=node.subgraphs[0], node=None)


@action("unfold")
def _unfold(request: ActionRequest) -> Address:
    address = request.state.address
    return address.changed(unfolded="\n".join([*address.get("unfolded").splitlines(), request.text("scope")]))


@action("read-all")
def _read_all(request: ActionRequest) -> Address:
    """Compute every stage and stay in place."""
    request.state.timeline.stages()
    return request.state.address
