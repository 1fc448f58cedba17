"""Passes from outside the project: files that the user names, and installed packages."""

import hashlib
import importlib.abc
import importlib.metadata
import importlib.util
import linecache
import os
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import get_args

from passes.cancelling import uncancellable
from passes.engine import Pass, Registry, options_of, passes_in
from passes.engine.pipeline import PASS_NAME
from passes.errors import Error, did_you_mean
from passes.files.disk import system_errors, user_path
from passes.ir import Level
from passes.transforms import built_in

ENTRY_POINT_GROUP = "pass_workbench.passes"

_Passes = tuple[type[Pass], ...]
_Path = str | os.PathLike[str]


class PluginError(Error):
    """A plugin cannot be loaded. If its code raised, `traceback` holds its frames."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback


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
                registry, broken = _installed()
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


def registry() -> Registry:
    """Every built-in and installed pass and preset. An installed plugin that is broken earns a warning."""
    known, broken = _installed()
    for error in broken:
        warnings.warn(str(error), RuntimeWarning, stacklevel=1)
    return known


@cache
def _installed() -> tuple[Registry, tuple[PluginError, ...]]:
    found: list[type[Pass]] = []
    broken = []
    for entry in sorted(importlib.metadata.entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            with uncancellable():
                found += _passes_of(entry.load())
        except (Exception, SystemExit) as error:
            broken.append(_load_error(f"The installed plugin {entry.name} ({entry.value})", error))
    return built_in().extended(found), tuple(broken)


@dataclass
class _File:
    path: Path
    passes: _Passes = ()
    version: str = ""
    """Of the content that `passes` came from."""
    error: PluginError | None = None
    _seen: bytes | str | None = field(default=None, init=False)
    """The content at the last look, or why there was none."""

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
                self.passes = _passes_of(_execute(f"pass_workbench_plugin_{version}", file, content))
            self.version, self.error = version, None
        except (Exception, SystemExit) as error:
            self.error = _load_error(file, error)
            if earlier_lines:
                linecache.cache[file] = earlier_lines


def _files(paths: Iterable[_Path]) -> list[_File]:
    absolute = (user_path(path).absolute() for path in paths)
    return [_File(path) for path in dict.fromkeys(absolute)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class _ContentLoader(importlib.abc.SourceLoader):
    """Serves one version of a file from memory. With no `path_stats`, it reads and writes no bytecode."""

    def __init__(self, file: str, content: bytes) -> None:
        self._file = file
        self._content = content

    def get_filename(self, fullname: str) -> str:
        return self._file

    def get_data(self, path: str) -> bytes:
        return self._content


def _execute(name: str, file: str, content: bytes) -> ModuleType:
    loader = _ContentLoader(file, content)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    # Tracebacks must quote the code that runs. An entry without a time is never refreshed from disk.
    lines = [f"{line}\n" for line in importlib.util.decode_source(content).split("\n")]
    linecache.cache[file] = (len(content), None, lines, file)
    # Dataclasses and type hints look the module up by name, for as long as its passes are in use.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _passes_of(loaded: object) -> _Passes:
    """The passes of a module, or the one pass that an entry point names."""
    if isinstance(loaded, type) and issubclass(loaded, Pass):
        found = [loaded]
    else:
        found = passes_in(loaded) if isinstance(loaded, ModuleType) else []
    if not found:
        raise Error(
            "It defines no pass: a subclass of passes.NodePass with a method rewrite(self, node, edit), "
            "or of passes.Pass with a method run(self, edit)."
        )
    for kind in found:
        _check(kind)
    return tuple(found)


def _check(kind: type[Pass]) -> None:
    if not re.fullmatch(PASS_NAME, str(kind.name)):
        raise Error(f"The name {kind.name!r} may hold only letters, digits, dots, hyphens and underscores.")
    if kind.level not in get_args(Level):
        guess = did_you_mean(str(kind.level), get_args(Level))
        raise Error(f"The level of {kind.name} must be 'operator' or 'kernel', not {kind.level!r}.{guess}")
    options_of(kind)


def _load_error(origin: str, error: BaseException) -> PluginError:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_loading(frame.filename)]
    lines = [frame.lineno for frame in report.stack if frame.filename == origin]
    cause = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename == origin:
        lines, cause = [error.lineno], f"{type(error).__name__}: {error.msg}"
    place = f"{origin}, line {lines[-1]}" if lines and lines[-1] else origin
    refused = isinstance(error, Error) and not lines
    return PluginError(f"{place}: {cause}", "" if refused else "".join(report.format()))


def _is_loading(file: str) -> bool:
    return file == __file__ or file.startswith(("<frozen importlib", str(Path(importlib.__file__).parent)))
