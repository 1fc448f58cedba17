"""Small graphs, each with the pipeline that it shows off. A new file here is found by itself."""

import importlib
import pkgutil
from functools import cache

from passes._support.errors import Error
from passes._support.wording import did_you_mean
from passes.examples._example import Example

__all__ = ["catalogue", "find"]


@cache
def catalogue() -> tuple[Example, ...]:
    """Every example, the one to start with first."""
    names = (each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("_"))
    found = (importlib.import_module(f"{__name__}.{name}").EXAMPLE for name in names)
    return tuple(sorted(found, key=lambda example: (example.rank, example.name)))


def find(name: str) -> Example:
    by_name = {example.name: example for example in catalogue()}
    if name not in by_name:
        raise Error(f"There is no example {name!r}.{did_you_mean(name, by_name)}")
    return by_name[name]
