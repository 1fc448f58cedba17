"""A classifier small enough to follow all the way from a framework's shapes to the chip's formats."""

import numpy as np

from passes.examples._example import Example
from passes.ir import Graph, Node
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("small_cnn")
    random = np.random.default_rng(0)

    def weights(name: str, *shape: int, format: str = "ND") -> Node:
        return graph.const(name, random.normal(0, 0.2, shape), "float16", format)

    def convolution(name: str, x: Node, channels_in: int, channels_out: int) -> Node:
        w = weights(f"{name}_w", channels_out, channels_in, 3, 3, format="NCHW")
        return graph.op(
            "Conv2D", x, w, name=name, strides=[1, 1, 1, 1], pads=[1, 1, 1, 1], data_format="NCHW"
        )

    image = graph.data("image", [1, 3, 8, 8], "float16", "NCHW")
    stem = graph.op("Relu", convolution("conv1", image, 3, 20), name="relu1")
    residual = graph.op("Add", convolution("conv2", stem, 20, 20), stem, name="residual")
    window = [1, 1, 4, 4]
    pooled = graph.op(
        "MaxPool", residual, name="pool", ksize=window, strides=window, padding="VALID", data_format="NCHW"
    )
    flat = graph.op(
        "Reshape", pooled, graph.const("flat_shape", [1, 80], "int64"), name="flatten", format="ND"
    )
    scores = graph.op("MatMul", flat, weights("dense_w", 80, 10), name="dense")
    return graph.outputs(graph.op("SoftmaxV2", scores, name="softmax", axes=[-1]))


EXAMPLE = Example(
    "small-cnn",
    "A small CNN, lowered",
    "Each op gets a TransData on either side; those between neighbours cancel, and those of weights fold.",
    "lower",
    build,
    rank=25,
    opens_at="assign-formats",
)
