"""Carrying out what the page asks for. Whatever goes wrong, what was open stays open."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

import passes
from passes import examples
from workbench.actions.moves import ACTIONS, Request
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.runtime.jobs import current_job
from workbench.state.page_state import View
from workbench.wording import in_words

_MODULES_WITH_ACTIONS = (
    "workbench.actions.lessons",
    "workbench.actions.memory",
    "workbench.state.check_tasks",
    "workbench.actions.comparisons",
    "workbench.actions.pipeline_edits",
    "workbench.actions.changed_nodes",
)
for _module in _MODULES_WITH_ACTIONS:
    import_module(_module)

_Drawn = TypeVar("_Drawn")


@dataclass(frozen=True)
class Arrival(Generic[_Drawn]):
    view: View
    drawn: _Drawn
    error: str = ""


def navigate(
    bench: Bench,
    address: Address,
    actions: Sequence[Mapping[str, Any]],
    draw: Callable[[View], _Drawn],
) -> Arrival[_Drawn]:
    """Apply the actions in turn and draw the outcome, which may be the longest part of the work."""
    try:
        view = bench.view(address)
        for each in actions:
            view = bench.view(_act(bench, view, each))
        return Arrival(view, draw(view))
    except Exception as failure:
        error = in_words(failure)
    for way_back in _ways_back(address if actions else address.changed(at="input")):
        # Each way back can be long too, and be cancelled in its turn.
        current_job().cancelled = False
        with suppress(passes.Error, passes.Cancelled):
            view = bench.view(way_back)
            return Arrival(view, draw(view), error)
    raise passes.Error(error)


def _act(bench: Bench, view: View, asked: Mapping[str, Any]) -> Address:
    if (action := ACTIONS.get(str(asked.get("do")))) is None:
        raise passes.Error(f"There is no action {asked.get('do')!r}.")
    arguments = {key: None if value is None else str(value) for key, value in asked.items() if key != "do"}
    return action(Request(bench, view, arguments))


def _ways_back(address: Address) -> tuple[Address, ...]:
    """Less and less of the address."""
    return address, address.changed(p=""), Address(), Address({"example": examples.catalogue()[0].name})
