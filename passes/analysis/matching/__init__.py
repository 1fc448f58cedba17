"""Which node of one graph is which node of another. Names are evidence of that, and no proof."""

from passes.analysis.matching import by_name, by_origin
from passes.analysis.matching.by_structure import match_by_structure
from passes.analysis.matching.pairing import How, Match, Pairing
from passes.analysis.matching.side import Palette, Side
from passes.ir import Graph

__all__ = ["How", "Match", "match_nodes"]

_COST_OF_A_SWAP = 2
"""Two operands swapped can also be read as two nodes renamed. A diff this small keeps to the names."""
_CLEARLY_SMALLER = 0.75


def match_nodes(before: Graph, after: Graph) -> list[Match]:
    """Match by name where the surroundings agree, then by recorded original names, then by structure.

    Renumbering can shift a whole run of names, surroundings and all. So the names are set aside if that
    gives a clearly smaller difference.
    """
    if before.level != after.level:
        return []
    palette = Palette()
    old, new = Side(before, palette), Side(after, palette)
    named = _paired(Pairing(old, new, trusts_names=True))
    is_consistent = all(named.forward.get(was) == now for was, now in named.namesakes)
    cost = named.cost()
    if cost <= (_COST_OF_A_SWAP if is_consistent else 0) or not any(map(named.cost_of, named.namesakes)):
        return named.matches()
    unnamed = _paired(Pairing(old, new, trusts_names=False))
    return (unnamed if unnamed.cost() <= _CLEARLY_SMALLER * cost else named).matches()


def _paired(pairing: Pairing) -> Pairing:
    if pairing.trusts_names:
        by_name.match_namesakes(pairing)
    by_origin.match_recorded(pairing)
    by_origin.match_run_together(pairing)
    match_by_structure(pairing)
    if pairing.trusts_names:
        by_name.match_moved(pairing)
    return pairing
