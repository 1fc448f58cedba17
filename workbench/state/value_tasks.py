"""The values of the two graphs on show, as background tasks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import NDArray

import passes
from passes import NodeChange, Port
from passes.analysis import TensorComparison, ValueComparison
from workbench.runtime.background import Task
from workbench.state import check_tasks, checkers
from workbench.state.graph_pair import SIDES, Side
from workbench.state.page_state import PageState
from workbench.state.statistics import Statistics

_Result = TypeVar("_Result")
_RANK = 1
"""After the verdict on the step, and before those on the rest of the run."""


@dataclass(frozen=True)
class Overview:
    trials: Sequence[str]
    trial: int
    tensors: Sequence[TensorComparison]
    first: TensorComparison | None
    agree: bool | None


@dataclass(frozen=True)
class TensorValues:
    ports: dict[Side, Port]
    statistics: dict[Side, Statistics]
    notes: Sequence[str]
    """Why a side has no values, or made-up ones."""
    comparison: TensorComparison | None


def compared(state: PageState, read: Callable[[ValueComparison], _Result]) -> _Result:
    """What `read` makes of the two graphs. Unless one is chosen, the trial is that of the step's verdict."""
    pair, trial = state.pair, state.address.number("trial")
    if trial is None and pair.step and check_tasks.has_verdict(state):
        trial = check_tasks.check(state, pair.step).trial
    passes_run = state.timeline.all_passes
    declared = [each.approximates for each in passes_run if not pair.step or each.name == pair.step.pass_name]
    with checkers.borrowed(state) as kept:
        if kept.comparison is None or kept.comparison[0] != _key(state):
            steps = [pair.step] if pair.step else pair.stage.steps if pair.stage and not pair.failure else ()
            made = kept.checker.compare(
                pair.before, pair.after, trial=trial or 0, approximates=sum(declared), steps=steps
            )
            kept.comparison = _key(state), made
        return read(kept.comparison[1])


def task(state: PageState, subject: Hashable, read: Callable[[ValueComparison], _Result]) -> Task[_Result]:
    return Task(("values", subject, _key(state)), lambda: compared(state, read), _RANK, 10)


def overview_task(state: PageState) -> Task[Overview]:
    def read(found: ValueComparison) -> Overview:
        if found.before is found.after:
            return Overview(found.trials, found.trial, (), None, None)
        return Overview(found.trials, found.trial, found.tensors, found.first, found.agree)

    return task(state, "overview", read)


def tensor_task(state: PageState, side: Side, port: Port) -> Task[TensorValues]:
    """A tensor, beside the one that corresponds to it."""

    def read(found: ValueComparison) -> TensorValues:
        pair = None if found.before is found.after else found.pair_of(side, port)
        ports: dict[Side, Port] = {"before": pair.before, "after": pair.after} if pair else {side: port}
        arrays: dict[Side, NDArray[Any]] = {}
        notes = []
        for each, at in ports.items():
            try:
                arrays[each] = found.elements(each, at)
                notes += [f"Made up: {why}." for why in [found.seeded_because(each, at)] if why]
            except passes.Error as error:
                notes.append(f"No values{f' {each}' if pair else ''}: {error}.")
        comparison = None
        if pair and len(arrays) == len(ports):
            comparison = next((each for each in found.tensors if each.pair == pair), None) or found.compare(
                pair
            )
            arrays = dict(zip(SIDES, found.paired_elements(pair), strict=True))
        if comparison and comparison.status == "not checked":
            notes = [f"Not compared: {comparison.reason}."]
        statistics = dict(zip(arrays, Statistics.of(list(arrays.values())), strict=True))
        return TensorValues(ports, statistics, list(dict.fromkeys(notes)), comparison)

    return task(state, (side, port), read)


def _key(state: PageState) -> Hashable:
    place = state.timeline.key(state.position.stage), state.position, state.hides_outcome
    return place, checkers.settings(state), state.address.number("trial"), check_tasks.is_on(state)


def step_at_fault(state: PageState, found: TensorComparison | None) -> int | None:
    """The step on show, or of a whole stage the one that computes this tensor anew or gives it an operand."""
    stage = state.pair.stage
    if state.position.step is not None or stage is None or found is None or stage.failure:
        return state.position.step
    was, now = found.pair.before.node, found.pair.after.node
    operands = {each.id for each in stage.after.producers(now)}
    fits: Sequence[Callable[[int, NodeChange], bool]] = (
        lambda key, change: key in (was, now) and change.mark != "rewired",
        lambda key, change: key in operands and change.mark != "rewired" and not change.node.inputs,
        lambda key, _: key == now,
    )
    numbers = (
        number
        for fit in fits
        for number, step in enumerate(stage.steps)
        if any(fit(*each) for each in step.changes.items())
    )
    return next(numbers, None)
