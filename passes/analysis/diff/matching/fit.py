"""How well two nodes fit each other, given the matches made so far."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from passes.analysis.diff.bookkeeping import is_generated
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import NodeId

MANY_LINKS = 64
"""Only this many links of a node are looked at, or a node with thousands would cost quadratic time."""

_CONTENT_WEIGHT = 2
"""Of each of op, attributes and outputs. A link weighs the same, half for its neighbour and half its slot."""
_TRUSTED_NAME = 0.3
_TIE_BREAK = 0.01
_Item = TypeVar("_Item")


class Fit(NamedTuple):
    score: float
    """About 1 for nodes that are alike and have like neighbours."""
    is_convincing: bool
    """Whether the two may be matched on this evidence alone."""


class _Around(NamedTuple):
    """A node's links. A matched neighbour counts as itself, any other by what it looks like."""

    rough: list[tuple[Way, int]]
    exact: list[tuple[Way, int, int]]


class Judge:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        old, new = pairing.old, pairing.new
        self._far = [(old.upstream, new.upstream), (old.downstream, new.downstream)]
        self._far += zip(old.rings, new.rings, strict=True)

    def fit(self, was: NodeId, now: NodeId) -> Fit:
        pairing = self._pairing
        old = _around(pairing.old, was, pairing.forward.get)
        new = _around(pairing.new, now, lambda each: each if each in pairing.backward else None)
        rough, exact = _shared(old.rough, new.rough), _shared(old.exact, new.exact)
        parts = [a == b for a, b in zip(pairing.old.content[was], pairing.new.content[now], strict=True)]
        agreement = len(rough) + len(exact) + _CONTENT_WEIGHT * sum(parts)
        score = agreement / (len(old.rough) + len(new.rough) + _CONTENT_WEIGHT * len(parts))
        score += _TIE_BREAK * sum([before[was] == after[now] for before, after in self._far])
        is_namesake = False
        if pairing.same_name(was, now):
            is_namesake = pairing.trusts_names and not is_generated(pairing.old.nodes[was].name)
            score += _TRUSTED_NAME if is_namesake else _TIE_BREAK / 2

        anchors = [way for way, neighbour in rough if neighbour < 0]
        fewer, more = sorted((len(old.rough), len(new.rough)))
        if is_namesake and (anchors or len(rough) == more):
            return Fit(score, True)
        if not pairing.same_op(was, now):
            is_enclosed = len(rough) == more and {Way.PRODUCER, Way.CONSUMER} <= {way for way, _ in rough}
            # Where most names survive, a node with a new name and a new op is a new node.
            return Fit(score, not pairing.names_survive and is_enclosed and bool(anchors))
        if all(parts) and (anchors or exact or not fewer):
            return Fit(score, True)
        return Fit(
            score, len(rough) == more or fewer == MANY_LINKS or (bool(anchors) and 2 * len(rough) > fewer)
        )


def _around(side: Side, node: NodeId, counterpart: Callable[[NodeId], NodeId | None]) -> _Around:
    # Colours are never negative, so an inverted id cannot be mistaken for one.
    around = _Around([], [])
    for way, slot, other in side.links[node][:MANY_LINKS]:
        matched = counterpart(other)
        around.rough.append((way, side.content[other].op if matched is None else ~matched))
        around.exact.append((way, slot, side.looks[other] if matched is None else ~matched))
    return around


def _shared(left: list[_Item], right: list[_Item]) -> list[_Item]:
    """The items of both, repeats included. For lists this short it is several times faster than Counter."""
    shared, rest = [], list(right)
    for item in left:
        if item in rest:
            rest.remove(item)
            shared.append(item)
    return shared
