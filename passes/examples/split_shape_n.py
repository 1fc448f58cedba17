from passes.examples._example import Example
from passes.ir import Graph, Tensor
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("split_shape_n")
    inputs = [
        graph.data("weights", [2, 3]),
        graph.data("batch", [-1, 8]),
        graph.data("bias", [5]),
        graph.data("images", [4, -1, -1]),
    ]
    ranks = [Tensor.plain("int32", [len(each.tensors[0].shape)]) for each in inputs]
    shapes = graph.op("ShapeN", *inputs, name="shapes", outputs=ranks)
    return graph.outputs(*(shapes.port(index) for index in range(len(inputs))))


EXAMPLE = Example(
    "split-shape-n",
    "Split a ShapeN",
    "Two dynamic inputs keep a ShapeN from folding, until the two known ones get a node of their own.",
    "split-shape-n,dimension-compute",
    build,
    rank=30,
)
