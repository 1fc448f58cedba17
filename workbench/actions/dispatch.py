"""Carrying out what the page asks for. Whatever goes wrong, what was open stays open."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import passes
from workbench.actions import (
    changed_nodes,
    checks,
    comparisons,
    general,
    lessons,
    memory,
    moves,
    pipeline_edits,
)
from workbench.actions.table import Action, ActionRequest, Notice
from workbench.resolver import Resolver
from workbench.runtime.jobs import current_job
from workbench.sources import examples
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.wording import error_text

ACTIONS: dict[str, Action] = {
    **changed_nodes.ACTIONS,
    **checks.ACTIONS,
    **comparisons.ACTIONS,
    **general.ACTIONS,
    **lessons.ACTIONS,
    **memory.ACTIONS,
    **moves.ACTIONS,
    **pipeline_edits.ACTIONS,
}

_Drawn = TypeVar("_Drawn")


@dataclass(frozen=True)
class NavigationResult(Generic[_Drawn]):
    state: PageState
    drawn: _Drawn
    error: str = ""
    notice: str = ""


def navigate(
    resolver: Resolver,
    address: Address,
    actions: Sequence[Mapping[str, Any]],
    draw: Callable[[PageState], _Drawn],
) -> NavigationResult[_Drawn]:
    """Apply the actions in turn and draw the outcome, which may be the longest part of the work."""
    try:
        state = resolver.resolve(address)
        notice = ""
        for each in actions:
            try:
                state = resolver.resolve(_act(resolver, state, each))
            except Notice as said:
                notice = str(said)
        return NavigationResult(state, draw(state), notice=notice)
    except Exception as failure:
        error = error_text(failure)
    for fallback in _fallbacks(address if actions else address.changed(at="input")):
        # A fallback can take long too, and the user can cancel it in its turn.
        current_job().cancelled = False
        with suppress(passes.Error, passes.Cancelled):
            state = resolver.resolve(fallback)
            return NavigationResult(state, draw(state), error)
    raise passes.Error(error)


def _act(resolver: Resolver, state: PageState, asked: Mapping[str, Any]) -> Address:
    if (action := ACTIONS.get(str(asked.get("do")))) is None:
        raise passes.Error(f"There is no action {asked.get('do')!r}.")
    arguments = {key: None if value is None else str(value) for key, value in asked.items() if key != "do"}
    return action(ActionRequest(resolver, state, arguments))


def _fallbacks(address: Address) -> tuple[Address, ...]:
    """The addresses to try after a failure. Each keeps less of this one."""
    text = address.pipeline or address.get("aside")
    return address, address.changed(p="", aside=text or None), Address(), examples.first()
