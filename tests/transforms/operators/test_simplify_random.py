"""Random arithmetic on dynamic dims: simplify keeps onnxruntime's results at every size."""

import random
from itertools import count

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

import passes
from tests.support.onnx_text import floats, loaded, parsed, results

FEEDS = [{"x": floats(*shape)} for shape in ((2, 3, 4), (1, 1, 4), (4, 4, 4), (3, 7, 4))]


class Model:
    """Grows a node at a time, and keeps those that run at every size and give no empty tensor."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.lines, self.ranks = [], {"x": 3}

    def text(self, outputs):
        declared = ", ".join(f"float[] {each}" for each in outputs)
        return f"g (float[B,S,4] x) => ({declared}) {{ {'  '.join(self.lines)} }}"

    def op(self, op, *inputs):
        self.lines.append(f"t{(number := next(self.numbers))} = {op}({', '.join(inputs)})")
        return f"t{number}"

    def number(self, *choices):
        return self.op(f"Constant<value_ints=[{self.random.choice(choices)}]>")

    def dim(self):
        name, luck = self.random.choice(list(self.ranks)), self.random.random()
        if luck < 0.2:
            return self.number(-1, 0, 1, 2, 4)
        dim = self.op("Gather", self.op("Shape", name), self.number(*range(-self.ranks[name], 0)))
        if luck > 0.7:
            other = self.number(1, 2, 3) if luck > 0.85 else self.dim()
            return self.op(self.random.choice(["Mul", "Add", "Sub", "Min", "Max"]), dim, other)
        return dim

    def shape(self, *last):
        return self.op("Concat<axis=0>", *(self.dim() for _ in range(self.random.randint(1, 3))), *last)

    def grow(self):
        name, start = self.random.choice(list(self.ranks)[-3:]), len(self.lines)
        axes = range(self.ranks[name])
        result = self.random.choice([
            lambda: self.op("Reshape", name, self.shape()),
            lambda: self.op("Reshape", name, self.shape(self.number(-1))),
            lambda: self.op("Reshape<allowzero=1>", name, self.shape(self.number(-1))),
            lambda: self.op("Slice", name, self.number(0, 1), self.dim(), self.number(*axes)),
            lambda: self.op("Expand", name, self.shape()),
            lambda: self.op("Add", name, self.random.choice(list(self.ranks))),
            lambda: self.op(f"Transpose<perm={self.random.sample(axes, len(axes))}>", name),
        ])()  # fmt: skip
        try:
            values = [results(parsed(self.text([result])), feed)[0] for feed in FEEDS]
        except (Fail, InvalidArgument, RuntimeException):
            values = []
        if values and all(0 < each.size < 10_000 for each in values):
            self.ranks[result] = values[0].ndim
        else:
            del self.lines[start:]


@pytest.mark.parametrize("seed", range(20))
def test_results_and_inferred_shapes_hold_at_every_size(seed):
    model = Model(seed)
    while len(model.ranks) < 7:
        model.grow()
    text = model.text(list(model.ranks)[1:])
    run = passes.run(loaded(text), "simplify")
    saved, described = passes.to_bytes(run.graph, "model.onnx"), run.graph.node("Node_Output").inputs
    assert run.error is None
    for feed in FEEDS:
        for got, expected, port in zip(
            results(saved, feed), results(parsed(text), feed), described, strict=True
        ):
            np.testing.assert_array_equal(got, expected, strict=True)
            assert all(dim in (-1, size) for dim, size in zip(port.tensor.shape, got.shape, strict=True))
