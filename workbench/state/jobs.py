"""Long work tells the page how far it is, and can be cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import passes


@dataclass
class Job:
    doing: str = ""
    cancelled: bool = False
    does_errands: bool = False
    """Whether it does background work on the spot, because no page will ask again."""

    def report(self, doing: str) -> None:
        if self.cancelled:
            raise passes.Cancelled
        self.doing = doing


_current: ContextVar[Job] = ContextVar("job")


def current_job() -> Job:
    """The job that this thread is running. Outside of any, one that nobody watches."""
    return _current.get(None) or Job()


class Jobs:
    """The requests under way, by a name that their page made up."""

    def __init__(self) -> None:
        self._running: dict[str, Job] = {}

    @contextmanager
    def run(self, name: str) -> Iterator[Job]:
        job = self._running[name] = Job("Working")
        outer = _current.set(job)
        try:
            yield job
        finally:
            _current.reset(outer)
            self._running.pop(name, None)

    def cancel_all(self) -> None:
        for job in list(self._running.values()):
            job.cancelled = True

    def find(self, name: str) -> Job:
        """A job that has ended reads as one with nothing to do."""
        return self._running.get(name) or Job()
