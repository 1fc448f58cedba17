"""Walks over any graph. Drawing needs no more than these, and so starts without importing networkx."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")


def post_order(roots: Iterable[_T], operands: Callable[[_T], Sequence[_T]]) -> Iterator[_T]:
    """Depth first: each once, after its operands."""
    seen: set[_T] = set()
    pending = [(each, False) for each in roots][::-1]
    while pending:
        item, is_expanded = pending.pop()
        if is_expanded:
            yield item
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((each, False) for each in reversed(operands(item)))]
