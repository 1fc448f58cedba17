"""Carrying out what the page asks for. Whatever goes wrong, what was open stays open."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

import passes
from passes import examples
from workbench.state.actions import ACTIONS, Request
from workbench.state.address import Address
from workbench.state.bench import Bench
from workbench.state.jobs import current_job
from workbench.state.view import View

_MODULES_WITH_ACTIONS = (
    "workbench.lessons.actions",
    "workbench.memory.actions",
    "workbench.state.checking",
    "workbench.state.compare_actions",
    "workbench.state.pipeline_edits",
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


def in_words(error: Exception) -> str:
    """What to tell the visitor. A fault of the program also leaves its traceback in the console."""
    if isinstance(error, passes.Cancelled):
        return "Cancelled."
    if isinstance(error, passes.Error):
        return str(error)
    if isinstance(error, MemoryError):
        return "The server has not enough memory for that."
    logging.getLogger("workbench").error("The workbench has met a fault of its own.", exc_info=error)
    return (
        f"That did not work, through a fault in the workbench ({type(error).__name__}: {str(error)[:200]}). "
        "The server's console has the details."
    )


def _act(bench: Bench, view: View, asked: Mapping[str, Any]) -> Address:
    if (action := ACTIONS.get(str(asked.get("do")))) is None:
        raise passes.Error(f"There is no action {asked.get('do')!r}.")
    arguments = {key: None if value is None else str(value) for key, value in asked.items() if key != "do"}
    return action(Request(bench, view, arguments))


def _ways_back(address: Address) -> tuple[Address, ...]:
    """Less and less of the address."""
    return address, address.changed(p=""), Address(), Address({"example": examples.catalogue()[0].name})
