"""Cleaning up when the process is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(BaseException):
    pass


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process at once first unwinds this block. A program's own handler stays."""

    def unwind(number: int, _: object) -> None:
        raise _Terminated(number)

    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    received = 0
    try:
        for each in taken:
            signal.signal(each, unwind)
        yield
    except _Terminated as terminated:
        received = terminated.args[0]
        raise
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
        if received in taken:
            signal.raise_signal(received)
