"""Whether two results are the same, and the verdict that several trials add up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

from passes._support.wording import shape_text
from passes.analysis.checks.values.trials import Trial
from passes.engine import Counterexample, Finding, StepCheck
from passes.ir import Array, Node

_ROUNDINGS_IN_WIDE_FLOATS = 128
_ROUNDINGS_IN_NARROW_FLOATS = 8
"""How many units in the last place arithmetic may stray by. Narrow floats are summed in float32."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    node: Node
    counterexample: Counterexample
    trial: Trial


@dataclass
class Tally:
    """What the trials of one comparison have shown."""

    agreed: list[Trial] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def record_agreement(self, trial: Trial, results: list[Array]) -> None:
        """NaN equals NaN here, so results that are nothing else would agree whatever the step did."""
        if all(is_float(each) and each.size and np.isnan(each).all() for each in results):
            self.obstacles.append("every result is NaN on the inputs that were tried")
        else:
            self.agreed.append(trial)

    def verdict(self) -> StepCheck:
        if self.mismatches:
            node, example = self.mismatches[0].node, self.mismatches[0].counterexample
            finding = Finding("error", node.name, f"The values differ: {example}.", node.id)
            return StepCheck("differs", counterexample=example, findings=(finding,))
        if self.agreed:
            return StepCheck("same", len(self.agreed))
        return StepCheck("not checked", reason=self.obstacles[0])


def is_float(array: Array) -> bool:
    return "float" in array.dtype.name or array.dtype.kind == "c"


def first_difference(
    sizes: Mapping[str, int], output: str, before: Array, after: Array, *, computes: bool
) -> Counterexample | None:
    """Tolerance follows the dtype. If nothing `computes`, but only moves or casts, it is one rounding."""
    if before.dtype != after.dtype:
        return Counterexample(sizes, output, None, before.dtype.name, after.dtype.name)
    if before.shape != after.shape:
        shapes = (f"of shape {shape_text(each.shape)}" for each in (before, after))
        return Counterexample(sizes, output, None, *shapes)
    if before is after or before.tobytes() == after.tobytes():
        return None
    differs = ~_close(before, after, computes) if is_float(before) else np.asarray(before != after)
    if not differs.any():
        return None
    index = tuple(map(int, np.unravel_index(differs.argmax(), differs.shape)))
    return Counterexample(sizes, output, index, _plain(before[index]), _plain(after[index]))


def _close(before: Array, after: Array, computes: bool) -> Array:
    limits = ml_dtypes.finfo(before.dtype)  # type: ignore[no-untyped-call]
    roundings = _ROUNDINGS_IN_WIDE_FLOATS if before.dtype.itemsize >= 4 else _ROUNDINGS_IN_NARROW_FLOATS
    relative = float(limits.eps) * (roundings if computes else 1)
    with np.errstate(all="ignore"):
        expected, actual = (each.astype(np.result_type(np.float64, each.dtype)) for each in (before, after))
        finite = np.abs(expected[np.isfinite(expected)])
        # A sum that cancels keeps the rounding errors of its terms, which are as large as its neighbours.
        typical = float(np.median(finite)) if computes and finite.size else 0.0
        absolute = relative * typical + float(limits.smallest_subnormal)
        return np.asarray(np.isclose(actual, expected, relative, absolute, equal_nan=True))


def _plain(element: np.generic) -> float | str:
    """A number that prints no more digits than its dtype holds. JSON has no infinity and no NaN."""
    if not is_float(np.asarray(element)):
        return element.item() if element.dtype.kind in "iub" else str(element)
    is_real_number = element.dtype.kind != "c" and np.isfinite(element)
    return float(str(element)) if is_real_number else str(element)
