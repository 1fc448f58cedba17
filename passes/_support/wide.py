"""The inputs of a node that has thousands. A pass may change them one step at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import is_not
from typing import Any, cast

WIDE = 256
"""From this many items on, a copy or a scan for each change would cost more than the change."""
_CHUNK = 64


class Chunked(Sequence[Any]):
    """Behaves as a tuple. A changed copy shares all chunks but one, so each step of a run can be kept."""

    __slots__ = ("chunks",)

    def __init__(self, chunks: tuple[tuple[Any, ...], ...]) -> None:
        self.chunks = chunks

    def __len__(self) -> int:
        return (len(self.chunks) - 1) * _CHUNK + len(self.chunks[-1])

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.chunks)

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return tuple([self[each] for each in at])
        return self.chunks[at // _CHUNK][at % _CHUNK]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Chunked):
            return self.chunks == other.chunks
        return isinstance(other, tuple) and tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[Any]) -> tuple[Any, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[Any]) -> tuple[Any, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(tuple(self))


def with_item(items: Sequence[Any], index: int, item: Any) -> tuple[Any, ...]:
    """One item replaced, or at the end added. The result is a tuple, or behaves as one."""
    if len(items) < WIDE or index == len(items):
        return _replaced(tuple(items), index, item)
    if isinstance(items, Chunked):
        chunks = items.chunks
    else:
        chunks = tuple(tuple(items[at : at + _CHUNK]) for at in range(0, len(items), _CHUNK))
    number, at = divmod(index, _CHUNK)
    return cast("tuple[Any, ...]", Chunked(_replaced(chunks, number, _replaced(chunks[number], at, item))))


def differing(left: Sequence[Any], right: Sequence[Any]) -> Iterable[int]:
    """The indexes at which two sequences hold different objects, as far as the shorter one goes."""
    if left is right:
        return ()
    if type(left) is Chunked and type(right) is Chunked:
        return [
            number * _CHUNK + at
            for number in differing(left.chunks, right.chunks)
            for at in differing(left.chunks[number], right.chunks[number])
        ]
    return compress(count(), map(is_not, left, right))


def _replaced(items: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    return (*items[:index], item, *items[index + 1 :])
