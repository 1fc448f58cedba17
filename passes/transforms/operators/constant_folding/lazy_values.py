"""Folded values that are computed only when someone asks for them."""

import weakref
from collections.abc import Sequence
from contextlib import suppress

from passes import ops
from passes.ir import Array, Constant, Node

MAX_PENDING_CHAIN = 8
MAX_KEPT_BYTES = 2**20
"""A larger value is computed again for each use, or a model would end up in memory with all its weights."""


class PendingValue:
    """The `fetch` of a constant that a node with one output computes from other constants."""

    def __init__(self, node: Node, inputs: Sequence[Constant | None], nbytes: int) -> None:
        self._node = node
        self._inputs = tuple(inputs)
        self._value: Array | None = None
        self._in_use: weakref.ref[Array] | None = None
        earlier = (each.fetch for each in inputs if each and isinstance(each.fetch, PendingValue))
        self._depth: int = 1 + max((each._depth for each in earlier), default=0)
        self.held_bytes = nbytes if nbytes <= MAX_KEPT_BYTES or self._depth > MAX_PENDING_CHAIN else 0

    def shorten_chain(self) -> None:
        """Fetching recurses along the chain, so the chain must stay short."""
        if self._depth > MAX_PENDING_CHAIN:
            self._keep(self())

    def __call__(self) -> Array | None:
        if not self._depth:
            return self._value
        if (value := self._in_use() if self._in_use else None) is None:
            with suppress(ops.Unsupported, ops.Invalid):
                (value,) = ops.evaluate(self._node, arrays_of(self._inputs))
        if value is None or value.nbytes <= MAX_KEPT_BYTES:
            self._keep(value)
        else:
            self._in_use = weakref.ref(value)
        return value

    def _keep(self, value: Array | None) -> None:
        self._value, self._inputs, self._depth = value, (), 0


def arrays_of(constants: Sequence[Constant | None]) -> list[Array | None]:
    return [each.array() if each else None for each in constants]
