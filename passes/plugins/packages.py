"""The passes that are always there: the built-in ones, and those of installed packages."""

import importlib.metadata
import warnings
from functools import cache

from passes._support.cancelling import uncancellable
from passes.engine import Pass, Registry
from passes.ops.custom import define
from passes.plugins.loading import PluginError, load_error, ops_of, passes_of
from passes.transforms import built_in

ENTRY_POINT_GROUP = "pass_workbench.passes"


def registry() -> Registry:
    """Every built-in and installed pass and preset. An installed plugin that is broken earns a warning."""
    known, broken = installed()
    for error in broken:
        warnings.warn(str(error), RuntimeWarning, stacklevel=1)
    return known


@cache
def installed() -> tuple[Registry, tuple[PluginError, ...]]:
    found: list[type[Pass]] = []
    broken = []
    for entry in sorted(importlib.metadata.entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            with uncancellable():
                found += passes_of(loaded := entry.load())
                define(ops_of(loaded))
        except (Exception, SystemExit) as error:
            broken.append(load_error(f"The installed plugin {entry.name} ({entry.value})", error))
    return built_in().extended(found), tuple(broken)
