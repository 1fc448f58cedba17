"""The matches made so far."""

from dataclasses import dataclass
from typing import Literal

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.bookkeeping import is_generated
from passes.analysis.diff.matching.side import Side
from passes.ir import Node, NodeId

How = Literal["name", "original names", "tensor name", "structure"]
Pair = tuple[NodeId, NodeId]
"""A node of the graph before, and one of the graph after."""


@dataclass(frozen=True, slots=True)
class Match:
    """A node of the graph before, and what it is in the graph after."""

    before: Node
    after: Node
    how: How
    guess: bool
    absorbed: bool = False
    """Whether it was fused into a node that carries on the identity of another member."""


class Pairing:
    def __init__(self, old: Side, new: Side, *, trusts_names: bool) -> None:
        self.old, self.new = old, new
        self.trusts_names = trusts_names
        self.forward: dict[NodeId, NodeId] = {}
        """From each matched node of the graph before, fused ones included."""
        self.backward: dict[NodeId, NodeId] = {}
        self.namesakes: list[Pair] = [
            (olds[0], news[0])
            for name, olds in with_checkpoints(old.named.items())
            if len(olds) == len(news := new.named.get(name, [])) == 1 and not is_generated(name)
        ]
        """The pairs with a name that each graph has once, and that did not come from a counter."""
        kept = sum(self.same_op(*pair) for pair in self.namesakes)
        self.names_survive = 2 * kept >= min(len(old.nodes), len(new.nodes))
        """Whether most nodes have a namesake of their own op."""
        self._how: dict[NodeId, tuple[How, bool]] = {}

    def add(self, was: NodeId, now: NodeId, how: How, *, guess: bool = False) -> None:
        """A second node matched with `now` counts as fused into it."""
        self.forward[was] = now
        self.backward.setdefault(now, was)
        self._how[was] = how, guess

    def guesses(self) -> list[Pair]:
        """The pairs that rest on structure alone."""
        return [(was, self.forward[was]) for was, (how, _) in self._how.items() if how == "structure"]

    def undo(self, was: NodeId, now: NodeId) -> None:
        del self.forward[was], self.backward[now], self._how[was]

    def is_free(self, was: NodeId, now: NodeId) -> bool:
        return was not in self.forward and now not in self.backward

    def same_op(self, was: NodeId, now: NodeId) -> bool:
        return self.old.content[was].op == self.new.content[now].op

    def same_name(self, was: NodeId, now: NodeId) -> bool:
        return self.old.nodes[was].name == self.new.nodes[now].name

    def left_over(self) -> tuple[list[NodeId], list[NodeId]]:
        return (
            [each for each in self.old.nodes if each not in self.forward],
            [each for each in self.new.nodes if each not in self.backward],
        )

    def matches(self) -> list[Match]:
        """In the list order of the graph before."""
        return [
            Match(node, self.new.nodes[now], *self._how[was], absorbed=self.backward[now] != was)
            for was, node in with_checkpoints(self.old.nodes.items())
            if (now := self.forward.get(was)) is not None
        ]
