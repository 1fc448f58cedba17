"""Measuring a tensor of one running operator graph against a tensor of another."""

from passes.analysis.checks.values.ancestry import Ancestry
from passes.analysis.checks.values.tolerance import Deviation, Tolerance, mismatch_in_kind
from passes.evaluation import nodes, precision
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue, Value
from passes.ir import Array, Tensor

Described = tuple[Value, Tensor | None]
"""A value, and what one end of its edge takes it for."""


class Measurer:
    """Both graphs must run on the same store and the same inputs."""

    def __init__(self, store: Store, tolerance: Tolerance) -> None:
        self._store, self._tolerance = store, tolerance
        self.ancestry = Ancestry(store)

    def deviation(self, before: Described, after: Described, *, is_result: bool) -> Deviation | None:
        """None if they are equal bit for bit in origin terms. Raises `NoValue` if a guess is in play."""
        store = self._store
        if (before[0].digest, nodes.layout(before[1])) == (after[0].digest, nodes.layout(after[1])):
            return None
        was, now = nodes.origin_value(store, *before), nodes.origin_value(store, *after)
        if was.digest == now.digest:
            return None
        self.ancestry.trace(before[0], after[0])
        if guess := self.ancestry.guess_in(before[0]) or self.ancestry.guess_in(after[0]):
            raise NoValue(guess.reason, guess)
        old, new = store.read(was).array, store.read(now).array
        if in_kind := mismatch_in_kind(old, new):
            return Deviation(in_kind, is_too_far=True)
        return self._tolerance.measure(old, new, self._reference(before), is_result=is_result)

    def of_converted(self, before: Described, old: Array, new: Array) -> Deviation:
        """Of two inner tensors that `deviation` found unlike in kind, once they are brought into one form."""
        return self._tolerance.measure(old, new, self._reference(before), is_result=False)

    def _reference(self, before: Described) -> Array | None:
        if before[0].dtype.startswith(("int", "uint", "bool")):
            return None  # Integers must be equal, and a shape can have the whole model for its ancestors.
        precise = self.ancestry.in_float64(before[0])
        return (
            None if precise is before[0] else self._store.read(precise).unpacked(precision.widened(before[1]))
        )
