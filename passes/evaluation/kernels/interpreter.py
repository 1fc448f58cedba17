"""Running a kernel graph node by node."""

import re
from collections.abc import Callable, Mapping
from math import prod

import numpy as np

from passes._support.cancelling import with_checkpoints
from passes._support.wording import count
from passes.evaluation.kernels import memory, tensors
from passes.evaluation.kernels.binding import numpy_type, only_view
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph, blaming
from passes.evaluation.kernels.layouts import ViewLayout
from passes.evaluation.kernels.tensors import Labelled, align, stretch
from passes.ir import Array, Graph, Node, NodeId, Port
from passes.ir.order import topological
from passes.ops.kernel import compute_type, leading_number
from passes.ops.kernel.evaluation import ELEMENTWISE, REDUCES, convert, widen


def run(
    graph: Graph, sizes: Mapping[str, int], inputs: Mapping[str, Array], limit: int = memory.ELEMENT_LIMIT
) -> dict[str, Array]:
    """The flat contents of each Output, and of each Workspace that the kernel writes but does not read.

    Inputs and results go by node name. A result ends at the highest address written, and is 0 where nothing
    was. Outputs with the same `index` are one buffer. Raises `CannotEvaluate` or `InconsistentGraph`.
    """
    return trace(graph, sizes, inputs, limit)[0]


def trace(
    graph: Graph, sizes: Mapping[str, int], inputs: Mapping[str, Array], limit: int = memory.ELEMENT_LIMIT
) -> tuple[dict[str, Array], Mapping[Port, Labelled]]:
    """What `run` gives, and every tensor that was computed on the way."""
    interpreter = _Interpreter(graph, memory.Machine(graph, sizes, limit), inputs)
    with np.errstate(all="ignore"):
        for node in with_checkpoints(topological(graph)):
            with blaming(node):
                interpreter.evaluate(node)
    return interpreter.results(), interpreter.tensors


class _Interpreter:
    def __init__(self, graph: Graph, machine: memory.Machine, inputs: Mapping[str, Array]) -> None:
        self._graph = graph
        self._machine = machine
        self._inputs = inputs
        self._done: set[NodeId] = set()
        self.tensors: dict[Port, Labelled] = {}
        self._store_addresses: dict[NodeId, Array] = {}
        self._buffers: dict[object, Array] = {}
        self._rules: dict[str | None, Callable[[Node, ViewLayout], Array]] = {
            "load": self._load,
            "store": self._store,
            "broadcast": self._copy,
            "transpose": self._copy,
            "elementwise": self._elementwise,
            "reduce": self._reduce,
            "concat": self._concat,
            "gather": self._gather,
        }

    def results(self) -> dict[str, Array]:
        return {
            node.name: self._buffers[_buffer_key(node)]
            for node in self._graph.nodes
            if node.op == "Output"
            or (node.op == "Workspace" and any(node.connected()) and not self._graph.uses(node))
        }

    def evaluate(self, node: Node) -> None:
        if any(source.node not in self._done for _, source in node.connected()):
            raise InconsistentGraph("it is part of a cycle")
        if memory.is_input(node):
            self._take_input(node)
        elif node.op in ("Output", "Workspace"):
            self._fill(node)
        elif node.op == "Scalar":
            self._keep(node, 0, _scalar_value(node), ())
        elif node.op == "Split":
            self._split(node)
        elif rule := self._rules.get(compute_type(node.op)):
            layout = self._machine.layout(only_view(node))
            self._keep(node, 0, rule(node, layout), layout.axes)
        else:
            raise CannotEvaluate(f"there is no rule for the op {node.op}")
        self._done.add(node.id)

    def _keep(self, node: Node, output: int, values: Array, axes: tuple[int, ...]) -> None:
        self.tensors[node.port(output)] = Labelled(convert(values, numpy_type(node.views[output])), axes)

    def _producer(self, node: Node, index: int) -> Node:
        if (producer := self._graph.producer(node, index)) is None:
            raise InconsistentGraph(f"its input {index} is not connected")
        return producer

    def _operands(self, node: Node, number: int) -> list[Labelled]:
        if len(node.inputs) != number:
            raise InconsistentGraph(f"{node.op} takes {count(number, 'input')}, not {len(node.inputs)}")
        operands = []
        for index, each in enumerate(node.inputs):
            producer = self._producer(node, index)
            if each.source is None or (tensor := self.tensors.get(each.source)) is None:
                raise CannotEvaluate(f"it reads the {producer.op} {producer.name}, which gives no tensor")
            operands.append(Labelled(widen(tensor.values), tensor.axes))
        return operands

    def _buffer(self, node: Node, index: int) -> Array:
        producer = self._producer(node, index)
        if (buffer := self._buffers.get(_buffer_key(producer))) is None:
            raise CannotEvaluate(f"it reads the {producer.op} {producer.name}, which is no buffer")
        return buffer

    def _take_input(self, node: Node) -> None:
        if node.name not in self._inputs and self._graph.uses(node):
            raise CannotEvaluate("no values are given for this input")
        given = np.ravel(self._inputs.get(node.name, ()))
        buffer = self._buffers[_buffer_key(node)] = convert(given, numpy_type(only_view(node)))
        if node.op in memory.RUN_TIME_SCALARS and self._graph.uses(node):
            self._keep(node, 0, memory.read(buffer, np.array(0)), ())

    def _fill(self, node: Node) -> None:
        buffer = self._buffers.get(_buffer_key(node))
        for index in range(max(len(node.inputs), 1)):
            store = self._producer(node, index)
            if store.op != "Store":
                raise CannotEvaluate(f"it is fed by the {store.op} {store.name}, not by a Store")
            values = self.tensors[store.port()].values
            buffer = np.zeros(0, values.dtype) if buffer is None else buffer
            buffer = memory.written(buffer, self._store_addresses[store.id], values)
            self._buffers[_buffer_key(node)] = buffer

    def _load(self, node: Node, layout: ViewLayout) -> Array:
        return memory.read(self._buffer(node, 0), self._machine.addresses(node, layout))

    def _store(self, node: Node, layout: ViewLayout) -> Array:
        self._store_addresses[node.id] = self._machine.addresses(node, layout)
        return self._copy(node, layout)

    def _copy(self, node: Node, layout: ViewLayout) -> Array:
        return stretch(align(self._operands(node, 1)[0], layout.axes), layout)

    def _elementwise(self, node: Node, layout: ViewLayout) -> Array:
        rule = ELEMENTWISE[node.op]
        operands = [stretch(align(each, layout.axes), layout) for each in self._operands(node, rule.inputs)]
        parameters = [_number(node, rule.attribute)] if rule.attribute else []
        try:
            return np.asarray(rule.function(*operands, *parameters))
        except TypeError:
            raise CannotEvaluate(f"{node.op} is not defined for the dtypes of its inputs") from None

    def _reduce(self, node: Node, layout: ViewLayout) -> Array:
        values, axes = self._operands(node, 1)[0]
        # An exact sum would hide from the checks how much rounding a real one, such as the operator's, has.
        values = values.astype(np.float32) if only_view(node).dtype == "float32" else values
        return tensors.fold(REDUCES[node.op], Labelled(values, axes), layout)

    def _concat(self, node: Node, layout: ViewLayout) -> Array:
        return tensors.concatenate(self._operands(node, max(len(node.inputs), 1)), layout)

    def _split(self, node: Node) -> None:
        if not (layouts := [self._machine.layout(view) for view in node.views]):
            raise InconsistentGraph("it has no output")
        for output, piece in enumerate(tensors.split(self._operands(node, 1)[0], layouts)):
            self._keep(node, output, piece, layouts[output].axes)

    def _gather(self, node: Node, layout: ViewLayout) -> Array:
        table, indices = self._shaped_buffer(node, 0), self._shaped_buffer(node, 1)
        at = memory.gather_dimension(node, table.values.ndim)
        rows, picks = table.values.shape[at], indices.values.astype(np.int64)
        lowest = -rows if node.attrs.get("negative_index_support") else 0
        if (outside := picks[(picks < lowest) | (picks >= rows)]).size:
            raise InconsistentGraph(f"the index {outside[0]} is outside its table of {count(rows, 'row')}")
        shape = (*table.values.shape[:at], *picks.shape, *table.values.shape[at + 1 :])
        if prod(shape) != layout.size:
            raise InconsistentGraph(
                f"it gathers the shape {list(shape)}, but its view has {list(layout.shape)}"
            )
        taken = Labelled(
            np.take(table.values, picks, at), (*table.axes[:at], *indices.axes, *table.axes[at + 1 :])
        )
        if len(taken.axes) == len(shape) and sorted(taken.axes) == sorted(layout.axes):
            return stretch(align(taken, layout.axes), layout)
        return taken.values.reshape(layout.shape)

    def _shaped_buffer(self, node: Node, index: int) -> Labelled:
        data = self._producer(node, index)
        shape = self._machine.declared_shape(data)
        values = memory.read(self._buffer(node, index), np.arange(prod(shape)).reshape(shape))
        return Labelled(values, only_view(data).axes)


def _buffer_key(node: Node) -> object:
    return ("Output", str(node.attrs["index"])) if node.op == "Output" and "index" in node.attrs else node.id


def _number(node: Node, attribute: str) -> float:
    if attribute not in node.attrs:
        raise CannotEvaluate(f"it has no attribute {attribute}")
    if (number := leading_number(text := str(node.attrs[attribute]))) is None:
        raise CannotEvaluate(f"its {attribute} {text!r} is not a number")
    return number


def _scalar_value(node: Node) -> Array:
    text = str(node.attrs.get("value", "")).strip().lower()
    if text in ("true", "false"):
        return np.array(text == "true")
    # A double would lose the last digits of a 64-bit integer.
    if numpy_type(only_view(node)).kind in "iu" and re.fullmatch(r"[+-]?[0-9]{1,20}", text):
        return np.array(int(text) % 2**64, np.uint64)
    return np.array(_number(node, "value"))
