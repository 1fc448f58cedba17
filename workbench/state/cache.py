"""Results that can be worked out again, shared by all visitors and bounded in size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

_Value = TypeVar("_Value")


class Cache:
    """Drops the least recently used. Two threads that want the same value compute it once."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._computing: dict[Hashable, threading.RLock] = {}
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> Any:
        """The value, or None if it is not at hand."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def get(self, key: Hashable, compute: Callable[[], _Value], weigh: Callable[[_Value], int]) -> _Value:
        """`weigh` gives a value's size in the unit of the capacity."""
        if (value := self.peek(key)) is not None:
            return cast(_Value, value)
        with self._lock:
            turn = self._computing.setdefault(key, threading.RLock())
        with turn:
            try:
                if (value := self.peek(key)) is None:
                    value = compute()
                    self._put(key, value, weigh(value))
            finally:
                with self._lock:
                    self._computing.pop(key, None)
        return cast(_Value, value)

    def _put(self, key: Hashable, value: Any, weight: int) -> None:
        with self._lock:
            self._weight += weight - self._entries.get(key, (None, 0))[1]
            self._entries[key] = (value, weight)
            while self._weight > self._capacity and len(self._entries) > 1:
                self._weight -= self._entries.popitem(last=False)[1][1]
