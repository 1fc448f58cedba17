"""Whether a file or a folder has changed since it was read."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from passes import Graph
from passes._support.watching import watching_side_files

_MOST_FILES = 100_001
"""A folder with more is refused anyway."""
_QUICK_SECONDS = 0.05
_REST_PER_WALK = 20
"""A folder whose walk is not quick is left alone for this many times as long as the walk took."""
_serials = itertools.count()

_Stamp = tuple[int, int, int] | None


@dataclass
class _Seen:
    stamp: _Stamp | int
    """A folder has the hash of its files' stamps."""
    side_files: dict[Path, _Stamp] = field(default_factory=dict)
    trusted_until: float = 0.0
    serial: int = field(default_factory=lambda: next(_serials))


class Versions:
    """What is deleted keeps its last version, so all that was computed from it stays at hand."""

    def __init__(self) -> None:
        self._seen: dict[Path, _Seen] = {}
        self._lock = threading.Lock()

    def of(self, path: Path) -> str:
        """Changes with a file or the side files of its model, and with anything below a folder."""
        seen, started = self._seen.get(path), time.thread_time()
        if seen is None or (time.monotonic() >= seen.trusted_until and not self.is_deleted(path)):
            is_folder = os.path.isdir(path)  # noqa: PTH112 (Path's own can raise)
            seen = self._update(path, _folder_stamp(path) if is_folder else _stamp(path))
            if is_folder and (took := time.thread_time() - started) > _QUICK_SECONDS:
                seen.trusted_until = time.monotonic() + _REST_PER_WALK * took
        return f"{path} {seen.serial}"

    def is_deleted(self, path: Path) -> bool:
        return path in self._seen and not os.path.lexists(path)

    def is_folder(self, path: Path) -> bool:
        """Or was one, if it is deleted."""
        return isinstance(self._seen[path].stamp, int) if self.is_deleted(path) else path.is_dir()

    def load(self, path: Path, read: Callable[[], Graph]) -> Graph:
        """What `read` makes of the file. The side files that it looks for are watched from then on."""
        seen = self._seen.get(path) or _Seen(None)

        def watch(side_file: Path) -> None:
            with self._lock:
                seen.side_files.setdefault(side_file, _stamp(side_file))

        with watching_side_files(watch):
            return read()

    def _update(self, path: Path, stamp: _Stamp | int) -> _Seen:
        with self._lock:
            seen = self._seen.get(path)
            if (
                not seen
                or seen.stamp != stamp
                or any(_stamp(at) != was for at, was in seen.side_files.items())
            ):
                seen = self._seen[path] = _Seen(stamp)
            return seen


def _stamp(path: Path) -> _Stamp:
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return None
    return stat.st_mtime_ns, stat.st_size, stat.st_ino


def _folder_stamp(root: Path) -> int:
    return hash(frozenset((path, _stamp(path)) for path in itertools.islice(_files(root), _MOST_FILES)))


def _files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))
