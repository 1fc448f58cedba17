"""The smallest graph in which a blocked format needs padding."""

import numpy as np

from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("one_convolution")
    x = graph.data("x", [1, 18, 2, 2], "float16", "NCHW")
    w = graph.const("w", np.random.default_rng(0).uniform(-1, 1, (16, 18, 1, 1)), "float16", "NCHW")
    conv = graph.op("Conv2D", x, w, name="conv", strides=[1, 1, 1, 1], pads=[0, 0, 0, 0], data_format="NCHW")
    return graph.outputs(conv)


EXAMPLE = Example(
    "one-convolution",
    "One convolution",
    "18 channels do not fit a block of 16, so NC1HWC0 takes two blocks and pads the second.",
    "infer-shape,assign-formats",
    build,
    rank=20,
)
