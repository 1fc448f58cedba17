"""Hypothesis strategies for sound graphs of both levels, rich in what the passes look for."""

from math import prod

import numpy as np
from hypothesis import strategies as st

import passes
from passes.formats import stored_tensor
from passes.ir import Tensor
from tests.support.operator_graphs import Sketch

DTYPES = ["float32", "float16", "bfloat16", "float64", "int8", "int32", "uint8"]
FLOATS = DTYPES[:2]


class _OperatorMoves:
    """Each public method adds nodes that read `x`, and returns the last, or None if `x` does not suit."""

    def __init__(self, draw):
        self._pick = lambda *choices: draw(st.sampled_from(choices))
        self._draw = draw
        self._graph = Sketch()
        self._values = []

    def _name(self):
        return f"n{len(self._graph.graph)}"

    def _const(self, shape, dtype, format="ND"):
        values = np.random.default_rng(len(self._graph.graph)).uniform(0.5, 3, shape)
        return self._graph.const(self._name(), values, dtype, format)

    def _alike(self, x):
        return self._pick(*(each for each in self._values if each.tensors[0] == x.tensors[0]))

    def unary(self, x):
        return self._graph.like(self._pick("Identity", "Relu", "Abs"), self._name(), x)

    def binary(self, x):
        return self._graph.like(self._pick("Add", "Sub", "Maximum"), self._name(), x, self._alike(x))

    def twin(self, x):
        node = self._graph.graph.node(x)
        if node.inputs:
            return self._graph.edit.add(self._name(), node.op, node.inputs, node.outputs, node.attrs)
        return None

    def cast(self, x):
        if is_plain(x):
            return self._graph.cast(self._name(), x, self._pick(*DTYPES))
        return (
            self._graph.cast(self._name(), x, self._pick(*FLOATS)) if x.tensors[0].dtype in FLOATS else None
        )

    def cast_and_back(self, x):
        there = self.cast(x)
        return there and self._graph.cast(self._name(), there, x.tensors[0].dtype)

    def transdata(self, x):
        old = x.tensors[0]
        if old.origin_format != "NCHW" or old.dtype not in FLOATS:
            return None
        format = "NCHW" if old.format != "NCHW" else self._pick("NC1HWC0", "NHWC", "FRACTAL_Z")
        return self._graph.transdata(
            self._name(), x, stored_tensor("NCHW", old.model_shape, format, old.dtype)
        )

    def transdata_and_back(self, x):
        there = self.transdata(x)
        return there and self.transdata(there)

    def transpose(self, x):
        if not is_plain(x):
            return None
        old = x.tensors[0]
        perm = self._draw(st.permutations(range(len(old.shape))))
        order = self._graph.const(self._name(), perm, "int32")
        return self._graph.op("Transpose", x, order, name=self._name(), shape=[old.shape[at] for at in perm])

    def transpose_then_transdata(self, x):
        old = x.tensors[0]
        if old.format != "NCHW" or old.dtype not in FLOATS:
            return None
        turned = stored_tensor("NCHW", old.shape, "NHWC", old.dtype)
        node = self._graph.op("TransposeD", x, name=self._name(), outputs=[turned], perm=[0, 2, 3, 1])
        return self._graph.transdata(
            self._name(), node, stored_tensor("NCHW", old.shape, "NC1HWC0", old.dtype)
        )

    def reshape(self, x):
        if not is_plain(x):
            return None
        old = x.tensors[0].shape
        shape = self._pick(old, old[::-1], (prod(old),), (old[0], prod(old[1:])))
        wanted = self._graph.const(self._name(), shape, "int32")
        format = x.tensors[0].format if len(shape) == 4 else "ND"
        return self._graph.op("Reshape", x, wanted, name=self._name(), shape=shape, format=format)

    def constant(self, x):
        old = x.tensors[0]
        return self._const(old.shape, old.dtype, old.format) if is_plain(x) else None

    def convolution(self, x):
        old = x.tensors[0]
        if old.format != "NCHW" or old.dtype not in FLOATS:
            return None
        channels = self._pick(3, 16, 17)
        weights = self._const((channels, old.shape[1], 1, 1), old.dtype, "NCHW")
        shape, window = (old.shape[0], channels, *old.shape[2:]), {"strides": [1] * 4, "pads": [0] * 4}
        return self._graph.op(
            "Conv2D", x, weights, name=self._name(), shape=shape, data_format="NCHW", **window
        )

    def product(self, x):
        old = x.tensors[0]
        if len(old.shape) != 2 or old.dtype not in FLOATS:
            return None
        weights = self._const((old.shape[1], 5), old.dtype)
        return self._graph.op("MatMul", x, weights, name=self._name(), shape=(old.shape[0], 5))

    def measure(self, x):
        rank = len(x.tensors[0].model_shape)
        op, shape = self._pick(("Shape", (rank,)), ("Size", ()), ("Rank", ()))
        self._results.append(
            self._graph.op(op, x, name=self._name(), shape=shape, dtype="int32", format="ND")
        )

    def measure_with_unknown(self, x):
        unknown = self._graph.data(self._name(), [-1, 3])
        outputs = [Tensor.plain("int32", [len(each.tensors[0].model_shape)]) for each in (x, unknown)]
        node = self._graph.op("ShapeN", x, unknown, name=self._name(), outputs=outputs)
        self._results += [node.port(0), node.port(1)]

    def control(self, x):
        self._graph.edit.add_control(self._pick(*(each for each in self._values if each.id <= x.id)), x)

    def _build(self):
        shape = self._pick((1, 3, 2, 2), (2, 17, 1, 3), (1, 1, 4, 1))
        self._values = [self._graph.data("x", shape, self._pick(*FLOATS), "NCHW")]
        self._results = []
        moves = [name for name in vars(type(self)) if not name.startswith("_")]
        for name in self._draw(st.lists(st.sampled_from(moves), min_size=3, max_size=12)):
            if made := getattr(self, name)(self._pick(*self._values[:-4:-1])):
                self._values.append(made)
        unread = [each for each in self._values if not self._graph.graph.uses(each)]
        return self._graph.outputs(*self._results, *unread[self._pick(0, 0, 1) :], self._values[-1])


def is_plain(node):
    return node.tensors[0].format == node.tensors[0].origin_format


@st.composite
def operator_graphs(draw):
    return _OperatorMoves(draw)._build()


@st.composite
def kernel_graphs(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    sizes = pick(("s0", "s1"), (4, 6), ("s0", "s1", "s2"), (5, "s1", 1), (3, 3))
    table = {f"z{index}": size for index, size in enumerate(sizes)}
    kernel, schedule = passes.KernelBuilder(table), draw(st.permutations(list(table)))

    def op(name, *inputs, **view):
        return kernel.op(name, *inputs, schedule=schedule, **view)

    def data():
        return kernel.data(f"x{len(kernel.graph)}")

    def scalar(*values):
        return kernel.scalar(f"k{len(kernel.graph)}", pick(*values))

    def recent():
        return pick(*values[:-4:-1])

    def some_axes_still():
        return [pick(1, size) for size in sizes]

    moves = [
        lambda: op(pick("Abs", "Neg", "Tanh"), recent()),
        lambda: op(pick("Add", "Sub", "Mul", "Maximum"), recent(), recent()),
        lambda: op("Pow", op("Abs", recent()), scalar(0, 1, 2, 3, 4, 0.5, -0.5, -1, -2, 1.5)),
        lambda: op("Broadcast", scalar(2, -0.5)),
        lambda: op(
            pick("Add", "Sub", "Div"), *draw(st.permutations([recent(), op("Broadcast", scalar(2, 3))]))
        ),
        lambda: op("Broadcast", op("Load", data(), repeats=some_axes_still())),
        lambda: op("Transpose", op("Load", data(), axes=list(table)[::-1]), axes=list(table)),
        lambda: op("MaskedFill", recent(), op("Gt", recent(), recent(), dtype="uint8"), scalar(7)),
    ]
    values = [op("Load", data())]
    for move in draw(st.lists(st.sampled_from(range(len(moves))), min_size=1, max_size=6)):
        values.append(moves[move]())
    repeats = pick(None, [1] * len(sizes), some_axes_still())
    result = values[-1] if repeats is None else op(pick("Sum", "Max"), values[-1], repeats=repeats)
    if pick(False, False, True):
        kernel.output("filled", op("Store", scalar(1.5)))
    if pick(False, False, True):
        kernel.output(
            "single",
            kernel.op("Store", kernel.op("Load", data(), axes=[], schedule=[]), axes=[], schedule=[]),
        )
    return kernel.output("y", op("Store", result))
