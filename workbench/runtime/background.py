"""Work that nobody waits for. It runs only while no request does, and only while a page keeps asking."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

import passes
from workbench.runtime.cache import Cache

EXPIRY_SECONDS = 3.0
"""A task that no page has asked about for this long is dropped."""
QUIET_SECONDS = 0.08
"""One move is a burst of requests, with gaps that are too short to work in."""

_Value = TypeVar("_Value")
_is_synchronous = ContextVar("on the spot", default=False)


@dataclass(frozen=True)
class Task(Generic[_Value]):
    key: Hashable
    work: Callable[[], _Value]
    """It can be paused or dropped wherever the engine's work can be cancelled.
    So it must not compute within `Cache.get`, where a request could be waiting for the same value."""
    rank: int = 0
    """The lowest goes first."""
    cost: int = 1
    """What its value takes in the cache."""


@dataclass(frozen=True)
class TaskResult(Generic[_Value]):
    """With neither a value nor an error, the task is not done yet."""

    value: _Value | None = None
    error: str = ""


@dataclass(eq=False)
class _Running:
    rank: int
    asked_at: float = field(default_factory=time.monotonic)


class Background:
    """Tasks take turns, because threads that compute at once slow each other and every request."""

    def __init__(self, cache: Cache, expiry: float = EXPIRY_SECONDS) -> None:
        self._cache = cache
        self._expiry = expiry
        self._running: dict[Hashable, _Running] = {}
        self._requests = 0
        self._quiet_from = 0.0
        self._changed = threading.Condition()

    def request_began(self) -> None:
        with self._changed:
            self._requests += 1

    def request_ended(self) -> None:
        with self._changed:
            self._requests -= 1
            self._quiet_from = time.monotonic() + QUIET_SECONDS

    def schedule(self, task: Task[Any]) -> None:
        """Start it, or keep it going."""
        with self._changed:
            if running := self._running.get(task.key):
                running.asked_at = time.monotonic()
                return
            running = self._running[task.key] = _Running(task.rank)
        threading.Thread(target=self._run, args=(task, running), daemon=True).start()

    def wait(self) -> None:
        """Until every task is done or dropped."""
        with self._changed:
            self._changed.wait_for(lambda: not self._running)

    def _run(self, task: Task[Any], running: _Running) -> None:
        try:
            if self._await_turn(running):
                with suppress(passes.Cancelled), passes.cancellable(lambda: not self._await_turn(running)):
                    self._cache.put(("task", task.key), _attempt(task), task.cost)
        finally:
            with self._changed:
                del self._running[task.key]
                self._changed.notify_all()

    def _await_turn(self, running: _Running) -> bool:
        """False if the task is no longer wanted."""
        with self._changed:
            while True:
                now = time.monotonic()
                wanted = [each for each in self._running.values() if now - each.asked_at < self._expiry]
                if running not in wanted:
                    return False
                is_first = running is min(wanted, key=lambda each: each.rank)
                if is_first and not self._requests and now >= self._quiet_from:
                    return True
                self._changed.wait(QUIET_SECONDS / 2 if is_first else self._expiry / 4)


def _attempt(task: Task[_Value]) -> TaskResult[_Value]:
    try:
        return TaskResult(task.work())
    except passes.Cancelled:
        raise
    except passes.Error as error:
        return TaskResult(error=str(error))
    except Exception as error:  # Without a result, the page would ask for ever.
        logging.getLogger(__name__).exception("Background work failed")
        return TaskResult(error=f"{type(error).__name__}: {error}")


@contextmanager
def synchronously() -> Iterator[None]:
    """Within this, a task is done when it is asked about, as for an export: no page will ask again."""
    outer = _is_synchronous.set(True)
    try:
        yield
    finally:
        _is_synchronous.reset(outer)


class TaskPoll:
    """Looks up the results of tasks, and notes the tasks that have none yet."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.pending: list[Task[Any]] = []

    def result_of(self, task: Task[_Value]) -> TaskResult[_Value]:
        key = ("task", task.key)
        if _is_synchronous.get():
            return self._cache.get(key, lambda: _attempt(task), lambda _: task.cost)
        if (result := self._cache.peek(key)) is None:
            self.pending.append(task)
            return TaskResult()
        return cast(TaskResult[_Value], result)
