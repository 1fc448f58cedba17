"""Learning which further files a reader looks for, so that a change to one of them can be noticed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_listener: ContextVar[Callable[[Path], None] | None] = ContextVar("side file listener", default=None)


@contextmanager
def watching_side_files(listener: Callable[[Path], None]) -> Iterator[None]:
    """`listener` hears of each one before it is opened, whether or not it exists."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce_side_file(path: Path) -> None:
    if listener := _listener.get():
        listener(path)
