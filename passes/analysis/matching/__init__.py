"""Which node of one graph is which node of another. Names are evidence of that, and no proof."""

from passes.analysis.matching import by_name, by_origin
from passes.analysis.matching.by_structure import match_by_structure
from passes.analysis.matching.pairing import How, Match, Pairing
from passes.analysis.matching.side import Palette, Side
from passes.ir import Graph

__all__ = ["How", "Match", "match_nodes"]

_COST_OF_A_SWAP = 2
"""Two operands swapped can also be read as two nodes renamed. A diff this small keeps to the names."""
_NEGLIGIBLE_SHARE = 0.005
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
    cost = named.cost()
    if not _names_may_mislead(named, cost):
        return named.matches()
    unnamed = _paired(Pairing(old, new, trusts_names=False))
    to_beat = _CLEARLY_SMALLER * cost if named.names_survive else cost - 1
    return (unnamed if unnamed.cost() <= to_beat else named).matches()


def _names_may_mislead(named: Pairing, cost: int) -> bool:
    is_consistent = all(named.forward.get(was) == now for was, now in named.namesakes)
    negligible = max(_COST_OF_A_SWAP, _NEGLIGIBLE_SHARE * len(named.namesakes)) if is_consistent else 0
    return cost > negligible and (not is_consistent or any(map(named.cost_of, named.namesakes)))


def _paired(pairing: Pairing) -> Pairing:
    if pairing.trusts_names:
        by_name.match_namesakes(pairing)
    by_origin.match_recorded(pairing)
    by_origin.match_run_together(pairing)
    match_by_structure(pairing)
    if pairing.trusts_names:
        by_name.match_moved(pairing)
    return pairing
