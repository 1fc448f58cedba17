from passes.examples._example import Example
from passes.ir import Graph, dtypes
from passes.ir.builders import OperatorBuilder


def build() -> Graph:
    graph = OperatorBuilder("narrowing_cast")
    value = graph.data("x", [2, 4])
    for name, dtype in (("quantize", "int8"), ("dequantize", "float32")):
        code = dtypes.BY_NAME[dtype].code
        value = graph.op("Cast", value, name=name, shape=[2, 4], dtype=dtype, dst_type=code)
    return graph.outputs(graph.op("Relu", value, shape=[2, 4]))


EXAMPLE = Example(
    "narrowing-cast",
    "A round trip that matters",
    "Going through int8 drops every fraction, yet cast-remove takes both Casts out unless corrected=true.",
    "cast-remove",
    build,
    rank=70,
    sound=False,
)
