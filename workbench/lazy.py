"""A cached property that holds no lock."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

_Value = TypeVar("_Value")


class lazy(Generic[_Value]):  # noqa: N801
    """Like `functools.cached_property`, which before Python 3.12 shares one lock among all instances.

    With that lock, one visitor's long pass would hold up every other visitor.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return cast(_Value, self)
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
