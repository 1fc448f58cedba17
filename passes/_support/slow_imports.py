"""Libraries that take longer to import than most commands take to run. Each is imported on first use.

A module that names one in annotations needs ``from __future__ import annotations``.
"""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["nx", "sympy"]


class _OnFirstUse:
    """`importlib.util.LazyLoader` does the same, but before Python 3.12.3 not safely for threads."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(importlib.import_module(self._module), name)
        return value


if TYPE_CHECKING:
    import networkx as nx
    import sympy
else:
    nx, sympy = _OnFirstUse("networkx"), _OnFirstUse("sympy")
