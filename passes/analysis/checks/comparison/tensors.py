"""What comparing one pair of tensors comes to."""

from dataclasses import dataclass
from typing import Literal

from passes.analysis.checks.comparison.pairing import TensorPair
from passes.engine.verdicts import Status

Cause = Literal["", "made here", "carried in", "carried in and made here"]


@dataclass(frozen=True, slots=True)
class TensorComparison:
    pair: TensorPair
    name: str
    """Of the later tensor, or of the earlier if its node was only bypassed."""
    status: Status
    reason: str = ""
    """Why the two were not compared, or why their values are made up."""
    index: tuple[int, ...] | None = None
    """Of the worst element. None if the two are equal bit for bit, or differ in shape or dtype."""
    before: float | str | None = None
    after: float | str | None = None
    """The two elements there. Without an index: the shapes or dtypes that differ."""
    largest_error: float = 0.0
    relative_error: float = 0.0
    """The largest error, as a share of the largest element that moved."""
    tolerance: float | None = None
    """How far the worst element may move, as a share of the same."""
    cosine: float | None = None
    cause: Cause = ""
    """Of a difference, among `ValueComparison.tensors`: whether the tensors before it agree."""
