"""The code of a pass, for people to read."""

import ast
import linecache
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.abc import InspectLoader
from types import ModuleType

from passes.engine.base import Pass
from passes.engine.outcomes import SourceLine


@dataclass(frozen=True, slots=True)
class PassSource:
    file: str
    text: str
    """The whole file; empty for a pass that was typed at a prompt."""
    line: int
    """The line to show, counted from 1."""


def source_of(kind: type[Pass], at: SourceLine | None = None) -> PassSource:
    """The file of a pass, at the head of its class; or with `at`, the `source` of a step or a refusal.

    For a plugin this is the text that it was loaded from, whatever the file holds by now.
    """
    module = sys.modules.get(kind.__module__)
    file = getattr(module, "__file__", None) or ""
    if at and at.file != file:
        return PassSource(at.file, "".join(linecache.getlines(at.file)), at.line)
    text = _loaded_text(module) or "".join(linecache.getlines(file))
    return PassSource(file, text, at.line if at else _class_line(text, kind.__name__))


def _loaded_text(module: ModuleType | None) -> str | None:
    if module and isinstance(module.__loader__, InspectLoader):
        with suppress(ImportError):
            return module.__loader__.get_source(module.__name__)
    return None


def _class_line(text: str, name: str) -> int:
    with suppress(SyntaxError):
        for each in ast.walk(ast.parse(text)):
            if isinstance(each, ast.ClassDef | ast.FunctionDef) and each.name == name:
                return each.lineno
    return 1
