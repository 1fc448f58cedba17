"""A persistent map from node ids."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import compress, count
from operator import is_not
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")

_WIDTH = 64
_PAGE = _WIDTH * _WIDTH
_EMPTY_ROW: list[Any] = [None] * _WIDTH
_EMPTY_PAGE = [_EMPTY_ROW] * _WIDTH


class IdMap(Generic[_Value]):
    """Pages of rows of values. A changed map copies one row and one page, and shares the rest.

    Ids count up from 0, so they need no hashing. That makes it several times faster than a hash trie, and a
    pass does little else than look nodes up and replace them. None is no value.
    """

    __slots__ = ("_pages", "_size")

    def __init__(self, pages: dict[int, list[list[_Value | None]]], size: int) -> None:
        self._pages = pages
        self._size = size

    @classmethod
    def of(cls, values: Mapping[int, _Value]) -> IdMap[_Value]:
        pages = {number: _EMPTY_PAGE.copy() for number in {key // _PAGE for key in values}}
        for first in {key - key % _WIDTH for key in values}:
            pages[first // _PAGE][first % _PAGE // _WIDTH] = list(
                map(values.get, range(first, first + _WIDTH))
            )
        return cls(pages, len(values))

    def __len__(self) -> int:
        return self._size

    def get(self, key: int) -> _Value | None:
        return self._pages.get(key // _PAGE, _EMPTY_PAGE)[key % _PAGE // _WIDTH][key % _WIDTH]

    def values(self) -> Iterator[_Value]:
        """In the order of their ids."""
        rows = (row for _, page in sorted(self._pages.items()) for row in page if row is not _EMPTY_ROW)
        return (value for row in rows for value in row if value is not None)

    def differing(self, other: IdMap[_Value]) -> Iterator[int]:
        """The ids whose values are not the same object in both. Shared pages and rows are passed over."""
        for number in sorted(self._pages.keys() | other._pages.keys()):
            ours, theirs = self._pages.get(number, _EMPTY_PAGE), other._pages.get(number, _EMPTY_PAGE)
            for row in compress(count(), map(is_not, ours, theirs)):
                yield from compress(count(number * _PAGE + row * _WIDTH), map(is_not, ours[row], theirs[row]))

    def insert(self, key: int, value: _Value | None) -> IdMap[_Value]:
        pages = self._pages.copy()
        page = pages[key // _PAGE] = pages.get(key // _PAGE, _EMPTY_PAGE).copy()
        row = page[key % _PAGE // _WIDTH] = page[key % _PAGE // _WIDTH].copy()
        size = self._size + (value is not None) - (row[key % _WIDTH] is not None)
        row[key % _WIDTH] = value
        return IdMap(pages, size)

    def discard(self, key: int) -> IdMap[_Value]:
        return self.insert(key, None)

    def updated(self, values: Mapping[int, _Value | None]) -> IdMap[_Value]:
        """Like `insert` for each, but no page or row is copied twice."""
        pages, size = self._pages.copy(), self._size
        rows: dict[int, list[_Value | None]] = {}
        for key, value in values.items():
            if (row := rows.get(key // _WIDTH)) is None:
                number, at = key // _PAGE, key % _PAGE // _WIDTH
                if pages.get(number) is self._pages.get(number):
                    pages[number] = pages.get(number, _EMPTY_PAGE).copy()
                row = rows[key // _WIDTH] = pages[number][at] = pages[number][at].copy()
            size += (value is not None) - (row[key % _WIDTH] is not None)
            row[key % _WIDTH] = value
        return IdMap(pages, size)
