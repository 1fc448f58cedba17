"""The steps of a stage, sorted into kinds, so that a thousand steps read as a few rows."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby

from passes import Step

_GAP = "…"


@dataclass(frozen=True)
class StepKind:
    """Like steps. They need not be neighbours, since passes that share a walk take turns."""

    title: str
    steps: tuple[int, ...]
    """Their places in the stage, in order."""
    shared_words: frozenset[str]
    """The words that all their titles have."""

    def particulars(self, step: Step) -> str:
        """What tells one of the steps from the others."""
        words = step.title.split()
        if own := [place for place, word in enumerate(words) if word not in self.shared_words]:
            return " ".join(words[own[0] : own[-1] + 1])
        return step.subject.name if step.subject else step.title


def kinds_of(steps: Sequence[Step]) -> tuple[StepKind, ...]:
    """In the order of their first steps.

    Steps are alike if they name the same kind, or else come from one line of a pass and have one verb.
    """
    by_origin: dict[Hashable, list[int]] = defaultdict(list)
    for number, step in enumerate(steps):
        verb = step.title.partition(" ")[0]
        by_origin[step.kind or (step.pass_name, step.source or step.title, verb)].append(number)
    # Two lines of a pass can word their steps alike.
    by_title: dict[str, list[int]] = defaultdict(list)
    for numbers in by_origin.values():
        by_title[_kind(steps, numbers).title] += numbers
    return tuple(_kind(steps, sorted(numbers)) for numbers in by_title.values())


def _kind(steps: Sequence[Step], numbers: list[int]) -> StepKind:
    first = steps[numbers[0]]
    words = first.title.split()
    shared = frozenset(words).intersection(*(steps[each].title.split() for each in numbers))
    pieces = (" ".join(run) if is_shared else _GAP for is_shared, run in groupby(words, shared.__contains__))
    return StepKind(first.kind or " ".join(pieces), tuple(numbers), shared)
