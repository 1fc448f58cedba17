"""Running a plugin's code in a thread, so that an endless loop in it holds nothing up."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable


class Watched:
    def __init__(self, work: Callable[[], None], patience_seconds: float) -> None:
        self._deadline = time.monotonic() + patience_seconds
        self._thread = threading.Thread(target=work, name="plugin", daemon=True)
        self._thread.start()

    def has_ended(self) -> bool:
        """Waits for that, but never beyond the patience, which is counted from the start."""
        self._thread.join(max(self._deadline - time.monotonic(), 0))
        return not self._thread.is_alive()

    def line_in(self, file: str) -> int | None:
        """Where in this file it is at work."""
        frames = traceback.walk_stack(frame) if (frame := sys._current_frames().get(self._ident)) else ()
        return next((line for each, line in frames if each.f_code.co_filename == file), None)

    def stop(self) -> None:
        """Raises `SystemExit` in it. Code that waits in a system call meets that only when it wakes."""
        if self._thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._ident), ctypes.py_object(SystemExit)
            )
            self._thread.join(0.5)

    @property
    def _ident(self) -> int:
        return self._thread.ident or 0
