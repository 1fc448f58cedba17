"""Values, remembered by what they were computed from, within a bound on memory."""

from collections import Counter, OrderedDict, deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from passes._support.cancelling import checkpoint
from passes.evaluation.values import Blank, Guess, Recipe, Stored, Value, blank_of, digest_of
from passes.ir import Node, Shape

CAPACITY_BYTES = 256 * 2**20
_MOST_RESULTS = 500_000
_LARGE_KEPT = 2
"""An array of over half the capacity would push out all others. The latest few of those are kept apart."""
_SHARE_COMPUTED_AGAIN = 1 / 8
"""Of the room, for the last arrays on the way to one that is computed again. The earlier ones make way first.

They would else push out where the other trials have got to, and each step would run the model from its start.
"""
_READ_SHAPES_ALONE = frozenset({"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"})


class _Summary(NamedTuple):
    digest: bytes
    dtype: str
    origin_shape: Shape
    guess: Guess | None
    blank: Blank


class Store:
    """Computes nothing twice while it has room. The arrays that were used longest ago make way first."""

    def __init__(self, capacity: int = CAPACITY_BYTES) -> None:
        self._held = 0
        self._capacity = capacity
        self._arrays: OrderedDict[bytes, Stored] = OrderedDict()
        self._large: OrderedDict[bytes, Stored] = OrderedDict()
        self._results: OrderedDict[Hashable, list[_Summary]] = OrderedDict()

    @property
    def held_bytes(self) -> int:
        return self._held + sum(each.array.nbytes for each in self._large.values())

    def derive(
        self, node: Node, meaning: Hashable, recipe: Recipe, inputs: Sequence[Value | None] = (),
        *, is_input: bool = False,
    ) -> tuple[Value, ...]:  # fmt: skip
        """The outputs of a node. `meaning` must hold all that they depend on, apart from the inputs."""
        key = meaning, tuple([each and each.digest for each in inputs])
        if (summaries := self._results.get(key)) is None:
            results = recipe(node, [self.read(each) if each else None for each in inputs])
            summaries = self._results[key] = [self._enter(each) for each in results]
            if len(self._results) > _MOST_RESULTS:
                self._results.popitem(last=False)
        given = [each for each in inputs if each]
        depth = 1 + max((each.depth for each in given), default=0)
        varies = is_input or (node.op not in _READ_SHAPES_ALONE and any(each.varies for each in given))
        guesses = [each.rests_on for each in given if each.rests_on]
        return tuple(
            Value(*each, node, output, recipe, tuple(inputs), depth, varies, _gravest([*guesses, each.guess]))
            for output, each in enumerate(summaries)
        )

    def read(self, value: Value) -> Stored:
        return self._find(value.digest) or self._compute_again(value)

    def release(self, values: Sequence[Value]) -> None:
        """These make way before all others, unless they take next to no room."""
        for value in values:
            if (held := self._arrays.get(value.digest)) and held.array.nbytes > self._capacity / 1000:
                self._arrays.move_to_end(value.digest, last=False)

    def _find(self, digest: bytes) -> Stored | None:
        for arrays in (self._arrays, self._large):
            if digest in arrays:
                arrays.move_to_end(digest)
                return arrays[digest]
        return None

    def _enter(self, result: Stored) -> _Summary:
        result = _contiguous(result)
        digest = digest_of(result.array, result.origin_shape, result.misdeclared)
        self._keep(digest, result)
        return _Summary(
            digest, result.array.dtype.name, result.origin_shape, result.guess, blank_of(result.array)
        )

    def _keep(self, digest: bytes, result: Stored) -> None:
        if self._find(digest):
            return
        if result.array.nbytes > self._capacity / 2:
            self._large[digest] = result
            if len(self._large) > _LARGE_KEPT:
                self._large.popitem(last=False)
            return
        self._arrays[digest] = result
        self._held += result.array.nbytes
        while self._held > self._capacity:
            self._held -= self._arrays.popitem(last=False)[1].array.nbytes

    def _compute_again(self, wanted: Value) -> Stored:
        """Goes up to the arrays that are still here, and holds each new one only until its last reader."""
        order, at_hand = self._plan(wanted)
        readers = Counter(each for value in order for each in value.inputs if each)
        latest, latest_bytes = deque[tuple[Value, int]](), 0
        for value in order:
            checkpoint()
            results = value.recipe(value.node, [at_hand[each] if each else None for each in value.inputs])
            at_hand[value] = _contiguous(results[value.output])
            self._keep(value.digest, at_hand[value])
            latest.append((value, size := at_hand[value].array.nbytes))
            latest_bytes += size
            while len(latest) > 1 and latest_bytes > self._capacity * _SHARE_COMPUTED_AGAIN:
                earlier, size = latest.popleft()
                latest_bytes -= size
                self.release([earlier])
            for each in filter(None, value.inputs):
                readers[each] -= 1
                if not readers[each]:
                    del at_hand[each]
        return at_hand[wanted]

    def _plan(self, wanted: Value) -> tuple[list[Value], dict[Value, Stored]]:
        """Depth first, so that a weight is read just before the node that needs it."""
        order: dict[Value, None] = {}
        at_hand: dict[Value, Stored] = {}
        stack = [wanted]
        while stack:
            value = stack[-1]
            if found := self._find(value.digest):
                at_hand[stack.pop()] = found
            elif due := [each for each in value.inputs if each and each not in order and each not in at_hand]:
                stack += sorted(due, key=lambda each: each.depth)
            else:
                order[stack.pop()] = None
        return list(order), at_hand


def _gravest(guesses: Sequence[Guess | None]) -> Guess | None:
    return max(filter(None, guesses), key=lambda guess: guess.kind == "invalid node", default=None)


def _contiguous(result: Stored) -> Stored:
    """The order in memory decides the order of a sum, so equal arrays must also lie alike."""
    return result._replace(array=np.asarray(result.array, order="C"))
