"""Which node of one graph is which node of another. Names are evidence of that, and no proof."""

from passes.analysis.diff.matching import by_name
from passes.analysis.diff.matching.by_kinship import match_kin
from passes.analysis.diff.matching.by_origin import match_by_origin
from passes.analysis.diff.matching.by_structure import match_by_structure
from passes.analysis.diff.matching.costs import cost, cost_of, least_cost
from passes.analysis.diff.matching.pairing import How, Match, Pairing
from passes.analysis.diff.matching.side import Palette, Side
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
    named = _by_name(old, new)
    edits = cost(named)
    if match_kin(named) or not _names_may_mislead(named, edits):
        return named.matches()
    to_beat = _CLEARLY_SMALLER * edits if named.names_survive else edits - 1
    return (_without_names(old, new, to_beat) or named).matches()


def _names_may_mislead(named: Pairing, edits: int) -> bool:
    is_consistent = all(named.forward.get(was) == now for was, now in named.namesakes)
    negligible = max(_COST_OF_A_SWAP, _NEGLIGIBLE_SHARE * len(named.namesakes)) if is_consistent else 0
    return edits > negligible and (
        not is_consistent or any(cost_of(named, *pair) for pair in named.namesakes)
    )


def _by_name(old: Side, new: Side) -> Pairing:
    pairing = Pairing(old, new, trusts_names=True)
    by_name.match_namesakes(pairing)
    match_by_origin(pairing)
    by_name.match_tensor_names(pairing)
    match_by_structure(pairing)
    by_name.drop_strays(pairing)
    by_name.match_moved(pairing)
    return pairing


def _without_names(old: Side, new: Side, highest_cost: float) -> Pairing | None:
    """None if it costs more than that."""
    pairing = Pairing(old, new, trusts_names=False)
    match_by_origin(pairing)
    if least_cost(pairing) > highest_cost:
        return None
    match_by_structure(pairing)
    return pairing if cost(pairing) <= highest_cost else None
