"""Read-only containers. Graphs share their parts, so a write to one would change every earlier graph."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

HOW_TO_EDIT_VALUES = (
    "The values of a graph are read-only. Change a copy, such as value.array().copy(), and put it in with "
    "edit.update_attrs(node, value=passes.Constant.of(copy))."
)
_PLAIN = frozenset({bool, bytes, float, int, str, type(None)})


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError(
        "The attributes of a graph are read-only. Use edit.update_attrs(node, name=value), or "
        "edit.update(node, attrs=...) with a changed copy."
    )


class FrozenDict(dict[Any, Any]):
    """A dict that cannot be changed."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    """A list that cannot be changed. A tuple would not do: a pass expects to read back what it put in."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


NO_ATTRS: Mapping[Any, Any] = FrozenDict()


def frozen(value: Any) -> Any:
    """The value, with a read-only copy in the place of each container in it that could be changed."""
    kind = type(value)
    if kind in _PLAIN or kind is FrozenDict or kind is FrozenList:
        return value
    if kind is tuple:
        return value if _PLAIN.issuperset(map(type, value)) else tuple(map(frozen, value))
    if isinstance(value, dict | Mapping):
        return FrozenDict({key: frozen(each) for key, each in value.items()}) if value else NO_ATTRS
    if isinstance(value, list):
        return FrozenList(map(frozen, value))
    if isinstance(value, np.ndarray) and value.flags.writeable:
        return read_only(value.copy())
    if isinstance(value, set | bytearray):
        return frozenset(value) if isinstance(value, set) else bytes(value)
    return value


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Locks an array, and gives a view of it, which cannot be unlocked."""
    array.flags.writeable = False
    return array.view()


def freeze_fields(record: object, *names: str) -> None:
    """For the `__post_init__` of a frozen dataclass. A field that is given as a list becomes a tuple."""
    for name in names:
        value = getattr(record, name)
        object.__setattr__(record, name, tuple(value) if isinstance(value, list) else frozen(value))
