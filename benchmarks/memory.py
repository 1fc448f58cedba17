"""This process's memory, that of extensions included, which `tracemalloc` would miss. Linux only."""

import ctypes
import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

_MALLINFO = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class _MallocStatistics(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in _MALLINFO.split()]


def resident_megabytes(*, peak: bool = False) -> float:
    found = re.search(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


@contextmanager
def countable_children() -> Iterator[None]:
    """Processes started in here take all their memory from the C library, as `live_megabytes` needs."""
    with patch.dict(os.environ, PYTHONMALLOC="malloc"):
        yield


def live_megabytes() -> float:
    """What is allocated now. Unlike the resident size, it leaves out memory that was freed and kept."""
    gc.collect()
    query = ctypes.CDLL(None).mallinfo2
    query.restype = _MallocStatistics
    statistics = query()
    return float(statistics.uordblks + statistics.hblkhd) / 1e6
