"""The inputs and tolerances that the address asks for, and the checker that is kept for them."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import passes
from passes import analysis
from passes._support.errors import within
from workbench.state import cache_cost
from workbench.state.address import INPUT, Address
from workbench.state.page_state import PageState

TOLERANCES = ("rtol", "atol")


@dataclass
class KeptChecker:
    checker: analysis.Checker
    comparison: tuple[Hashable, analysis.ValueComparison] | None = None
    """Its latest, with what that was made for."""


def settings(state: PageState) -> tuple[str, ...]:
    """All that a verdict depends on, apart from its step."""
    return tuple(state.address.get(key) for key in ("inputs", *TOLERANCES))


def inputs_name(address: Address) -> str:
    """Of the user's file. Empty if the inputs are seeded."""
    key = address.get("inputs")
    return key.partition("/")[2] or key


def new_checker(state: PageState) -> analysis.Checker:
    """Raises `passes.Error` if the file cannot be read, or a tolerance is no number."""
    inputs = None
    if key := state.address.get("inputs"):
        with state.stored_path(key).open("rb") as file, within(inputs_name(state.address)):
            inputs = passes.load_inputs(file)
    return analysis.Checker(inputs, *(_number(name, state.address.get(name)) for name in TOLERANCES))


@contextmanager
def borrowed(state: PageState) -> Iterator[KeptChecker]:
    """A checker serves one thread at a time, so it leaves the cache while it is in use."""
    timeline = state.timeline
    key = ("checker", timeline.key(INPUT), settings(state))
    kept: KeptChecker = timeline.cache.take(key) or KeptChecker(new_checker(state))
    try:
        yield kept
    finally:
        timeline.cache.put(key, kept, cache_cost.of_bytes(kept.checker.held_bytes) + len(timeline.input))


def _number(name: str, text: str) -> float | None:
    try:
        return float(text) if text else None
    except ValueError:
        raise passes.Error(f"{name} must be a number, such as 1e-3 or 0.001, not {text!r}.") from None
