"""Running the passes that make kernels, and seeded random graphs for them."""

import random

import numpy as np

import passes
from passes import OperatorBuilder
from passes.ir.expressions import to_text

LOWER = "infer-shape,infer-symbolic,lower-to-kernels{reduce=true slice=true transpose=true}"
FUSE = f"{LOWER},fuse-kernels"
HAND_OVER = f"{FUSE},lift-kernels,kernels(hand-over)"


def ran(graph, pipeline, **options):
    run = passes.run(graph, pipeline, **{"check": False, **options})
    assert run.error is None, f"{run.error}\n{run.error.traceback}"
    return run


def holders(graph):
    return [node for node in graph.nodes if node.kernel is not None]


def names(graph):
    return [node.name for node in holders(graph)]


def views(kernel):
    """Each node that has a view, as ``Load (s0, 1) / (1, 0)``."""
    return [
        f"{node.op} ({', '.join(map(to_text, view.repeats))}) / ({', '.join(map(to_text, view.strides))})"
        for node in kernel.nodes
        if (view := node.views[0]).axes
    ]


def why_not(run):
    """What the last pass said about each node that it left alone."""
    return {each.node.name: each.why.reason for each in run.stages[-1].refusals}


def reduced(builder, op, x, axes, keep=False, name=""):
    return builder.op(f"Reduce{op}D", x, axes=axes, keep_dims=keep, name=name)


class RandomGraph:
    """Few distinct sizes, so that square shapes and sizes of 1 are common."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._builder = OperatorBuilder()
        self._dims = self._random.choice(
            [(16, 16, 1), (16, 2, 1), ("n", "n", 1), ("n", "m", 16, 1), (17, 3, "n")]
        )
        self._values = []
        self.inputs = {}
        self._input([self._random.choice(self._dims) for _ in range(self._random.randint(1, 3))])
        makers = [
            self._unary,
            self._binary,
            self._binary,
            self._binary,
            self._reduce,
            self._transpose,
            self._slice,
            self._reshape,
        ]
        for _ in range(self._random.randint(3, 14)):
            if made := self._random.choice(makers)(*self._random.choice(self._values[-3:])):
                self._values.append(made)
        graph = self._builder.graph
        results = [node for node, _ in self._values if not graph.uses(node) or self._random.random() < 0.15]
        self.graph = self._builder.outputs(*results)

    def feed(self, **sizes):
        generator = np.random.default_rng(0)
        shapes = {name: [sizes.get(dim, dim) for dim in shape] for name, shape in self.inputs.items()}
        return {name: generator.standard_normal(shape).astype("float32") for name, shape in shapes.items()}

    def _input(self, shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = shape
        self._values.append((self._builder.data(name, shape), list(shape)))
        return self._values[-1]

    def _unary(self, x, shape):
        op = self._random.choice(["Abs", "Neg", "Tanh", "Sigmoid", "Square", "Exp"])
        return self._builder.op(op, self._builder.op("Tanh", x) if op == "Exp" else x), shape

    def _binary(self, x, shape):
        fitting = [each for each in self._values if _broadcast(each[1], shape) is not None]
        if (chance := self._random.random()) < 0.15:
            other = (
                self._builder.const(f"c{len(self._values)}", np.float32(self._random.choice([0.5, 2, -3]))),
                [],
            )
        elif chance < 0.5:
            dims = [
                self._random.choice(self._dims) if dim == 1 else self._random.choice([dim, dim, 1])
                for dim in shape
            ]
            other = self._input(dims[self._random.choice([0, 0, 1]) :])
        else:
            other = self._random.choice(fitting)
        operands = self._random.sample([x, other[0]], 2)
        return self._builder.op(self._random.choice(["Add", "Sub", "Mul"]), *operands), _broadcast(
            shape, other[1]
        )

    def _reduce(self, x, shape):
        if not shape:
            return None
        axes, keep = (
            self._random.sample(range(len(shape)), self._random.randint(1, len(shape))),
            self._random.random() < 0.5,
        )
        dims = [1 if at in axes else dim for at, dim in enumerate(shape) if keep or at not in axes]
        return reduced(self._builder, self._random.choice(["Sum", "Mean", "Max"]), x, axes, keep), dims

    def _transpose(self, x, shape):
        order = self._random.sample(range(len(shape)), len(shape))
        return shape and (self._builder.op("TransposeD", x, perm=order), [shape[at] for at in order])

    def _slice(self, x, shape):
        cuts = [
            range(self._random.randint(0, 1), dim, self._random.choice([1, 1, 2]))
            if isinstance(dim, int) and dim > 1
            else None
            for dim in shape
        ]
        begin, end, strides = (
            [getattr(cut, part, whole) for cut in cuts]
            for part, whole in (("start", 0), ("stop", 2**31 - 1), ("step", 1))
        )
        dims = [len(cut) if cut else dim for cut, dim in zip(cuts, shape, strict=True)]
        return shape and (self._builder.op("StridedSliceD", x, begin=begin, end=end, strides=strides), dims)

    def _reshape(self, x, shape):
        if 1 in shape:
            at = shape.index(1)
            return self._builder.op("Squeeze", x, axis=[at]), shape[:at] + shape[at + 1 :]
        at = self._random.randint(0, len(shape))
        return len(shape) < 4 and (self._builder.op("Unsqueeze", x, axes=[at]), [*shape[:at], 1, *shape[at:]])


def _broadcast(left, right):
    rank = max(len(left), len(right))
    pairs = list(zip([1] * (rank - len(left)) + left, [1] * (rank - len(right)) + right, strict=True))
    if all(a == b or 1 in (a, b) for a, b in pairs):
        return [b if a == 1 else a for a, b in pairs]
    return None
