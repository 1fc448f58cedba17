"""The values that enter a region of an operator graph."""

from collections.abc import Container
from contextlib import suppress
from math import prod, sqrt
from typing import Any

import numpy as np

from passes import ops
from passes._support.errors import Error
from passes.analysis.checks.values.trials import Trial
from passes.evaluation.operators import Budget, NoValue
from passes.ir import UNKNOWN_RANK, Array, Constant, Expr, Graph, Node, Port, Shape, Tensor, dtypes, is_known
from passes.ir.expressions import substitute, symbols_in, to_text
from passes.ops import stored

SMALLEST_WEIGHT = 9
"""A float constant with fewer elements is a parameter, such as a bound or the scales of a Resize."""


class Seeds:
    """One trial's inputs. An output gets the same origin values on both sides, packed as that side says."""

    def __init__(self, trial: Trial, before: Graph, unread: Container[Port], budget: Budget) -> None:
        self.sizes: dict[str, int] = {}
        self.is_random = False
        """Whether anything was seeded, so that another trial would be another input."""
        self._trial = trial
        self._before = before
        self._unread = unread
        self._budget = budget
        self._symbols: dict[str, int] = {}
        self._values: dict[Port, list[tuple[Tensor, Array]]] = {}

    def supply(self, graph: Graph, reader: Node, index: int) -> Array:
        source, producer = reader.source(index), graph.producer(reader, index)
        if source is None or producer is None or source.output >= len(producer.outputs):
            raise NoValue(f"input {index} of {reader.name} leads to no output")
        constant = ops.constant_of(graph, reader, index)
        if constant and not (source in self._unread and _is_weight(constant)):
            self._budget.spend(constant.size)
            if (value := constant.array()) is not None:
                return value
            if source not in self._unread:
                raise NoValue(f"the file does not hold the elements of {producer.name}")
        tensor = producer.tensors[source.output]
        made = self._values.setdefault(source, [])
        if (value := next((value for each, value in made if each == tensor), None)) is None:
            made.append((tensor, value := self._seeded(producer, source, tensor, constant is not None)))
        return value

    def _seeded(self, producer: Node, port: Port, tensor: Tensor, is_weight: bool) -> Array:
        self.is_random = True
        dtype = _dtype(producer, tensor)
        shape = self._bound(producer, tensor)
        self._budget.spend(max(prod(shape), prod(tensor.shape) if is_known(tensor.shape) else 0))
        if tensor.symbolic_value is not None and len(tensor.symbolic_value) == prod(shape):
            return (
                np.array([self._number(each) for each in tensor.symbolic_value]).astype(dtype).reshape(shape)
            )
        # By name, because ids change when a graph is saved and loaded.
        key = (self._before.get(producer) or producer).name, port.output
        origin = self._elements(key, shape, dtype, is_weight)
        with suppress(Error, ops.Unsupported):
            packed = stored.from_origin(origin, tensor)
            if packed.shape == tensor.shape or not is_known(tensor.shape):
                return packed
        if not is_known(tensor.shape):
            raise NoValue(f"the order of the elements of {producer.name} in {tensor.format} is not known")
        return self._elements(key, tensor.shape, dtype, is_weight)

    def _elements(self, key: object, shape: Shape, dtype: np.dtype[Any], is_weight: bool) -> Array:
        elements = self._trial.elements(key, shape, dtype)
        if not (is_weight and elements.size and "float" in dtype.name):
            return elements
        if len(shape) < 2:
            return np.asarray(np.abs(elements))  # It may be a variance.
        # Scaled like trained weights, so that a few layers in a row do not overflow.
        return np.asarray(elements / sqrt(elements.size / max(shape))).astype(dtype)

    def _bound(self, producer: Node, tensor: Tensor) -> Shape:
        shape, symbols = tensor.model_shape, tensor.symbolic_shape
        if symbols is not None and not is_known(shape):
            if min(bound := tuple(map(self._number, symbols)), default=0) < 0:
                raise NoValue(f"a dim of {producer.name} is negative at the sizes that were tried")
            return bound
        if shape == UNKNOWN_RANK:
            raise NoValue(f"the rank of {producer.name} is unknown; infer-shape may find it")
        # Counted from the last axis, as broadcasting does.
        bound = tuple(
            self._trial.size(len(shape) - 1 - at) if dim < 0 else dim for at, dim in enumerate(shape)
        )
        self.sizes |= {f"dim {at} of {producer.name}": bound[at] for at, dim in enumerate(shape) if dim < 0}
        return bound

    def _number(self, size: Expr) -> int:
        for name in sorted(symbols_in(size) - self._symbols.keys()):
            self.sizes[name] = self._symbols[name] = self._trial.size(len(self._symbols))
        with suppress(ZeroDivisionError, Error):
            if isinstance(number := substitute(size, self._symbols), int):
                return number
        raise NoValue(f"{to_text(size)} is not a whole number at the sizes that were tried")


def _is_weight(constant: Constant) -> bool:
    return dtypes.describe(constant.dtype).is_float and constant.size >= SMALLEST_WEIGHT


def _dtype(producer: Node, tensor: Tensor) -> np.dtype[Any]:
    if (dtype := dtypes.describe(tensor.dtype).numpy) is None:
        raise NoValue(f"{producer.name} has the dtype {tensor.dtype}, for which there are no values")
    return dtype
