"""The inputs that an operator graph is tried on: the caller's, or seeded ones that the graph accepts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from passes._support.traversal import post_order
from passes.evaluation.graphs import Evaluation
from passes.evaluation.inputs import Seeder, broken_guards, given_feed
from passes.evaluation.seeding import Spread
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue
from passes.ir import ROOT, Graph, NodeChange, NodeId

_SPREADS: tuple[Spread, ...] = ("signed", "positive", "binary")
_SIZES = (
    (2, 9, 5, 3, 7),
    (6,),
    (1,),
    (2, 16, 24, 8),
    (3, 32, 16),
    (1, 9, 5),
    (16,),
    (1, 64, 96),
    (2,),
    (1, 224, 224),
)
"""Each is handed out to the symbols in turn. Unequal sizes come first, and then what stricter graphs need."""
_MOST_SYMBOLS_IN_SUMS = 8
_ELEMENTS_ENOUGH = 100_000
"""Inputs of this many elements say as much as several small ones."""
_ELEMENTS_TOO_MANY = 4_000_000
"""No sizes are chosen that make the inputs this large, unless all would."""
_COMPUTED_FREELY = 1_000_000_000
"""A trial that computes more elements is dropped if it also costs `_MOST_COST_RATIO` times the cheapest."""
_MOST_COST_RATIO = 4
_LIMIT_RANGE = frozenset(
    {"Cast", "ClipByValue", "Maximum", "Minimum", "Relu6", "onnx.Clip", "onnx.Max", "onnx.Min"}
)


def limits_range(changes: Mapping[NodeId, NodeChange]) -> bool:
    """Whether a step touches a dtype or a bound. Only large elements show a narrowed range."""
    for change in changes.values():
        old, new = change.before, change.after
        if old and new and (old.op, old.attrs) == (new.op, new.attrs):
            if [each.dtype for each in old.outputs] != [each.dtype for each in new.outputs]:
                return True
        elif any(node and node.op in _LIMIT_RANGE for node in (old, new)):
            return True
    return False


@dataclass(frozen=True, slots=True)
class Trial:
    evaluation: Evaluation
    is_accepted: bool
    """False if the graph may have refused these inputs, so that an invalid node is their fault."""

    def after(self, graph: Graph, changed: Iterable[NodeId]) -> "Trial":
        return replace(self, evaluation=self.evaluation.after(graph, changed))


@dataclass(frozen=True, slots=True)
class Trials:
    usual: tuple[Trial, ...]
    further: tuple[Trial, ...] = ()
    """For a step that the usual ones leave in doubt. They cost nothing until then."""
    unlike_weights: tuple[Trial, ...] = ()

    @property
    def all(self) -> tuple[Trial, ...]:
        return (*self.usual, *self.further, *self.unlike_weights)

    @classmethod
    def of(cls, graph: Graph, inputs: Mapping[str, Any] | None, store: Store) -> "Trials":
        """Raises `InputError` if inputs are given, and do not fit."""
        if inputs is not None:
            return cls((Trial(Evaluation(graph, given_feed(graph, inputs), store), False),))
        seeder = Seeder(graph)
        found: list[Trial] = []
        for spread in _SPREADS:
            used = [each.evaluation.feed.sizes for each in found if each.is_accepted]
            found.append(_search(graph, seeder, store, spread, used))
        found = [each for each in found if each.is_accepted] or found
        found = _affordable(found)
        feed = found[0].evaluation.feed
        wide = Trial(Evaluation(graph, seeder.feed(feed.sizes, "wide"), store), seeder.takes_anything)
        unlike = replace(found[0], evaluation=Evaluation(graph, feed, store, unlike_weights=True))
        count = 1 if seeder.elements(feed.sizes) > _ELEMENTS_ENOUGH else len(found)
        return cls(tuple(found[:count]), (*found[count:], wide), (unlike,))

    def after(self, graph: Graph, changed: Iterable[NodeId]) -> "Trials":
        groups = self.usual, self.further, self.unlike_weights
        return Trials(*(tuple(each.after(graph, changed) for each in group) for group in groups))


def _affordable(trials: list[Trial]) -> list[Trial]:
    """An element can decide a size, as a speed does the length of a sound, and make one trial outsize."""
    costs = [each.evaluation.computed_elements for each in trials]
    most = max(_COMPUTED_FREELY, _MOST_COST_RATIO * min(costs))
    return [each for each, cost in zip(trials, costs, strict=True) if cost <= most]


def _search(
    graph: Graph, seeder: Seeder, store: Store, spread: Spread, used: list[Mapping[str, int]]
) -> Trial:
    """The first sizes that the graph accepts, new ones if it can be, or else those that got furthest."""
    candidates = list({tuple(each.values()): each for each in _candidates(graph, seeder)}.values())
    candidates = [each for each in candidates if seeder.elements(each) <= _ELEMENTS_TOO_MANY] or [
        min(candidates, key=seeder.elements)
    ]
    best: tuple[int, Evaluation] | None = None
    for sizes in sorted(candidates, key=lambda each: (any(broken_guards(graph, each)), each in used)):
        evaluation = Evaluation(graph, seeder.feed(sizes, spread), store)
        if seeder.takes_anything or (reached := _first_refusal(evaluation)) is None:
            return Trial(evaluation, True)
        best = best if best and best[0] >= reached else (reached, evaluation)
    assert best is not None
    return Trial(best[1], False)


def _candidates(graph: Graph, seeder: Seeder) -> Iterator[dict[str, int]]:
    symbols = seeder.symbols
    for sizes in _SIZES:
        yield {name: sizes[turn % len(sizes)] for turn, name in enumerate(symbols)}
        # Dims that have no name, or one each, often must match those on the same axis of other inputs.
        yield {name: sizes[axis % len(sizes)] for name, axis in symbols.items()}
    yield {name: graph.header.hints.get(name, 1) for name in symbols}
    for total in list(symbols)[:_MOST_SYMBOLS_IN_SUMS]:
        # One may be the sum of two others, as a decoder's total length is.
        yield {name: 6 if name == total else 3 for name in symbols}


def _first_refusal(evaluation: Evaluation) -> int | None:
    """The position of the first node that is invalid on these inputs."""
    graph = evaluation.graph
    # Depth first, few tensors wait for a reader at a time. A file may list parallel branches in turns.
    order = post_order([node.id for node in graph.nodes_in()][::-1], partial(_sources, graph))
    for position, node in enumerate(map(graph.node, order)):
        try:
            guesses = [each.rests_on for each in evaluation.outputs(node.id)] if node.outputs else []
        except NoValue as error:
            guesses = [error.guess]
        if any(each and each.kind == "invalid node" for each in guesses):
            return position
    return None


def _sources(graph: Graph, node: NodeId) -> list[NodeId]:
    return [each.id for each in graph.producers(node) if each.scope == ROOT]
