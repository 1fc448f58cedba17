"""Changing a persistent index from a key to its items, which are in the order they were entered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from rpds import HashTrieMap

from passes._support.cancelling import with_checkpoints
from passes.ir.id_map import IdMap

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
_Index = TypeVar("_Index", IdMap[tuple[Any, ...]], "HashTrieMap[str, tuple[Any, ...]]")

IndexChange = tuple[_Key, _Item, bool]
"""A key, an item, and whether it is entered (last) or struck out."""

_FEW = 8


def changed(index: _Index, entries: Sequence[IndexChange[Any, _Item]]) -> _Index:
    """A key can have tens of thousands of items, so it is not copied for each of many entries."""
    if len(entries) <= _FEW:
        for key, item, is_entered in entries:
            items: tuple[_Item, ...] = index.get(key) or ()
            items = (*items, item) if is_entered else _without(items, item)
            index = index.insert(key, items) if items else index.discard(key)
        return index
    drafts = {key: dict.fromkeys(index.get(key) or ()) for key in {key for key, _, _ in entries}}
    for key, item, is_entered in with_checkpoints(entries):
        if is_entered:
            drafts[key][item] = None
        else:
            del drafts[key][item]
    for key, draft in with_checkpoints(drafts.items()):
        index = index.insert(key, tuple(draft)) if draft else index.discard(key)
    return index


def _without(items: tuple[_Item, ...], item: _Item) -> tuple[_Item, ...]:
    at = items.index(item)
    return items[:at] + items[at + 1 :]
