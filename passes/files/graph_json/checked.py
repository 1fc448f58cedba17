"""Taking values out of parsed JSON, with messages that name the key and what was found there."""

import json
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from passes._support.errors import Error, within
from passes._support.json_text import as_whole_number
from passes._support.wording import did_you_mean
from passes.ir import Expr, expressions

VERSION = 1
_Item = TypeVar("_Item")
_WORDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_REQUIRED: Any = object()


def expect(value: Any, kind: type[_Item]) -> _Item:
    if type(value) is not kind:
        raise Error(f"Expected {_WORDS[kind]}, but found {json.dumps(value, ensure_ascii=False)[:60]}.")
    return value


def text(value: Any) -> str:
    return expect(value, str)


def integer(value: Any) -> int:
    return expect(as_whole_number(value), int)


def flag(value: Any) -> bool:
    return expect(value, bool)


def expression(value: Any) -> Expr:
    return expressions.parse(str(value)) if isinstance(value, str | float) else integer(value)


class JsonObject:
    """A JSON object with known keys. A key that is null counts as absent."""

    def __init__(self, value: Any, keys: Collection[str]) -> None:
        self.raw: dict[str, Any] = expect(value, dict)
        self.unknown = {key: each for key, each in self.raw.items() if key not in keys}
        """Kept, unless they look like a slip of the pen."""
        for key in self.unknown:
            if guess := did_you_mean(key, (each for each in keys if each not in self.raw)):
                raise Error(f"Unknown key {key!r}.{guess}")

    def get(self, key: str, read: Callable[[Any], _Item], default: Any = _REQUIRED) -> _Item:
        if self.raw.get(key) is None:
            if default is _REQUIRED:
                raise Error(f"The key {key!r} is missing.")
            fallback: _Item = default
            return fallback
        with within(key):
            return read(self.raw[key])

    def each(self, key: str, read: Callable[[Any], _Item], default: Any = ()) -> tuple[_Item, ...]:
        return self.get(key, lambda items: tuple(map(read, expect(items, list))), default)
