"""Abandoning long work. Each loop over a whole graph or file asks, as it goes, whether to stop."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")
_Question = Callable[[], bool]

_questions: ContextVar[tuple[_Question, ...]] = ContextVar("questions", default=())


class Cancelled(Exception):
    """The work was abandoned, by `cancellable` or by a progress callback. It is no `Error`."""


def cancellable(is_cancelled: Callable[[], bool]) -> AbstractContextManager[None]:
    """Within this block, the library's long work raises `Cancelled` once `is_cancelled` says so.

    It is asked for about every node, so it must be cheap. It holds for this thread alone, and blocks nest.
    """
    return _asking((*_questions.get(), is_cancelled))


def uncancellable() -> AbstractContextManager[None]:
    """For work whose outcome is kept for others, whatever it is."""
    return _asking(())


@contextmanager
def _asking(questions: tuple[_Question, ...]) -> Iterator[None]:
    outer = _questions.set(questions)
    try:
        yield
    finally:
        _questions.reset(outer)


def checkpoint() -> None:
    for is_cancelled in _questions.get():
        if is_cancelled():
            raise Cancelled


def with_checkpoints(items: Iterable[_Item]) -> Iterable[_Item]:
    """The items, with a checkpoint ahead of each. Where nothing can cancel, that costs nothing."""
    return _checking(items) if _questions.get() else items


def _checking(items: Iterable[_Item]) -> Iterator[_Item]:
    for item in items:
        checkpoint()
        yield item
