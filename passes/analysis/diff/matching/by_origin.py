"""Matching by the traces that fusion leaves: recorded original names, and names run together."""

from collections import defaultdict
from collections.abc import Container, Iterator

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.bookkeeping import original_names
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import Node, NodeId

_Records = dict[NodeId, frozenset[str]]

_MOST_HOLDERS = 64
"""An original name on more nodes than this identifies none of them."""


def match_by_origin(pairing: Pairing) -> None:
    _match_recorded(pairing)
    _match_run_together(pairing)


def _match_recorded(pairing: Pairing) -> None:
    """Match nodes that stand for the same nodes of the user's model, and members with their fusion."""
    old, new = pairing.old, pairing.new
    old_records, new_records = _records(old), _records(new)
    olds = _by_op_and_record(old, old_records, pairing.forward)
    for key, news in _by_op_and_record(new, new_records, pairing.backward).items():
        if len(news) == len(olds.get(key, ())) == 1:
            pairing.add(olds[key][0], news[0], "original names")
    for whole, members in _members(new, new_records, old, old_records, pairing.forward):
        for member in members:
            pairing.add(member, whole, "original names")
    # The other way round, a fusion is undone. One member carries the identity on.
    for whole, members in _members(old, old_records, new, new_records, pairing.backward):
        if pairing.is_free(whole, members[0]):
            pairing.add(whole, members[0], "original names")


def _match_run_together(pairing: Pairing) -> None:
    """Buffer fusion joins the names of a chain: ``conv1conv1_relu``. Some files keep no other trace."""
    olds, news = pairing.left_over()
    starts = {pairing.old.nodes[each].name: each for each in olds}
    lengths = sorted({len(name) for name in starts if name}, reverse=True)
    for now in with_checkpoints(news):
        name = pairing.new.nodes[now].name
        firsts = (starts[name[:end]] for end in lengths if end < len(name) and name[:end] in starts)
        chains = (_chain_spelling(name, first, pairing) for first in firsts if pairing.same_op(first, now))
        for member in next(filter(None, chains), ()):
            pairing.add(member, now, "original names", guess=True)


def _chain_spelling(name: str, first: NodeId, pairing: Pairing) -> list[NodeId]:
    """The unmatched nodes from `first` on, each feeding the next, whose names spell `name`."""
    nodes, chain, choices = pairing.old.nodes, [], [first]
    while name:
        fitting = [each for each in choices if each not in pairing.forward and nodes[each].name]
        if not (fitting := [each for each in fitting if name.startswith(nodes[each].name)]):
            return []
        chain.append(member := max(fitting, key=lambda each: len(nodes[each].name)))
        name = name.removeprefix(nodes[member].name)
        choices = pairing.old.neighbours(member, Way.CONSUMER)
    return chain


def _records(side: Side) -> _Records:
    return {
        each: frozenset(names)
        for each, node in with_checkpoints(side.nodes.items())
        if (names := original_names(node))
    }


def _by_op_and_record(
    side: Side, records: _Records, taken: Container[NodeId]
) -> dict[tuple[str, frozenset[str]], list[NodeId]]:
    found = defaultdict(list)
    for each, record in records.items():
        if each not in taken:
            found[side.nodes[each].op, record].append(each)
    return found


def _members(
    wholes: Side, records: _Records, parts: Side, part_records: _Records, taken: Container[NodeId]
) -> Iterator[tuple[NodeId, list[NodeId]]]:
    """Each node whose record is new, with the other graph's unmatched nodes that it covers, best first."""
    known, holders = set(part_records.values()), defaultdict(list)
    for whole, record in records.items():
        for name in () if record in known else record:
            holders[name].append(whole)
    members = defaultdict(list)
    for part, node in parts.nodes.items() if holders else ():
        origins = part_records.get(part) or frozenset([node.name])
        claims = holders.get(min(origins), [])
        if part in taken or len(claims) > _MOST_HOLDERS:
            continue
        claims = [each for each in claims if origins <= records[each] and _may_join(node, wholes.nodes[each])]
        claims = [each for each in claims if wholes.nodes[each].op == node.op] or claims
        if len(claims) == 1:
            members[claims[0]].append(node)
    for whole, nodes in members.items():
        fused = wholes.nodes[whole]
        nodes.sort(key=lambda node: (node.op != fused.op, not fused.name.startswith(node.name)))
        yield whole, [node.id for node in nodes]


def _may_join(part: Node, whole: Node) -> bool:
    """Weights can carry the record of the operator that reads them, without being a part of it."""
    return any(part.connected()) == any(whole.connected())
