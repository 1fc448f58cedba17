"""The pass engine: load a graph, run passes on it one rewrite at a time, and look at every step.

The public names are those of `passes`, `passes.analysis`, `passes.examples` and `passes.formats`.
"""

import importlib.util
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from passes import analysis as analysis
    from passes._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The engine is imported on first use, so that a command starts with only the parts that it needs."""
        if name.isidentifier() and importlib.util.find_spec(f"passes.{name}"):
            return importlib.import_module(f"passes.{name}")
        public = importlib.import_module("passes._public")
        if name != "__all__" and name not in public.__all__:
            raise AttributeError(f"module 'passes' has no attribute {name!r}")
        value = globals()[name] = getattr(public, name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
