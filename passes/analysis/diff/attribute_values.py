"""Comparing attribute values across kinds of file, and putting them into a few words."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from passes._support.wording import count
from passes.ir import Constant, Tagged, dtypes

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_SHOWN_ITEMS = 12
_SHOWN_CHARACTERS = 200


def canonical(value: Any) -> Hashable:
    """The value without what depends on its file: list or tuple, text or bytes, digits beyond float32.

    A constant is reduced to its dtype and shape, so that no weights are read.
    """
    match value:
        case int() | str() | None:
            return value
        case float():
            # As text, so that 1.0 differs from 1, and -0.0 from 0.0.
            return float, repr(float(np.float32(value)) if abs(value) <= _LARGEST_FLOAT32 else value)
        case bytes():
            return value.decode(errors="surrogateescape")
        case tuple() | list():
            return tuple(map(canonical, value))
        case Mapping():
            return frozenset((key, canonical(item)) for key, item in value.items())
        case Constant():
            return value.dtype, value.shape
        case Tagged():
            return canonical(value.value)
    return repr(value)


def same_value(left: Any, right: Any) -> bool:
    """Elements that one file leaves out are taken to be those that the other holds."""
    if left is right:
        return True
    if canonical(left) != canonical(right):
        return False
    if isinstance(left, Constant) and isinstance(right, Constant):
        return left == right or left.array() is None or right.array() is None
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return all(map(same_value, left, right))
    return True


def is_empty(value: Any) -> bool:
    """Whether it is missing, or a list with nothing in it."""
    if isinstance(value, Tagged):
        return is_empty(value.value)
    return value is None or (isinstance(value, tuple | list) and all(map(is_empty, value)))


def value_text(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case float():
            text = f"{value:.8g}"
            return f"{text}.0" if text.lstrip("-").isdigit() else text
        case bytes():
            return count(len(value), "byte")
        case tuple() | list():
            return f"[{_few([value_text(each) for each in value[:_SHOWN_ITEMS]], len(value))}]"
        case Mapping():
            items = [f"{key}: {value_text(value[key])}" for key in list(value)[:_SHOWN_ITEMS]]
            return f"{{{_few(items, len(value))}}}"
        case Constant():
            return _elements_text(value)
        case Tagged():
            return value_text(value.value)
    text = str(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def constant_text(constant: Constant) -> str:
    return f"{dtypes.short_name(constant.dtype)}{list(constant.shape)}"


def _elements_text(constant: Constant) -> str:
    described = constant_text(constant)
    if (array := constant.array()) is None:
        return described
    first = [value_text(each) for each in array.flat[:_SHOWN_ITEMS].tolist()]
    return f"{described} = {_few(first, array.size)}"


def _few(texts: list[str], total: int) -> str:
    return ", ".join(texts) + (f", … {total - len(texts):,} more" if total > len(texts) else "")
