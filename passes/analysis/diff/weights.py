"""How the elements of two constants differ, and which could not be compared."""

from typing import Any

import numpy as np

from passes._support.cancelling import checkpoint
from passes.analysis.diff.attribute_values import constant_text, value_text
from passes.ir import Array, Constant, Node
from passes.ops.constants import CONSTANT_OPS

_CHUNK = 2**20
_SHOWN_WHOLE = 12


def is_unread(node: Node) -> bool:
    """Whether it is a constant whose elements its file does not hold."""
    value = node.attrs.get("value")
    if isinstance(value, Constant):
        return bool(value.size) and value.array() is None
    return node.op in CONSTANT_OPS and value is None


def changed_elements(before: Any, after: Any) -> tuple[str, str] | None:
    """Two long constants of one dtype and shape in words: how many elements differ, where and by how much."""
    if not (isinstance(before, Constant) and isinstance(after, Constant)) or before.size <= _SHOWN_WHOLE:
        return None
    if (before.dtype, before.shape) != (after.dtype, after.shape):
        return None
    old, new = before.array(), after.array()
    if old is None or new is None or old.shape != new.shape:
        return None
    differing, worst, largest = 0, 0, -1.0
    for start in range(0, old.size, _CHUNK):
        checkpoint()
        was, now = old.flat[start : start + _CHUNK], new.flat[start : start + _CHUNK]
        places = np.flatnonzero(_unlike(was, now))
        differing += len(places)
        if len(places) and (apart := _distance(was[places], now[places])).max() > largest:
            worst, largest = start + int(places[apart.argmax()]), float(apart.max())
    index = ",".join(map(str, np.unravel_index(worst, old.shape)))
    was_text, now_text = (
        f"{constant_text(before)} with {value_text(each.item(worst))} at [{index}]" for each in (old, new)
    )
    by = f", by up to {largest:.3g}" if 0 < largest < np.inf else ""
    return (
        was_text,
        f"{now_text}; {differing:,} of {old.size:,} elements {'differs' if differing == 1 else 'differ'}{by}",
    )


def _unlike(was: Array, now: Array) -> Array:
    if was.dtype.hasobject:
        return np.asarray(was != now)
    as_bytes = f"V{was.itemsize}"
    return np.asarray(was.view(as_bytes) != now.view(as_bytes))


def _distance(was: Array, now: Array) -> Array:
    if was.dtype.kind in "OSU":
        return np.zeros(len(was))
    with np.errstate(all="ignore"):
        return np.nan_to_num(
            np.abs(was.astype(np.complex128) - now.astype(np.complex128)), nan=np.inf, posinf=np.inf
        )
