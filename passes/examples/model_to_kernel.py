"""One small model, from its framework's shapes down to a scheduled kernel."""

import numpy as np

from passes.examples._example import Example
from passes.ir import UNKNOWN_RANK, Graph, Tensor
from passes.ir.builders import OperatorBuilder

_BLOCKED = [Tensor("float32", UNKNOWN_RANK, "NC1HWC0", UNKNOWN_RANK, "NCHW")]


def build() -> Graph:
    """The mean squared error between a convolution's features and one target value for each channel."""
    graph = OperatorBuilder("model")
    x = graph.data("x", ["n", 3, "h", "w"], format="NCHW")
    target = graph.data("target", [20, 1])
    weights = graph.const("filter", np.linspace(-1, 1, 60).reshape(20, 3, 1, 1), "float32", "NCHW")

    blocked = graph.op(
        "TransData", x, name="to_blocks", outputs=_BLOCKED, src_format="NCHW", dst_format="NC1HWC0"
    )
    conv = graph.op(
        "Conv2D",
        blocked,
        weights,
        name="conv",
        outputs=_BLOCKED,
        strides=[1] * 4,
        pads=[0] * 4,
        data_format="NCHW",
    )
    features = graph.op("TransData", conv, name="features", src_format="NC1HWC0", dst_format="NCHW")

    shapes = graph.op("ShapeN", x, weights, name="shapes", outputs=[Tensor.plain("int32", [4])] * 2)
    first = graph.const("first", 0, "int32")
    batch = graph.op("Gather", shapes.port(0), first, name="batch")
    channels = graph.op("Gather", shapes.port(1), first, name="channels")
    sides = graph.op("StridedSliceD", shapes.port(0), name="sides", begin=[2], end=[4], strides=[1])
    pixels = graph.op("ReduceProd", sides, graph.const("axes", [0], "int32"), name="pixels", keep_dims=False)
    dims = graph.op("Pack", batch, channels, pixels, name="dims", axis=0, N=3)
    flat = graph.op("Reshape", features, dims, name="flat", format="ND")

    error = graph.op("Sub", flat, target, name="error")
    square = graph.op("Pow", error, graph.const("two", 2, "float32"), name="square")
    loss = graph.op("ReduceMeanD", square, name="loss", axes=[0, 1, 2], keep_dims=False)
    return graph.outputs(loss)


EXAMPLE = Example(
    "model-to-kernel",
    "From a model to its kernel",
    "Shapes pass through blocked formats and become symbols. Then the loss becomes a kernel, and is "
    "rewritten there.",
    "infer-shape,split-shape-n,dimension-compute,infer-symbolic,lower-to-kernels{reduce=true},"
    "kernels(hand-over,pow-equiv-substitution,expand-dims-for-all-reduce,auto-schedule)",
    build,
    rank=1,
)
