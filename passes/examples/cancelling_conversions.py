from dataclasses import replace

from passes.examples._example import Example
from passes.formats import stored_tensor
from passes.ir import Graph, Node, Tensor, dtypes
from passes.ir.builders import OperatorBuilder

SHAPE = (1, 18, 4, 4)


def _convert(graph: OperatorBuilder, source: Node, name: str, target: Tensor) -> Node:
    old, new = source.tensors[0].format, target.format
    return graph.op("TransData", source, name=name, outputs=[target], src_format=old, dst_format=new)


def _cast(graph: OperatorBuilder, source: Node, name: str, dtype: str) -> Node:
    result = replace(source.tensors[0], dtype=dtype)
    return graph.op("Cast", source, name=name, outputs=[result], dst_type=dtypes.BY_NAME[dtype].code)


def _wrapped(graph: OperatorBuilder, op: str, source: Node) -> Node:
    """A float32 NCHW op as the chip runs it: in float16 and NC1HWC0, with conversions on both sides."""
    name, blocked = op.lower(), stored_tensor("NCHW", SHAPE, "NC1HWC0", "float16")
    half = _cast(graph, source, f"{name}_in_f16", "float16")
    result = graph.op(op, _convert(graph, half, f"{name}_in_5hd", blocked), name=name, outputs=[blocked])
    plain = _convert(graph, result, f"{name}_out_nchw", Tensor.plain("float16", SHAPE, "NCHW"))
    return _cast(graph, plain, f"{name}_out_f32", "float32")


def build() -> Graph:
    graph = OperatorBuilder("cancelling_conversions")
    x = graph.data("x", SHAPE, format="NCHW")
    return graph.outputs(_wrapped(graph, "Tanh", _wrapped(graph, "Relu", x)))


EXAMPLE = Example(
    "cancelling-conversions",
    "Conversions that cancel",
    "Between two ops a tensor goes back to float32 NCHW, only to return: first the Casts cancel, then the "
    "TransData pair.",
    "transop-symmetry-elimination",
    build,
    rank=45,
)
