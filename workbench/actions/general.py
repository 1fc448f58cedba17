"""The actions that open a source or a form, select a node, or set any key of the address."""

import passes
from workbench.actions.table import ActionRequest, ActionTable
from workbench.drawing.name_scopes import scopes_of
from workbench.drawing.view_options import view_options
from workbench.sources.kernels import entering
from workbench.state.address import Address
from workbench.state.keys import Lifetime

ACTIONS = ActionTable()


@ACTIONS.add("set")
def _set(request: ActionRequest) -> Address:
    """Set keys of the address, or with null remove them."""
    return request.state.address.changed(**request.arguments)


@ACTIONS.add("open")
def _open(request: ActionRequest) -> Address:
    """Start afresh on another source. Only the preferences stay."""
    opened = Address().changed(**request.arguments).without(Lifetime.PREFERENCE)
    if opened.source is None:
        raise passes.Error("There is nothing to open.")
    return opened.with_preferences_of(request.state.address)


@ACTIONS.add("open-form")
def _open_form(request: ActionRequest) -> Address:
    """One form is open at a time."""
    return _close_form(request).changed(**request.arguments)


@ACTIONS.add("close-form")
def _close_form(request: ActionRequest) -> Address:
    return request.state.address.without(Lifetime.FORM)


@ACTIONS.add("select")
def _select(request: ActionRequest) -> Address:
    node = request.arguments.get("node")
    state = request.state
    if node is not None:
        return state.address.changed(node=node, scope=None, around=None, outline=None)
    # What was unfolded or laid out around the selection stays as it is.
    is_arranged = state.address.get("lens") or (state.pair.changes and not state.pair.step)
    around = state.chosen.id if state.chosen and is_arranged else None
    return state.address.changed(node=None, scope=state.scope, around=around, outline=None)


@ACTIONS.add("dismiss")
def _dismiss(request: ActionRequest) -> Address:
    """Close the open form, or else clear the selection."""
    address, closed = request.state.address, _close_form(request)
    return _select(request) if closed == address and address.query.keys() & {"node", "outline"} else closed


@ACTIONS.add("enter")
def _enter(request: ActionRequest) -> Address:
    """Go into the first subgraph that a node calls, or else into its kernel."""
    node = request.state.node(request.number("node"))
    if node and node.kernel is not None and (request.text("into") == "kernel" or not node.subgraphs):
        return entering(request.state, node.id)
    if node is None or not node.subgraphs:
        return request.state.address
    return request.state.address.changed(scope=node.subgraphs[0], node=None)


@ACTIONS.add("outline")
def _outline(request: ActionRequest) -> Address:
    """Bring a name scope into view, and unfold it. If it is chosen already, fold it and go to its parent."""
    state, scope = request.state, request.text("scope")
    unfolded = [each for each in state.address.get("unfolded").splitlines() if not each.startswith(scope)]
    if state.address.get("outline").startswith(scope):
        scope = "".join(scopes_of(scope)[-1:])
    if view_options(state).is_folded and scope:
        unfolded += [*scopes_of(scope), scope]
    address = state.address.changed(node=None, around=None, scope=state.scope, outline=scope or None)
    return address.changed(unfolded="\n".join(dict.fromkeys(unfolded)) or None)


@ACTIONS.add("unfold")
def _unfold(request: ActionRequest) -> Address:
    address = request.state.address
    return address.changed(unfolded="\n".join([*address.get("unfolded").splitlines(), request.text("scope")]))
