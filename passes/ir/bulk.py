"""Work that makes objects by the million, and keeps most of them."""

import gc
import threading
from contextlib import ContextDecorator

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


class _BulkWork(ContextDecorator):
    """Has the cyclic garbage collector run seldom, for as long as any thread is inside.

    At its usual pace it goes through a growing graph again and again and finds nothing, since graphs hold
    no cycles. It is not switched off, because on a busy server some thread may always be inside.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._usual = gc.get_threshold()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual = gc.get_threshold()
                gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                gc.set_threshold(*self._usual)


bulk_work = _BulkWork()
"""A decorator, or a ``with`` block."""
