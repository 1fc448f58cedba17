"""A persistent index from a key to its items, which are in the order they were entered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar

from rpds import HashTrieMap

from passes._support.cancelling import with_checkpoints
from passes.ir.id_map import IdMap

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")

IndexChange = tuple[_Key, _Item, bool]
"""A key, an item, and whether it is entered (last) or struck out."""

_FEW = 8
_MANY = 32


class _Pending(Generic[_Item]):
    """Many items, and changes that are made when they are next read. So a change does not copy them."""

    __slots__ = ("state",)

    def __init__(self, earlier: Items[_Item], entries: list[IndexChange[Any, _Item]]) -> None:
        # One attribute, because another thread may be reading.
        self.state: tuple[Items[_Item], list[IndexChange[Any, _Item]]] = earlier, entries


Items: TypeAlias = tuple[_Item, ...] | _Pending[_Item]
_Index = TypeVar("_Index", IdMap[Items[Any]], "HashTrieMap[str, Items[Any]]")


def listed(items: Items[_Item] | None) -> tuple[_Item, ...]:
    """What the index holds for a key."""
    if not isinstance(items, _Pending):
        return items or ()
    earlier: Items[_Item] = items
    batches = []
    while isinstance(earlier, _Pending):
        earlier, entries = earlier.state
        batches.append(entries)
    result = _applied(earlier, [entry for entries in reversed(batches) for entry in entries])
    items.state = result, []
    return result


def changed(index: _Index, entries: Sequence[IndexChange[Any, _Item]]) -> _Index:
    if not entries:
        return index
    by_key = defaultdict(list)
    for entry in entries:
        by_key[entry[0]].append(entry)
    new: dict[Any, Items[_Item] | None] = {}
    for key, own in with_checkpoints(by_key.items()):
        old = index.get(key) or ()
        is_wide = isinstance(old, _Pending) or len(old) > _MANY
        new[key] = _Pending(old, own) if is_wide else _applied(listed(old), own) or None
    if isinstance(index, IdMap):
        return index.updated(new)
    for key, items in new.items():
        index = index.insert(key, items) if items else index.discard(key)
    return index


def _applied(items: tuple[_Item, ...], entries: Sequence[IndexChange[Any, _Item]]) -> tuple[_Item, ...]:
    if len(entries) <= _FEW:
        for _, item, is_entered in entries:
            items = (*items, item) if is_entered else _without(items, item)
        return items
    draft = dict.fromkeys(items)
    for _, item, is_entered in with_checkpoints(entries):
        if is_entered:
            draft[item] = None
        else:
            del draft[item]
    return tuple(draft)


def _without(items: tuple[_Item, ...], item: _Item) -> tuple[_Item, ...]:
    at = items.index(item)
    return items[:at] + items[at + 1 :]
