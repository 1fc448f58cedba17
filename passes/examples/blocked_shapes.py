"""A small network that is already in blocked formats, tried at another size."""

from passes.examples._example import Example
from passes.formats import stored_tensor
from passes.ir import Graph, Tensor
from passes.ir.builders import OperatorBuilder

_DTYPE = "float16"


def _blocked(*shape: int, format: str = "NC1HWC0") -> list[Tensor]:
    return [stored_tensor("NCHW", shape, format, _DTYPE)]


def build() -> Graph:
    graph = OperatorBuilder("blocked_shapes")
    x = graph.op("Data", name="x", outputs=_blocked(1, 16, 5, 5), index=0)
    w = graph.op("Data", name="w", outputs=_blocked(32, 16, 3, 3, format="FRACTAL_Z"), index=1)
    conv = graph.op(
        "Conv2D",
        x,
        w,
        name="conv",
        outputs=_blocked(1, 32, 5, 5),
        strides=[1, 1, 1, 1],
        pads=[1, 1, 1, 1],
        data_format="NCHW",
    )
    relu = graph.op("Relu", conv, name="relu", outputs=_blocked(1, 32, 5, 5))
    pool = graph.op(
        "Pooling",
        relu,
        name="pool",
        outputs=_blocked(1, 32, 2, 2),
        window=[3, 3],
        stride=[2, 2],
        pad=[0, 0, 0, 0],
    )
    result = graph.op(
        "TransData",
        pool,
        name="pool_to_nchw",
        shape=[1, 32, 2, 2],
        src_format="NC1HWC0",
        dst_format="NCHW",
    )
    return graph.outputs(result)


EXAMPLE = Example(
    "blocked-shapes",
    "Shapes through blocked formats",
    "A new batch and channel count pass through catch, infer and update; 17 channels take two blocks of 16.",
    "set-input-shape{input=x shape=8,17,5,5},set-input-shape{input=w shape=40,17,3,3},infer-shape",
    build,
    rank=15,
)
