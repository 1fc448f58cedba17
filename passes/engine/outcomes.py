"""What a pass has to say: that it applied, declined or failed, and what it found."""

import sys
from dataclasses import dataclass, field
from functools import cache
from types import FrameType
from typing import Literal, NamedTuple

from passes.ir import Node, NodeId

Severity = Literal["error", "warning", "note"]


class SourceLine(NamedTuple):
    file: str
    line: int


_shared_line = cache(SourceLine)
"""A run asks for the same few lines once for each node."""


def is_engine(frame: FrameType) -> bool:
    return frame.f_globals.get("__package__") == __package__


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
class Declined:
    """The node was left alone: the condition that failed, with the values seen."""

    reason: str
    at: Node | None = None
    """The node at fault, if it is not the one that the pass looked at."""
    met: int = 0
    """How many conditions held before this one. The more, the nearer the miss."""
    source: SourceLine | None = field(default_factory=calling_line, init=False, compare=False)


Outcome = Applied | Declined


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
