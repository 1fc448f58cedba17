"""Folded values that are computed only when someone asks for them."""

from collections.abc import Sequence
from contextlib import suppress

from passes import ops
from passes.ir import Array, Constant, Node

MAX_PENDING_CHAIN = 8


class PendingValue:
    """The `fetch` of a constant that a node with one output computes from other constants."""

    def __init__(self, node: Node, inputs: Sequence[Constant | None]) -> None:
        self._node = node
        self._inputs = tuple(inputs)
        self._value: Array | None = None
        earlier = (each.fetch for each in inputs if each and isinstance(each.fetch, PendingValue))
        self._depth: int = 1 + max((each._depth for each in earlier), default=0)
        if self._depth > MAX_PENDING_CHAIN:
            self()  # Fetching recurses along the chain, so the chain must stay short.

    def __call__(self) -> Array | None:
        if self._depth:
            with suppress(ops.Unsupported, ops.Invalid):
                (self._value,) = ops.evaluate(self._node, arrays_of(self._inputs))
            self._inputs, self._depth = (), 0
        return self._value


def arrays_of(constants: Sequence[Constant | None]) -> list[Array | None]:
    return [each.array() if each else None for each in constants]
