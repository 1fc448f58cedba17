"""Multi-head self-attention whose batch size and sequence length are known only by name."""

import numpy as np

from passes.examples._example import Example
from passes.ir import Graph, Node
from passes.ir.builders import OperatorBuilder

HEADS, HEAD_SIZE = 4, 8
WIDTH = HEADS * HEAD_SIZE


def build() -> Graph:
    graph, random = OperatorBuilder("attention"), np.random.default_rng(0)
    x = graph.data("x", ["batch", "tokens", WIDTH])
    mask = graph.data("mask", ["batch", 1, 1, "mask_length"])

    # Exporters read the dims at run time and build the target of each Reshape from them.
    dims = graph.op("Shape", x, name="dims", shape=[3], dtype="int32")
    leading = graph.op("Gather", dims, graph.const("first_two", [0, 1], "int32"), name="leading", shape=[2])
    per_head = graph.const("per_head", [HEADS, HEAD_SIZE], "int32")
    target = graph.op("ConcatD", leading, per_head, name="target", shape=[4], concat_dim=0, N=2)

    def heads(name: str) -> Node:
        weights = graph.const(f"{name}_weights", random.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)), "float32")
        projected = graph.op("BatchMatMulV2", x, weights, name=name, shape=[-1, -1, WIDTH])
        split = graph.op("Reshape", projected, target, name=f"{name}_split", shape=[-1, -1, HEADS, HEAD_SIZE])
        return graph.op("TransposeD", split, name=f"{name}_heads", shape=by_head, perm=[0, 2, 1, 3])

    by_head, by_pair = [-1, HEADS, -1, HEAD_SIZE], [-1, HEADS, -1, -1]
    query, key, value = heads("query"), heads("key"), heads("value")
    scores = graph.op("BatchMatMulV2", query, key, name="scores", shape=by_pair, adj_x2=True)
    scale = graph.const("scale", HEAD_SIZE**-0.5, "float32")
    scaled = graph.op("Mul", scores, scale, name="scaled", shape=by_pair)
    masked = graph.op("Add", scaled, mask, name="masked", shape=by_pair)
    attention = graph.op("SoftmaxV2", masked, name="attention", shape=by_pair, axes=[-1])
    mixed = graph.op("BatchMatMulV2", attention, value, name="mixed", shape=by_head)
    by_token = graph.op(
        "TransposeD", mixed, name="by_token", shape=[-1, -1, HEADS, HEAD_SIZE], perm=[0, 2, 1, 3]
    )
    return graph.outputs(graph.op("Reshape", by_token, dims, name="merged", shape=[-1, -1, WIDTH]))


EXAMPLE = Example(
    name="attention",
    title="Dynamic attention block",
    description="Every tensor gets a shape in batch and tokens, and adding the mask records a guard.",
    pipeline="infer-symbolic",
    build=build,
    rank=35,
)
