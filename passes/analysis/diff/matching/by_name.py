"""Matching nodes of equal name."""

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.bookkeeping import is_generated
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import NodeId


def match_namesakes(pairing: Pairing) -> None:
    """Namesakes of one op match if they also share the name of a neighbour."""
    for was, now in with_checkpoints(pairing.namesakes):
        around = _names_around(pairing.old, was) & _names_around(pairing.new, now)
        if pairing.same_op(was, now) and not all(is_generated(name) for _, name in around):
            pairing.add(was, now, "name")


def match_moved(pairing: Pairing) -> None:
    """Namesakes of one op for which nothing better was found are taken for one node in a new place."""
    for was, now in pairing.namesakes:
        if pairing.is_free(was, now) and pairing.same_op(was, now):
            pairing.add(was, now, "name", guess=True)


def _names_around(side: Side, node: NodeId) -> set[tuple[Way, str]]:
    return {(way, side.nodes[other].name) for way, _, other in side.links[node]}
