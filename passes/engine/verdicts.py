"""What checking a step comes to. The checks themselves are in `passes.analysis`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from passes._support.wording import count, reaching, shape_text
from passes.engine.outcomes import Finding
from passes.ir import Array

Status = Literal["same", "differs", "not checked"]


@dataclass(frozen=True, slots=True)
class Counterexample:
    """One place where a step changed a value."""

    sizes: Mapping[str, int]
    """What each symbol and each unknown dim was bound to."""
    output: str
    """The node whose result differs, as it was named before the step."""
    index: tuple[int, ...] | None
    """In the origin shape, or in a kernel's flat buffer. None if the results differ in more than elements."""
    before: float | str
    after: float | str
    """The two elements. Without an index: a shape, a dtype, or why there is no result."""
    reaches: str = ""
    """The result that the difference reaches, or the node past which it cannot be followed."""

    def __str__(self) -> str:
        sizes = ", ".join(f"{name} = {size}" for name, size in self.sizes.items())
        place = self.output if self.index is None else self.output + shape_text(self.index)
        text = f"{f'with {sizes}, ' if sizes else ''}{place} was {self.before} and is now {self.after}"
        return text if self.reaches in ("", self.output) else f"{text}, and {reaching(self.reaches)}"


@dataclass(frozen=True, slots=True)
class StepCheck:
    """The verdict on one step. `status` speaks of values; broken invariants are among the findings."""

    status: Status
    inputs: int = 0
    """On how many inputs the values were the same."""
    reason: str = ""
    """Why the values were not checked."""
    counterexample: Counterexample | None = None
    findings: tuple[Finding, ...] = ()
    """The invariants that this step broke, and the values that it changed."""
    note: str = ""
    """What "same" comes with: a difference that died out, or an error that the pass declares."""
    failing_inputs: Mapping[str, Array] | None = field(default=None, compare=False, repr=False)
    """The inputs of an operator graph on which the counterexample shows, by name."""
    trial: int = 0
    """The number of the seeded inputs that show the difference, as `Checker.compare` takes it."""

    @property
    def sentence(self) -> str:
        if self.status == "same":
            return "; ".join(filter(None, (f"same values on {count(self.inputs, 'input')}", self.note)))
        return "differs" if self.status == "differs" else f"not checked: {self.reason}"

    @property
    def has_error(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)
