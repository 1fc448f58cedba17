"""Plugin files that the user names, loaded once or whenever they change."""

import hashlib
import linecache
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from passes._support.cancelling import uncancellable
from passes._support.errors import Error
from passes.engine import Pass, Registry
from passes.files.disk import system_errors, user_path
from passes.ops.custom import define
from passes.plugins.loading import PluginError, execute, load_error, ops_of, passes_of
from passes.plugins.packages import installed, registry

_Path = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class PluginState:
    """The passes that can be named at one moment."""

    registry: Registry
    """With the last version of each file that loaded."""
    version: str
    """Differs when the code of the files in `registry` does, so it can be part of a cache key."""
    errors: tuple[PluginError, ...]
    """One for each installed plugin that is broken, and each file that does not load as it is now."""


class Plugins:
    """Plugin files that are loaded anew whenever their content changes. Threads may share it."""

    def __init__(self, paths: Iterable[_Path] = ()) -> None:
        self._files = _files(paths)
        self._lock = threading.Lock()
        self._state: PluginState | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self._files)

    def current(self) -> PluginState:
        """Read the files, and load those that changed. Until one does, the same object is returned."""
        with self._lock:
            changed = [file.refresh() for file in self._files]
            if self._state is None or any(changed):
                registry, broken = installed()
                self._state = PluginState(
                    registry.extended(each for file in self._files for each in file.passes),
                    _digest("".join(file.version for file in self._files).encode()),
                    (*broken, *(file.error for file in self._files if file.error)),
                )
            return self._state


def load_plugins(paths: _Path | Iterable[_Path]) -> Registry:
    """The built-in and installed passes, with those of these files. A file that does not load raises."""
    files = _files([paths] if isinstance(paths, str | os.PathLike) else paths)
    for file in files:
        file.refresh()
        if file.error:
            raise file.error
    return registry().extended(each for file in files for each in file.passes)


@dataclass
class _File:
    path: Path
    passes: tuple[type[Pass], ...] = ()
    version: str = ""
    """Of the content that `passes` came from."""
    error: PluginError | None = None
    _seen: bytes | str | None = field(default=None, init=False)
    """The content at the last look, or why there was none."""
    _forget_ops: Callable[[], None] = field(default_factory=lambda: define(()), init=False)

    def refresh(self) -> bool:
        """Tell whether the file differs from the last look. Times of change are too coarse to go by."""
        seen = self._read()
        if seen == self._seen:
            return False
        self._seen = seen
        if isinstance(seen, str):
            self.error = PluginError(f"{self.path}: {seen}")
        else:
            self._load(seen)
        return True

    def _read(self) -> bytes | str:
        try:
            with system_errors(self.path):
                return self.path.read_bytes()
        except Error as error:
            return str(error)

    def _load(self, content: bytes) -> None:
        file = str(self.path)
        version = _digest(os.fsencode(file) + b"\0" + content)
        earlier_lines = linecache.cache.get(file)
        try:
            with uncancellable():
                module = execute(f"pass_workbench_plugin_{version}", file, content)
                found = passes_of(module)
                self._forget_ops()
                self.passes, self._forget_ops = found, define(ops_of(module))
            self.version, self.error = version, None
        except (Exception, SystemExit) as error:
            self.error = load_error(file, error)
            if earlier_lines:
                linecache.cache[file] = earlier_lines


def _files(paths: Iterable[_Path]) -> list[_File]:
    absolute = (user_path(path).absolute() for path in paths)
    return [_File(path) for path in dict.fromkeys(absolute)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
