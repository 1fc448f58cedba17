"""Changed copies of frozen dataclasses, and the test of whether anything changed."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from passes._support.wide import Chunked, differing

_Record = TypeVar("_Record")
_SEQUENCES = frozenset({tuple, list, Chunked})


def updated(record: _Record, /, **fields: Any) -> _Record:
    """Like `dataclasses.replace`, but the record itself if it has these values already.

    So what a step leaves as it was stays shared with earlier graphs, and compares equal at once.
    """
    kind: type = type(record)
    positions, read_all = _layout(kind)
    differs = False
    for name, value in fields.items():
        if name not in positions:
            raise TypeError(f"{kind.__name__} has no field {name!r}")
        differs = differs or not identical(getattr(record, name), value)
    if not differs:
        return record
    values = list(read_all(record))
    for name, value in fields.items():
        values[positions[name]] = value
    return type(record)(*values)


def identical(left: Any, right: Any) -> bool:
    """Like ``==``, but 1, 1.0 and True all differ, and so do 0.0 and -0.0. A NaN is identical to a NaN."""
    if left is right:
        return True
    kind: Any = type(left)
    if type(right) is type(left):
        if kind is int or kind is str:
            return bool(left == right)
        if _is_record(kind):
            read_all = _layout(kind)[1]
            return _identical_items(read_all(left), read_all(right))
    if kind in _SEQUENCES or isinstance(left, tuple | list):
        return (type(right) in _SEQUENCES or isinstance(right, tuple | list)) and _identical_items(
            left, right
        )
    if isinstance(left, dict):
        has_same_keys = isinstance(right, Mapping) and left.keys() == right.keys()
        return has_same_keys and all(identical(each, right[key]) for key, each in left.items())
    return _identical_values(left, right)


def _identical_items(left: Sequence[Any], right: Sequence[Any]) -> bool:
    if len(left) != len(right):
        return False
    for at in differing(left, right):  # noqa: SIM110 (a generator is slower, and little is called more often)
        if not identical(left[at], right[at]):
            return False
    return True


def _identical_values(left: Any, right: Any) -> bool:
    left, right = (each.item() if isinstance(each, np.generic) else each for each in (left, right))
    if type(left) is not type(right):
        return False
    if isinstance(left, float):
        return bool(left.hex() == right.hex())
    if not isinstance(left, np.ndarray):
        return bool(left == right)
    if (left.dtype, left.shape) != (right.dtype, right.shape):
        return False
    if left.dtype.hasobject:
        return bool(np.array_equal(left, right))
    return bool(left.tobytes() == right.tobytes())


@cache
def _is_record(kind: type) -> bool:
    """Whether it is a dataclass that is compared field by field, and has several."""
    if not dataclasses.is_dataclass(kind):
        return False
    return kind.__dataclass_params__.eq and len(dataclasses.fields(kind)) > 1  # type: ignore[attr-defined]


@cache
def _layout(kind: type) -> tuple[dict[str, int], "attrgetter[tuple[Any, ...]]"]:
    names = [each.name for each in dataclasses.fields(kind)]
    return {name: position for position, name in enumerate(names)}, attrgetter(*names)
