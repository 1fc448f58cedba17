"""When a pattern takes two tensors, two attributes, or a constant and a number for the same."""

from typing import Any

import numpy as np

from passes._support.wording import count
from passes.engine.patterns.terms import numbers_text
from passes.engine.patterns.values import array_at, constant_at
from passes.ir import Graph, Node, Port, Tensor, dtypes
from passes.ir.attributes import own_attributes

TOLERANCE = 1e-5
"""Relative. Models spell constants such as the root of 2 with as few as six digits."""

_REPEATABLE = frozenset({"Cast", "Sub", "Add", "Mul", "Div", "Pow", "ReduceMean", "Identity"})


def same_tensor(graph: Graph, first: Port, second: Port, depth: int = 2) -> bool:
    """Exporters repeat constants and small computations, so twins count as one tensor."""
    if first == second:
        return True
    if constant := constant_at(graph, first):
        return constant == constant_at(graph, second) and constant.array() is not None
    one, other = graph.node(first.node), graph.node(second.node)
    return (
        depth > 0
        and one.op in _REPEATABLE
        and (first.output, one.op, len(one.inputs)) == (second.output, other.op, len(other.inputs))
        and own_attributes(one.attrs) == own_attributes(other.attrs)
        and all(
            left == right or (left and right and same_tensor(graph, left, right, depth - 1))
            for (left, _), (right, _) in zip(one.inputs, other.inputs, strict=True)
        )
    )


def same_attribute(wanted: Any, found: Any) -> bool:
    """Lists equal tuples, and floats are compared in 32 bits, as files store them."""
    if isinstance(wanted, list | tuple) and isinstance(found, list | tuple):
        return len(wanted) == len(found) and all(map(same_attribute, wanted, found))
    if isinstance(wanted, float) and isinstance(found, float):
        return bool(np.float32(wanted) == np.float32(found))
    return bool(wanted == found)


def instead_of(numbers: Any, graph: Graph, port: Port, reader: Node | None) -> str:
    """What the port gives instead of a constant of these numbers. Empty if it gives that."""
    constant, wanted = constant_at(graph, port), np.asarray(numbers)
    if constant is None:
        return graph.node(port.node).op
    if constant.size != wanted.size:
        return f"a constant of {count(constant.size, 'number')}"
    if (found := array_at(graph, port)) is None:
        return "a constant whose values are not known"
    # A number may come in any shape that does not raise the rank of the result.
    others = [graph.output(source) for _, source in reader.connected() if source != port] if reader else []
    rank = max([1, *(len(each.model_shape) for each in others if isinstance(each, Tensor))])
    if found.shape != wanted.shape and (wanted.size != 1 or found.ndim > rank):
        return f"{numbers_text(found)} of rank {found.ndim}"
    if dtypes.describe(constant.dtype).is_float:
        rounded = wanted.astype(found.dtype).astype(np.float64)
        is_equal = np.allclose(found.astype(np.float64), rounded, rtol=TOLERANCE, atol=0)
    else:
        is_equal = bool((found == wanted).all())
    return "" if is_equal else numbers_text(found)
