"""Results that can be worked out again, shared by all visitors and bounded in size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Any, TypeVar, cast

import passes
from workbench.runtime.jobs import Job, current_job, report

_Value = TypeVar("_Value")
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class _Work:
    """A value that some thread is computing."""

    job: Job
    thread: int = field(default_factory=threading.get_ident)
    ended: threading.Event = field(default_factory=threading.Event)


class Cache:
    """Drops the least recently used. Two threads that want the same value compute it once."""

    def __init__(self, capacity: int, huge_entries: int = 0) -> None:
        """However large the `huge_entries` largest are, half of the capacity is left to the rest."""
        self.capacity, self._huge_entries = capacity, huge_entries
        self.cost = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._computing: dict[Hashable, _Work] = {}
        self._lock = threading.RLock()

    def peek(self, key: Hashable) -> Any:
        """The value, or None if it is not at hand."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def take(self, key: Hashable) -> Any:
        """As `peek`, but the cache gives the value up."""
        with self._lock:
            value, cost = self._entries.pop(key, (None, 0))
            self.cost -= cost
            return value

    def get(self, key: Hashable, compute: Callable[[], _Value], cost_of: Callable[[_Value], int]) -> _Value:
        """`cost_of` gives a value's size in the unit of the capacity.

        A failure is not shared: if the thread that computes is cancelled, one that waited takes over.
        """
        failures = current_job().failures
        if key in failures:
            raise failures[key]
        try:
            return self._get(key, compute, cost_of)
        except (passes.Error, passes.Cancelled) as failure:
            # A copy, because the traceback would keep all that was half made.
            failures[key] = (
                passes.Error(str(failure)) if isinstance(failure, passes.Error) else passes.Cancelled()
            )
            raise

    def _get(self, key: Hashable, compute: Callable[[], _Value], cost_of: Callable[[_Value], int]) -> _Value:
        while True:
            with self._lock:
                if key in self._entries:
                    return cast(_Value, self.peek(key))
                work = self._computing.get(key) or self._computing.setdefault(key, _Work(current_job()))
            if work.thread == threading.get_ident():
                break
            while not work.ended.wait(_POLL_SECONDS):
                report(work.job.doing)
        try:
            value = compute()
            self.put(key, value, cost_of(value))
            return value
        finally:
            with self._lock:
                self._computing.pop(key, None)
            work.ended.set()

    def put(self, key: Hashable, value: Any, cost: int) -> None:
        with self._lock:
            self.cost += cost - self._entries.get(key, (None, 0))[1]
            self._entries[key] = (value, cost)
            while self.cost > self.capacity and len(self._entries) > 1 and self.cost > self._stretched():
                self.cost -= self._entries.popitem(last=False)[1][1]

    def _stretched(self) -> int:
        costs = (cost for _, cost in self._entries.values())
        return sum(nlargest(self._huge_entries, costs)) + self.capacity // 2
