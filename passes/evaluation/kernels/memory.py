"""The flat buffers that a kernel reads and writes."""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

from passes.evaluation.kernels.binding import Binding, numpy_type, only_view, readable_offset
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph, blaming
from passes.evaluation.kernels.layouts import ViewLayout, layout_of
from passes.ir import Array, Graph, Node, View

ELEMENT_LIMIT = 4_000_000
"""How many elements, over all of its tensors, a kernel may have by default."""
RUN_TIME_SCALARS = ("ScalarData", "IndexExpr")
"""Ops whose one value the graph does not hold, so that the caller supplies it."""


class InputBuffer(NamedTuple):
    dtype: np.dtype[Any]
    length: int
    """In elements: the highest address that is read, plus 1."""
    index_limit: int | None = None
    """If a Gather takes its elements as indices: the number that they must stay below."""


class Machine:
    """Works out layouts and addresses at one binding, and counts elements against a limit."""

    def __init__(self, graph: Graph, sizes: Mapping[str, int], limit: int) -> None:
        self.binding = Binding(graph.axes, sizes)
        self._limit = limit
        self._spent = 0
        self._layouts: dict[object, ViewLayout] = {}

    def spend(self, elements: int) -> None:
        self._spent += elements
        if self._spent > self._limit:
            raise CannotEvaluate(f"the kernel has more than {self._limit:,} elements at these sizes")

    def layout(self, view: View) -> ViewLayout:
        """The layout of a tensor that is about to be computed."""
        if (key := (view.axes, view.repeats, view.strides)) not in self._layouts:
            self._layouts[key] = layout_of(view, self.binding)
        self.spend(self._layouts[key].size)
        return self._layouts[key]

    def addresses(self, node: Node, layout: ViewLayout) -> Array:
        """Those of a Load or a Store."""
        addresses = layout.addresses(self.binding.whole(readable_offset(node), "its offset"))
        if addresses.min() < 0:
            raise InconsistentGraph(
                f"it reaches the address {addresses.min()}, before the start of its buffer"
            )
        if addresses.max() >= self._limit:
            raise CannotEvaluate(
                f"it reaches the address {addresses.max():,}, beyond the limit of {self._limit:,}"
            )
        return addresses

    def declared_shape(self, data: Node) -> tuple[int, ...]:
        """The repeats of a Data node, which only a Gather heeds."""
        if not (repeats := only_view(data).repeats):
            raise CannotEvaluate(f"{data.name} has no view to give its shape")
        shape = tuple(self.binding.whole(repeat, f"a repeat of {data.name}") for repeat in repeats)
        if min(shape) < 1:
            raise CannotEvaluate(f"{data.name} is empty at these sizes")
        self.spend(prod(shape))
        return shape


def is_input(node: Node) -> bool:
    """A Workspace that nothing in this kernel writes holds what an earlier kernel left there."""
    return node.op in ("Data", *RUN_TIME_SCALARS) or (node.op == "Workspace" and not any(node.connected()))


def gather_dimension(gather: Node, rank: int) -> int:
    if not isinstance(axis := gather.attrs.get("axis"), int):
        raise CannotEvaluate("it has no whole number as its attribute axis")
    if not -rank <= axis < rank:
        raise InconsistentGraph(f"its axis is {axis}, but its table has the rank {rank}")
    return axis % rank


def read(buffer: Array, addresses: Array) -> Array:
    if addresses.max() >= buffer.size:
        raise InconsistentGraph(
            f"it reads the address {addresses.max()} of a buffer of {buffer.size} elements"
        )
    return np.asarray(buffer[addresses])


def written(buffer: Array, addresses: Array, values: Array) -> Array:
    """A copy of the buffer with these values in it, lengthened with zeros as far as they need."""
    result = np.zeros(max(buffer.size, addresses.max() + 1), buffer.dtype)
    result[: buffer.size] = buffer
    result[addresses] = values
    return result


def input_buffers(
    graph: Graph, sizes: Mapping[str, int], limit: int = ELEMENT_LIMIT
) -> dict[str, InputBuffer]:
    """What `run` needs as `inputs`, by node name. A buffer that nothing reads has the length 0."""
    machine, buffers = Machine(graph, sizes, limit), {}
    for node in filter(is_input, graph.nodes):
        length, limits = int(node.op in RUN_TIME_SCALARS), []
        for use in graph.uses(node):
            with blaming(reader := graph.node(use.node)):
                length = max(length, _length_read(machine, node, reader))
                if reader.op == "Gather" and use.input == 1 and (table := graph.producer(reader)):
                    shape = machine.declared_shape(table)
                    limits.append(shape[gather_dimension(reader, len(shape))])
        with blaming(node):
            buffers[node.name] = InputBuffer(numpy_type(only_view(node)), length, min(limits, default=None))
    return buffers


def _length_read(machine: Machine, buffer: Node, reader: Node) -> int:
    if reader.op == "Load":
        return int(machine.addresses(reader, machine.layout(only_view(reader))).max()) + 1
    return prod(machine.declared_shape(buffer)) if reader.op == "Gather" else 0
