"""The passes that come with the project. A new file in either folder is found by itself."""

import importlib
import pkgutil
from functools import cache

from passes.engine import Registry, passes_in
from passes.transforms.presets import PRESETS


@cache
def built_in() -> Registry:
    modules = (importlib.import_module(each.name) for each in pkgutil.walk_packages(__path__, f"{__name__}."))
    return Registry(tuple(each for module in modules for each in passes_in(module)), PRESETS)
