"""About how many edits lead from one graph to the other, given the matches."""

from collections import Counter
from collections.abc import Container

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import NodeId

_INCOMING = (Way.PRODUCER, Way.WAITS_FOR)


def cost(pairing: Pairing) -> int:
    """One for each node without a match, and what each pair costs."""
    pairs = with_checkpoints(pairing.backward.items())
    return sum(map(len, pairing.left_over())) + sum(cost_of(pairing, was, now) for now, was in pairs)


def cost_of(pairing: Pairing, was: NodeId, now: NodeId) -> int:
    """One if the two look different, and one if they are fed differently."""
    old, new = pairing.old, pairing.new
    fed = {(slot, pairing.forward.get(other)) for way, slot, other in old.links[was] if way in _INCOMING}
    is_fed = {(slot, other) for way, slot, other in new.links[now] if way in _INCOMING}
    return (old.looks[was] != new.looks[now]) + (fed != is_fed)


def least_cost(pairing: Pairing) -> int:
    """What a pairing that ignores names will cost at least, however the structure completes it.

    Every node costs one, less one for each pair that looks alike and each that is fed alike. Where names
    survive, structure pairs only nodes of one op, so counting ops tells how many such pairs there can be.
    """
    old, new, forward = pairing.old, pairing.new, pairing.forward
    has_fusions = len(forward) > len(pairing.backward)
    if (
        has_fusions
        or not pairing.names_survive
        or not all(pairing.same_op(*pair) for pair in forward.items())
    ):
        return 0
    shared_ops = {each.op for each in old.content.values()} & {each.op for each in new.content.values()}
    look_alike = Counter(old.looks.values()) & Counter(new.looks.values())
    fed_alike = _ops_fed_only_by(shared_ops, old) & _ops_fed_only_by(shared_ops, new)
    return len(old.nodes) + len(new.nodes) - look_alike.total() - fed_alike.total()


def _ops_fed_only_by(ops: Container[int], side: Side) -> Counter[int]:
    return Counter(
        side.content[node].op
        for node, links in with_checkpoints(side.links.items())
        if all(side.content[other].op in ops for way, _, other in links if way in _INCOMING)
    )
