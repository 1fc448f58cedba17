"""What a measure reports, and how it is printed."""

import operator
from dataclasses import dataclass
from typing import Literal

_HOLDS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


@dataclass(frozen=True)
class Target:
    bound: Literal["at most", "at least", "under"]
    ratio: float

    def __str__(self) -> str:
        return f"{self.bound} {self.ratio:g}x"


@dataclass(frozen=True)
class Figure:
    """One amount as a multiple of another that was measured in the same run."""

    title: str
    amount: float
    baseline: float
    unit: str
    target: Target | None = None
    """None where the figure is only reported."""

    @property
    def ratio(self) -> float:
        return self.amount / self.baseline

    @property
    def is_missed(self) -> bool:
        return self.target is not None and not _HOLDS[self.target.bound](self.ratio, self.target.ratio)

    def __str__(self) -> str:
        amounts = f"{_number(self.amount)} / {_number(self.baseline)} {self.unit}"
        verdict = f"{self.target!s:<15}{'MISSED' if self.is_missed else 'met'}" if self.target else ""
        return f"  {self.title:<44}{amounts:>20}{_number(self.ratio):>8}x   {verdict}".rstrip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
