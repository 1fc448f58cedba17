"""What a pass has to say: that it applied, declined or failed, and what it found."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import FrameType
from typing import Literal, NamedTuple, TypeVar

from passes.ir import Node, NodeId

Severity = Literal["error", "warning", "note"]


class SourceLine(NamedTuple):
    file: str
    line: int


_shared_line = cache(SourceLine)
"""A run asks for the same few lines once for each node."""


def is_engine(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).startswith(("passes.engine", "passes.plugins"))


def line_of(function: Callable[..., object]) -> SourceLine | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _shared_line(code.co_filename, code.co_firstlineno) if code else None


def calling_line() -> SourceLine | None:
    """The innermost line on the stack that belongs to a pass and not to the engine."""
    # The caller is always the engine, so the search starts above it.
    frame: FrameType | None = sys._getframe(1).f_back
    while frame and is_engine(frame):
        frame = frame.f_back
    return _shared_line(frame.f_code.co_filename, frame.f_lineno) if frame else None


@dataclass(frozen=True, slots=True)
class Applied:
    """The node was rewritten: a one-line title, and the reason in plain words."""

    title: str
    reason: str = ""
    source: SourceLine | None = field(default_factory=calling_line, init=False, compare=False)


@dataclass(frozen=True, slots=True)
class PatternPart:
    """An op, a variable or a constant of a pattern, and how it fared in a match."""

    label: str
    kind: str
    """One of "op", "variable" and "constant"."""
    inputs: tuple[int, ...]
    """The positions of earlier parts."""
    node: Node | None
    """The node that it met, or failed at. None if the search did not get here."""
    wanted: str = ""
    found: str = ""
    """These two are set on the part at which the match failed."""


@dataclass(frozen=True, slots=True)
class Declined:
    """The node was left alone: the condition that failed, with the values seen."""

    reason: str
    at: Node | None = None
    """The node at fault, if it is not the one that the pass looked at."""
    met: int = 0
    """How many conditions held before this one. The more, the nearer the miss."""
    pattern: Callable[[], tuple[PatternPart, ...]] | None = field(default=None, compare=False, repr=False)
    """From a pattern: lists its parts, inputs first, each with what it met."""
    source: SourceLine | None = field(default_factory=calling_line, init=False, compare=False)


Outcome = Applied | Declined
_Outcome = TypeVar("_Outcome", Applied, Declined)


def with_source(outcome: _Outcome, source: SourceLine | None) -> _Outcome:
    """For an outcome that the engine has just made on behalf of a pass."""
    object.__setattr__(outcome, "source", source)
    return outcome


class PassFailed(Exception):
    """Raised by a pass that cannot go on. The run stops, and the pass changes nothing."""

    def __init__(self, cause: str, node: Node | None = None) -> None:
        super().__init__(cause)
        self.node = node


@dataclass(frozen=True, slots=True)
class Finding:
    """Something to know about a result. An error means that the result is wrong."""

    severity: Severity
    node: str | None
    message: str
    node_id: NodeId | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.severity}: {self.node + ': ' if self.node else ''}{self.message}"


@dataclass(frozen=True, slots=True)
class Refusal:
    """A node that a pass looked at and declined."""

    pass_name: str
    node: Node
    why: Declined


@dataclass(frozen=True, slots=True)
class Failure:
    """What stopped a run."""

    pass_name: str
    node: str | None
    cause: str
    node_id: NodeId | None = None
    traceback: str = ""
    """Set if the pass crashed rather than gave up."""
    bad_input: bool = False
    """Whether an option was at fault, naming a node or an axis that the graph lacks."""

    def __str__(self) -> str:
        return f"{self.pass_name} failed{f' at {self.node}' if self.node else ''}: {self.cause}"
