"""Where two pipelines that start from one graph part."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from passes.analysis.diff.graph_diff import Diff, diff
from passes.engine import Run, Step


class Position(NamedTuple):
    """A step of a run."""

    stage_index: int
    step_index: int
    """Within its stage."""
    step: Step


@dataclass(frozen=True, slots=True)
class Parting:
    """The first steps in which two runs differ, and what came of it."""

    shared_steps: int
    """How many steps they have in common before that, and so an index into the `steps` of both."""
    first: Position | None
    """None if the first run has no more steps."""
    second: Position | None
    results: Diff
    """From the first run's result to the second's. Runs that part may still end alike."""


def where_runs_part(first: Run, second: Run) -> Parting | None:
    """None if both runs take the same steps. A step goes by its effect, whichever pass took it."""
    for shared, (left, right) in enumerate(zip_longest(_positions(first), _positions(second))):
        if not (left and right and _same_effect(left.step, right.step)):
            return Parting(shared, left, right, diff(first.graph, second.graph))
    return None


def _positions(run: Run) -> Iterator[Position]:
    for index, stage in enumerate(run.stages):
        if not stage.failure:
            yield from (Position(index, number, step) for number, step in enumerate(stage.steps))


def _same_effect(left: Step, right: Step) -> bool:
    if left.changes == right.changes and left.after.header == right.after.header:
        return True
    # The same rewrite can give its new nodes other names or ids.
    return not diff(left.after, right.after)
