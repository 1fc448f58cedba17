"""What one trial shows, and the verdict that several add up to."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from passes.engine import Counterexample, Finding, StepCheck
from passes.evaluation.values import Guess, NoValue
from passes.ir import Array, Node

ALL_NAN = "the compared tensor is all NaN on the inputs that were tried; give inputs of your own"
_REMEDIES = {
    "no evaluation": "the step can be checked once that op has one",
    "invalid node": "give inputs that the graph accepts",
    "missing weight": "open a file that holds its weights",
    "equal weight": "the step relies on that",
}


@dataclass(frozen=True, slots=True)
class Agreed:
    evidence: Hashable
    """Trials with equal evidence count as one input."""
    note: str = ""
    died_out: bool = False
    """Whether anything differed on the way."""


@dataclass(frozen=True, slots=True)
class Differed:
    node: Node
    example: Counterexample
    inputs: Mapping[str, Array] | None = None
    message: str = "The values differ"


@dataclass(frozen=True, slots=True)
class NoEvidence:
    reason: str

    @classmethod
    def because_of(cls, guess: Guess) -> "NoEvidence":
        return cls(f"{guess.reason}; {_REMEDIES[guess.kind]}")

    @classmethod
    def of(cls, error: NoValue) -> "NoEvidence":
        return cls.because_of(error.guess) if error.guess else cls(str(error))


Outcome = Agreed | Differed | NoEvidence


def verdict(outcomes: Sequence[Outcome]) -> StepCheck:
    for each in outcomes:
        if isinstance(each, Differed):
            finding = Finding("error", each.node.name, f"{each.message}: {each.example}.", each.node.id)
            return StepCheck(
                "differs", counterexample=each.example, findings=(finding,), failing_inputs=each.inputs
            )
    if agreed := [each for each in outcomes if isinstance(each, Agreed)]:
        note = next((each.note for each in agreed if each.note), "")
        return StepCheck("same", len({each.evidence for each in agreed}), note=note)
    return StepCheck(
        "not checked", reason=next(each.reason for each in outcomes if isinstance(each, NoEvidence))
    )
