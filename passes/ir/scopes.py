"""Which nodes are in a subgraph and which call it, so that nothing has to search the graph for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from rpds import HashTrieMap, HashTrieSet

from passes.ir.node import ROOT, Node, NodeId

_Ids: TypeAlias = "HashTrieSet[NodeId]"
_NONE: _Ids = HashTrieSet()


@dataclass(frozen=True, slots=True)
class ScopeIndex:
    """Persistent, like the graph. It leaves out the members of the root, so a flat graph pays nothing."""

    _members: HashTrieMap[str, _Ids]
    _callers: HashTrieMap[str, _Ids]
    member_count: int
    """Of all subgraphs together."""

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> ScopeIndex:
        index = cls(HashTrieMap(), HashTrieMap(), 0)
        for node in nodes:
            index = index.exchanged(None, node)
        return index

    def members(self, scope: str) -> _Ids:
        return self._members.get(scope, _NONE)

    def callers(self, scope: str) -> _Ids:
        return self._callers.get(scope, _NONE)

    def exchanged(self, old: Node | None, new: Node | None) -> ScopeIndex:
        """The index with one version of a node in the place of another."""
        return self._changed(old, HashTrieSet.discard, -1)._changed(new, HashTrieSet.insert, 1)

    def _changed(self, node: Node | None, change: Callable[[_Ids, NodeId], _Ids], by: int) -> ScopeIndex:
        if node is None or (node.scope == ROOT and not node.subgraphs):
            return self
        members, callers, count = self._members, self._callers, self.member_count
        if node.scope != ROOT:
            members, count = members.insert(node.scope, change(self.members(node.scope), node.id)), count + by
        for scope in node.subgraphs:
            callers = callers.insert(scope, change(self.callers(scope), node.id))
        return ScopeIndex(members, callers, count)
