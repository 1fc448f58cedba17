"""A 2 x 3 tensor of expressions, multiplied along one axis and along both."""

from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("reduce_prod")
    inputs = graph.data("a", [-1, -1, 2]), graph.data("b", [-1, 3, 4])
    rows = [graph.op("Shape", each, name=f"{each.name}_dims", shape=[3], dtype="int32") for each in inputs]
    table = graph.op("Pack", *rows, name="table", shape=[2, 3], axis=0, N=2)
    last, both = graph.const("last_axis", [-1], "int32"), graph.const("both_axes", [1, 0], "int32")
    return graph.outputs(
        graph.op("ReduceProd", table, last, name="each_size", shape=[2], keep_dims=False),
        graph.op("ReduceProd", table, both, name="total", shape=[], keep_dims=False),
    )


EXAMPLE = Example(
    name="reduce-prod",
    title="ReduceProd on symbols",
    description="A table of two shapes is multiplied out, with a phase for each axis.",
    pipeline="infer-symbolic",
    build=build,
    rank=25,
)
