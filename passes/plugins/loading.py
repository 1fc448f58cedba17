"""Running a plugin's code, taking its passes, and saying what went wrong."""

import importlib.abc
import importlib.util
import linecache
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import get_args

from passes._support.errors import Error
from passes._support.wording import did_you_mean
from passes.engine import Pass, options_of, passes_in
from passes.engine.pipeline import PASS_NAME
from passes.ir import Level
from passes.ops.custom import Op, signature_of
from passes.plugins.ge.modules import StandIn

_STAND_IN = "__ge__"


class PluginError(Error):
    """A plugin cannot be loaded. If its code raised, `traceback` holds its frames."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback


class _ContentLoader(importlib.abc.SourceLoader):
    """Serves one version of a file from memory. With no `path_stats`, it reads and writes no bytecode."""

    def __init__(self, file: str, content: bytes) -> None:
        self._file = file
        self._content = content

    def get_filename(self, fullname: str) -> str:
        return self._file

    def get_data(self, path: str) -> bytes:
        return self._content


def execute(name: str, file: str, content: bytes) -> ModuleType:
    loader = _ContentLoader(file, content)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    # Tracebacks must quote the code that runs. An entry without a time is never refreshed from disk.
    lines = [f"{line}\n" for line in importlib.util.decode_source(content).split("\n")]
    linecache.cache[file] = (len(content), None, lines, file)
    # Dataclasses and type hints look the module up by name, for as long as its passes are in use.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    ge = StandIn()
    vars(module).update({"__builtins__": ge.builtins(), _STAND_IN: ge})
    with ge.for_helpers():
        loader.exec_module(module)
    return module


def passes_of(loaded: object) -> tuple[type[Pass], ...]:
    """The passes of a module, or the one pass that an entry point names."""
    if isinstance(loaded, type) and issubclass(loaded, Pass):
        found = [loaded]
    else:
        found = passes_in(loaded) if isinstance(loaded, ModuleType) else []
    if isinstance(ge := getattr(loaded, _STAND_IN, None), StandIn):
        found += ge.passes()
    if not found and not ops_of(loaded):
        raise Error(
            "It defines no pass: a subclass of passes.PatternPass with the methods pattern and replacement, "
            "of passes.NodePass with a method rewrite(self, node, edit), "
            "or of passes.Pass with a method run(self, edit); or a class that is registered with ge.passes."
        )
    for kind in found:
        _check(kind)
    for op in ops_of(loaded):
        signature_of(op)
    return tuple(found)


def ops_of(loaded: object) -> list[type[Op]]:
    """The ops that a module defines, or the one that an entry point names."""
    own = [loaded]
    if isinstance(loaded, ModuleType):
        public = (each for name, each in vars(loaded).items() if not name.startswith("_"))
        own = [each for each in public if isinstance(each, type) and each.__module__ == loaded.__name__]
    return [each for each in own if isinstance(each, type) and issubclass(each, Op)]


def _check(kind: type[Pass]) -> None:
    if not re.fullmatch(PASS_NAME, str(kind.name)):
        raise Error(f"The name {kind.name!r} may hold only letters, digits, dots, hyphens and underscores.")
    if kind.level not in get_args(Level):
        guess = did_you_mean(str(kind.level), get_args(Level))
        raise Error(f"The level of {kind.name} must be 'operator' or 'kernel', not {kind.level!r}.{guess}")
    options_of(kind)


def load_error(origin: str, error: BaseException) -> PluginError:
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
    folders = (str(Path(each).parent) + os.sep for each in (__file__, importlib.__file__))
    return file.startswith(("<frozen importlib", *folders))
