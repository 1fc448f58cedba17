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
from passes.ops.custom import Op, define
from passes.plugins.loading import PluginError, execute, load_error, ops_of, passes_of
from passes.plugins.packages import installed, registry
from passes.plugins.watchdog import Watched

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

    def __init__(self, paths: Iterable[_Path] = (), *, patience_seconds: float | None = None) -> None:
        """A file that takes longer than the patience to load counts as broken until it is done or changed."""
        self._files, self._patience_seconds = _files(paths), patience_seconds
        self._lock = threading.Lock()
        self._state: PluginState | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self._files)

    def current(self) -> PluginState:
        """Read the files, and load those that changed. Until one does, the same object is returned."""
        with self._lock:
            changed = [file.refresh(self._patience_seconds) for file in self._files]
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
    _loading: "tuple[_Load, Watched] | None" = field(default=None, init=False)

    def refresh(self, patience_seconds: float | None = None) -> bool:
        """Tell whether anything differs from the last look. Times of change are too coarse to go by."""
        seen = self._read()
        if seen == self._seen:
            return self._take_late_load()
        self._seen = seen
        if self._loading:
            self._loading[1].stop()
            self._loading = None
        if isinstance(seen, str):
            self.error = PluginError(f"{self.path}: {seen}")
            return True
        load = _Load(str(self.path), seen)
        if patience_seconds is None:
            load.run()
            self._take(load)
            return True
        self._loading = load, (watched := Watched(load.run, patience_seconds))
        if not self._take_late_load():
            place = f"{self.path}, line {line}" if (line := watched.line_in(load.file)) else self.path
            self.error = PluginError(
                f"{place}: It is still loading after {patience_seconds:g} s. "
                "If that is an endless loop, mend the file and save it."
            )
        return True

    def _take_late_load(self) -> bool:
        if not (self._loading and self._loading[1].has_ended()):
            return False
        self._take(self._loading[0])
        self._loading = None
        return True

    def _take(self, load: "_Load") -> None:
        self.error = load.error
        if load.error is None:
            self._forget_ops()
            self.passes, self.version, self._forget_ops = load.passes, load.version, define(load.ops)
        elif load.earlier_lines:
            linecache.cache[load.file] = load.earlier_lines

    def _read(self) -> bytes | str:
        try:
            with system_errors(self.path):
                return self.path.read_bytes()
        except Error as error:
            return str(error)


class _Load:
    """One attempt to load a file. It changes nothing that is in use, since it may be abandoned."""

    def __init__(self, file: str, content: bytes) -> None:
        self.file, self._content = file, content
        self.version = _digest(os.fsencode(file) + b"\0" + content)
        self.earlier_lines = linecache.cache.get(file)
        self.passes: tuple[type[Pass], ...] = ()
        self.ops: list[type[Op]] = []
        self.error: PluginError | None = PluginError(f"{file}: It was interrupted while it loaded.")

    def run(self) -> None:
        try:
            with uncancellable():
                module = execute(f"pass_workbench_plugin_{self.version}", self.file, self._content)
                self.passes, self.ops, self.error = passes_of(module), ops_of(module), None
        except (Exception, SystemExit) as error:
            self.error = load_error(self.file, error)


def _files(paths: Iterable[_Path]) -> list[_File]:
    absolute = (user_path(path).absolute() for path in paths)
    return [_File(path) for path in dict.fromkeys(absolute)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
