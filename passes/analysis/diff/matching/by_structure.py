"""Matching by structure: outwards from what is certain, the best fitting pair first."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count, product
from typing import NamedTuple, TypeVar

from passes._support.cancelling import checkpoint
from passes.analysis.diff.matching.fit import MANY_LINKS, Judge
from passes.analysis.diff.matching.pairing import Pair, Pairing
from passes.analysis.diff.matching.side import Colours, Link, Side, Way
from passes.ir import NodeId

_FEW_PAIRS = 36
_LONGEST_DETOUR = 4
_MOST_ROUNDS = 4
_DOUBT_OF_LOOKS_ALONE = 0.1
_DOUBT_AMONG_TWINS = 0.25
_Item = TypeVar("_Item")


class _Proposal(NamedTuple):
    was: NodeId
    now: NodeId
    doubt: float = 0
    skipped: tuple[Sequence[NodeId], Sequence[NodeId]] | None = None
    """For a pair that plays the same role at different distances: the nodes in between, on each side."""


def match_by_structure(pairing: Pairing) -> None:
    if _has_candidates(pairing):
        _Growth(pairing).run()


def _has_candidates(pairing: Pairing) -> bool:
    """Colouring both graphs is the dearest part, and is often of no use between two dumps in a row."""
    olds, news = pairing.left_over()
    if not pairing.names_survive:
        return bool(olds and news)
    traits = {trait for each in olds for trait in (pairing.old.nodes[each].op, pairing.old.nodes[each].name)}
    return any(node.op in traits or node.name in traits for node in map(pairing.new.nodes.__getitem__, news))


class _Growth:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._old, self._new = old, new = pairing.old, pairing.new
        self._judge = Judge(pairing)
        self._queue: list[tuple[float, int, _Proposal]] = []
        self._arrival = count()
        self._times_proposed: Counter[Pair] = Counter()
        self._colourings = list(zip(_colourings(old), _colourings(new), strict=True))

    def run(self) -> None:
        pairing = self._pairing
        for before, after in (self._old.role, self._new.role), (self._old.rings[-1], self._new.rings[-1]):
            for olds, news in _groups(self._old.nodes, self._new.nodes, before.get, after.get):
                if len(olds) == len(news) == 1 and pairing.is_free(olds[0], news[0]):
                    self._match(olds[0], news[0])
        for pair in pairing.forward.items():
            self._propose_around(*pair)
        for pair in pairing.namesakes if pairing.trusts_names else ():
            self._propose(_Proposal(*pair))
        # What looked like several nodes may look like only one, once the others are taken.
        for _ in range(_MOST_ROUNDS):
            matched = len(pairing.forward)
            self._propose_look_alikes()
            self._settle()
            if len(pairing.forward) == matched:
                break
        self._break_ties()
        self._prefer_unchanged_neighbours()

    def _match(self, was: NodeId, now: NodeId) -> None:
        is_named = self._pairing.same_name(was, now)
        self._pairing.add(was, now, "name" if is_named else "structure", guess=not is_named)

    def _propose(self, proposal: _Proposal) -> None:
        # Each neighbour of a hub proposes it anew. Judging it whenever their number has doubled is enough.
        pair = proposal.was, proposal.now
        self._times_proposed[pair] = times = self._times_proposed[pair] + 1
        if times > MANY_LINKS and times.bit_count() > 1:
            return
        if (score := self._score(proposal)) is not None:
            heapq.heappush(self._queue, (-score, next(self._arrival), proposal))

    def _score(self, proposal: _Proposal) -> float | None:
        """None if the pair cannot be matched as things stand."""
        checkpoint()
        was, now, doubt, skipped = proposal
        pairing = self._pairing
        if not pairing.is_free(was, now):
            return None
        fit = self._judge.fit(was, now)
        is_detour = skipped and not (
            any(each in pairing.forward for each in skipped[0])
            or any(each in pairing.backward for each in skipped[1])
        )
        return fit.score - doubt if fit.is_convincing or is_detour else None

    def _settle(self) -> None:
        while self._queue:
            promised, _, proposal = heapq.heappop(self._queue)
            if (score := self._score(proposal)) is None:
                continue
            if score < -promised:
                heapq.heappush(self._queue, (-score, next(self._arrival), proposal))
            else:
                self._match(proposal.was, proposal.now)
                self._propose_around(proposal.was, proposal.now)

    def _alike(self) -> Iterator[tuple[list[NodeId], list[NodeId]]]:
        """Groups of unmatched nodes that look alike, the most alike first."""
        for before, after in self._colourings:
            yield from _groups(*self._pairing.left_over(), before.get, after.get)

    def _propose_look_alikes(self) -> None:
        alone = [(olds[0], news[0]) for olds, news in self._alike() if len(olds) == len(news) == 1]
        for pair in dict.fromkeys(alone):
            self._propose(_Proposal(*pair, _DOUBT_OF_LOOKS_ALONE))

    def _break_ties(self) -> None:
        """Among interchangeable nodes any pair will do, as long as its neighbours follow before the next."""
        pairing = self._pairing
        for olds, news in self._alike():
            for pair in self._namesakes(olds, news):
                self._propose(_Proposal(*pair))
            self._settle()
            free = (each for each in news if each not in pairing.backward)
            for was in olds:
                if was not in pairing.forward and (now := next(free, None)) is not None:
                    self._propose(_Proposal(was, now))
                    self._settle()

    def _prefer_unchanged_neighbours(self) -> None:
        """When one of two nodes in a row comes or goes, the other seems to stand in its place, changed."""
        pairing, old, new = self._pairing, self._old, self._new
        for was, now in pairing.guesses():
            if old.looks[was] == new.looks[now]:
                continue
            beside = [(link.node, now) for link in old.links[was] if link.node not in pairing.forward]
            beside += [(was, link.node) for link in new.links[now] if link.node not in pairing.backward]
            if better := next((pair for pair in beside if old.looks[pair[0]] == new.looks[pair[1]]), None):
                pairing.undo(was, now)
                self._match(*better)

    def _namesakes(self, olds: Iterable[NodeId], news: Iterable[NodeId]) -> Iterator[Pair]:
        old, new = self._old.nodes, self._new.nodes
        for left, right in _groups(olds, news, lambda each: old[each].name, lambda each: new[each].name):
            yield from zip(left, right, strict=False)

    def _propose_around(self, was: NodeId, now: NodeId) -> None:
        checkpoint()
        olds = [link for link in self._old.links[was] if link.node not in self._pairing.forward]
        news = [link for link in self._new.links[now] if link.node not in self._pairing.backward]
        if not (olds and news):
            return
        for left, right in _groups(olds, news, _way, _way):
            if len(left) * len(right) <= _FEW_PAIRS:
                self._propose_among(left, right)
                continue
            self._propose_in_crowd(left, right)
            for in_slot in _groups(left, right, _slot, _slot):
                if len(in_slot[0]) * len(in_slot[1]) <= _FEW_PAIRS:
                    self._propose_among(*in_slot)

    def _propose_among(self, olds: list[Link], news: list[Link]) -> None:
        """Every pair of a few neighbours on one side of a match, and what lies behind them."""
        old, new = self._old, self._new
        old_twins, new_twins = _twins(old, olds), _twins(new, news)
        for left, right in product(olds, news):
            was, now = left.node, right.node
            doubt = _DOUBT_AMONG_TWINS if was in old_twins or now in new_twins else 0
            if (
                self._pairing.same_op(was, now)
                or not self._pairing.names_survive
                or self._pairing.same_name(was, now)
            ):
                self._propose(_Proposal(was, now, doubt))
            is_same_role = left.way == Way.CONSUMER or (left.way == Way.PRODUCER and left.slot == right.slot)
            if is_same_role and old.rings[0][was] != new.rings[0][now]:
                self._propose_detours(left, right, doubt)

    def _propose_detours(self, left: Link, right: Link, doubt: float) -> None:
        """The weight that fed a convolution through a Cast is the one that now feeds that input directly."""
        olds = _trail(self._old, left, self._pairing.forward)
        news = _trail(self._new, right, self._pairing.backward)
        for (far, was), (new_far, now) in product(enumerate(olds), enumerate(news)):
            if far != new_far and self._pairing.same_op(was, now):
                self._propose(_Proposal(was, now, doubt, (olds[:far], news[:new_far])))

    def _propose_in_crowd(self, old_links: list[Link], new_links: list[Link]) -> None:
        """Too many neighbours to try every pair, so only those that look alike, in their order."""
        olds, news = [link.node for link in old_links], [link.node for link in new_links]
        doubts = dict.fromkeys(self._namesakes(olds, news), _DOUBT_AMONG_TWINS)
        for before, after in self._colourings:
            for left, right in _groups(olds, news, before.get, after.get):
                doubt = 0 if len(left) == len(right) == 1 else _DOUBT_AMONG_TWINS
                for pair in zip(left, right, strict=False):
                    doubts.setdefault(pair, doubt)
        for pair, doubt in doubts.items():
            self._propose(_Proposal(*pair, doubt))


def _colourings(side: Side) -> list[Colours]:
    """From the most telling to the least."""
    ops = {each: content.op for each, content in side.content.items()}
    return [side.role, *reversed(side.rings), side.upstream, side.downstream, side.looks, ops]


def _way(link: Link) -> Way:
    return link.way


def _slot(link: Link) -> int:
    return link.slot


def _groups(
    olds: Iterable[_Item],
    news: Iterable[_Item],
    old_key: Callable[[_Item], Hashable],
    new_key: Callable[[_Item], Hashable],
) -> list[tuple[list[_Item], list[_Item]]]:
    """The items of both sides, for each key that both have."""
    checkpoint()
    left, right = defaultdict(list), defaultdict(list)
    for each in olds:
        left[old_key(each)].append(each)
    for each in news:
        right[new_key(each)].append(each)
    return [(items, right[key]) for key, items in left.items() if key in right]


def _twins(side: Side, links: list[Link]) -> set[NodeId]:
    """The neighbours that nothing here tells from another."""
    if len(links) == 1:
        return set()
    counts = Counter((slot, side.looks[node]) for _, slot, node in links)
    return {node for _, slot, node in links if counts[slot, side.looks[node]] > 1}


def _trail(side: Side, link: Link, taken: dict[NodeId, NodeId]) -> list[NodeId]:
    """The unmatched nodes from this link on, each the first neighbour of the last in that direction."""
    trail = [link.node]
    while len(trail) <= _LONGEST_DETOUR:
        links = side.links[trail[-1]][:MANY_LINKS]
        onward = next((each.node for each in links if each.way == link.way), None)
        if onward is None or onward in taken or onward in trail:
            break
        trail.append(onward)
    return trail
