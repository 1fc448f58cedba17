"""How TensorFlow flattens all but the first dim when it does not know the dims."""

from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("flatten")
    x = graph.data("x", [-1, -1, 768])
    dims = graph.op("Shape", x, name="dims", shape=[3], dtype="int32")
    batch = graph.op("Gather", dims, graph.const("first", 0, "int32"), name="batch", shape=[])
    bounds = [graph.const(name, [at], "int32") for name, at in (("begin", 1), ("end", 3), ("strides", 1))]
    rest = graph.op("StridedSlice", dims, *bounds, name="rest", shape=[2])
    axes = graph.const("axes", [0], "int32")
    width = graph.op("ReduceProd", rest, axes, name="width", shape=[], keep_dims=False)
    target = graph.op("Pack", batch, width, name="target", shape=[2], axis=0, N=2)
    return graph.outputs(graph.op("Reshape", x, target, name="flat", shape=[-1, -1]))


EXAMPLE = Example(
    name="flatten",
    title="Flatten with unknown dims",
    description="The dims of x travel as a value to the Reshape, so [s0, s1, 768] becomes [s0, 768*s1].",
    pipeline="infer-symbolic",
    build=build,
    rank=5,
)
