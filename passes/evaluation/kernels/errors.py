"""The two ways in which a kernel yields no values."""

from collections.abc import Iterator
from contextlib import contextmanager

from passes._support.errors import Error
from passes.ir import Node


class KernelError(Error):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.node: Node | None = None

    def __str__(self) -> str:
        return f"{self.node.name}: {self.reason}" if self.node else self.reason


class CannotEvaluate(KernelError):
    """The graph may be right, but the interpreter lacks a rule or a value, or finds it too big."""


class InconsistentGraph(KernelError):
    """The graph contradicts itself at these sizes, or addresses memory outside a buffer."""


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Attributes to this node the errors that name none yet."""
    try:
        yield
    except KernelError as error:
        error.node = error.node or node
        raise
