"""What two values were computed from, back to the ancestors that they have in common."""

from heapq import heappop, heappush
from itertools import count

from passes.evaluation import precision
from passes.evaluation.store import Store
from passes.evaluation.values import Guess, Value

_BEFORE, _AFTER, _BOTH = 1, 2, 3


class Ancestry:
    """A value is private if only one side's result comes from it. Only private values can make a difference.

    So only their rounding errors excuse one, and only a guess among them puts it in doubt.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sides: dict[bytes, int] = {}
        self._seen: set[Value] = set()
        self._guesses: dict[Value, Guess] = {}
        self._pending: list[Value] = []
        self._precise: dict[Value, Value] = {}

    def trace(self, before: Value, after: Value) -> None:
        """Deepest first, so that both sides have reached a common ancestor by the time that it is due."""
        due: list[tuple[int, int, int, Value]] = []
        private, turn = [], count()

        def reach(value: Value, side: int) -> None:
            self._sides[value.digest] = self._sides.get(value.digest, 0) | side
            if value not in self._seen:
                self._seen.add(value)
                heappush(due, (-value.depth, next(turn), side, value))

        reach(before, _BEFORE)
        reach(after, _AFTER)
        while due:
            *_, side, value = heappop(due)
            if self._sides[value.digest] != _BOTH:
                private.append((side, value))
                for each in filter(None, value.inputs):
                    reach(each, side)
        for side, value in reversed(private):
            if self._sides[value.digest] != _BOTH:
                guesses = [*(self._guesses.get(each) for each in value.inputs if each), value.guess]
                if guess := next(filter(None, guesses), None):
                    self._guesses[value] = guess
                if side == _BEFORE:
                    self._pending.append(value)

    def guess_in(self, value: Value) -> Guess | None:
        """The first guess among a traced value's private ancestors."""
        return self._guesses.get(value)

    def in_float64(self, value: Value) -> Value:
        """A traced value from before the step, with its private ancestors computed in float64."""
        for each in self._pending:
            inputs = [given and self._precise.get(given, given) for given in each.inputs]
            self._precise[each] = precision.in_float64(self._store, each, inputs)
        self._pending.clear()
        return self._precise.get(value, value)
