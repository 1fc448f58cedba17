"""Changing a persistent index from a key to its items, which are in the order they were entered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from rpds import HashTrieMap

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


class IndexDraft(Generic[_Key, _Item]):
    """Gathers changes, so that a key with many items is copied once and not once for each change."""

    def __init__(self, index: HashTrieMap[_Key, tuple[_Item, ...]]) -> None:
        self._index = index
        self._removed: dict[_Key, set[_Item]] = defaultdict(set)
        self._added: dict[_Key, dict[_Item, None]] = defaultdict(dict)

    def exchange(self, old: Sequence[tuple[_Key, _Item]], new: Sequence[tuple[_Key, _Item]]) -> None:
        """Entries that stay keep their position; new ones go last."""
        if old == new:
            return
        kept = set(old).intersection(new)
        for key, item in (entry for entry in old if entry not in kept):
            if item in self._added[key]:
                del self._added[key][item]
            else:
                self._removed[key].add(item)
        for key, item in (entry for entry in new if entry not in kept):
            self._added[key][item] = None

    def finished(self) -> HashTrieMap[_Key, tuple[_Item, ...]]:
        index = self._index
        for key, added in self._added.items():
            items = _without(index.get(key, ()), self._removed[key]) + tuple(added)
            index = index.insert(key, items) if items else index.discard(key)
        return index


def _without(items: tuple[_Item, ...], removed: set[_Item]) -> tuple[_Item, ...]:
    if len(removed) == 1:
        # The usual case, and slices copy far faster than a filter.
        at = items.index(next(iter(removed)))
        return items[:at] + items[at + 1 :]
    return tuple(item for item in items if item not in removed) if removed else items
