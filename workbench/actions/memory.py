"""Choosing the sizes that a memory map gives to symbols."""

import passes
from workbench.actions.table import ActionRequest, ActionTable
from workbench.memory.options import given_sizes, is_number
from workbench.state.address import Address

ACTIONS = ActionTable()

SIZE_FIELD = "size:"
"""The name of a form's field starts so, and ends with its symbol."""


@ACTIONS.add("set-sizes")
def _set_sizes(request: ActionRequest) -> Address:
    """The sizes of symbols that are not on show stay. An empty field gives a symbol its own size back."""
    chosen = given_sizes(request.state.address)
    for symbol, text in request.fields(SIZE_FIELD).items():
        if not text:
            chosen.pop(symbol, None)
        elif is_number(text) and int(text) > 0:
            chosen[symbol] = int(text)
        else:
            raise passes.Error(f"{symbol} must be a whole number above 0, not {text!r}.")
    sizes = ",".join(f"{symbol}:{size}" for symbol, size in chosen.items())
    return request.state.address.changed(sizes=sizes or None)
