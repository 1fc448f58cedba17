"""Long work tells the page how far it is, and can be cancelled."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import passes


@dataclass(eq=False)
class Job:
    doing: str = "Working"
    cancelled: bool = False
    failures: dict[Hashable, Exception] = field(default_factory=dict)
    """The work that failed or was cancelled, by its key in the cache. This job does not start it again."""

    def report(self, doing: str) -> None:
        if self.cancelled:
            raise passes.Cancelled
        self.doing = doing


_current: ContextVar[Job] = ContextVar("job")


def current_job() -> Job:
    """The job that this thread is running. Outside of any, one that nobody watches."""
    return _current.get(None) or Job()


def report(doing: str) -> None:
    """Say what the current job is at. If it has been cancelled, this raises `passes.Cancelled`."""
    current_job().report(doing)


@contextmanager
def running(job: Job) -> Iterator[Job]:
    outer = _current.set(job)
    try:
        with passes.cancellable(lambda: job.cancelled):
            yield job
    finally:
        _current.reset(outer)


class Jobs:
    """The requests under way, by a name that their page made up. Requests that belong together share one."""

    def __init__(self) -> None:
        self._names: dict[Job, str] = {}

    @contextmanager
    def run(self, name: str) -> Iterator[Job]:
        with running(Job()) as job:
            self._names[job] = name
            try:
                yield job
            finally:
                del self._names[job]

    def named(self, name: str) -> list[Job]:
        return [job for job, its_name in self._names.copy().items() if its_name == name]

    def cancel_all(self) -> None:
        for job in self._names.copy():
            job.cancelled = True
