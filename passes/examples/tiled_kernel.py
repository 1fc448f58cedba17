from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import KernelBuilder


def build() -> Graph:
    kernel = KernelBuilder({"z0": 4, "z1": 5, "z2": 6}, "tiled_kernel")
    load_x = kernel.op("Load", kernel.data("x"), name="load_x")
    load_bias = kernel.op("Load", kernel.data("bias"), name="load_bias", repeats=[1, 1, 6])
    total = kernel.op("Add", load_x, kernel.op("Broadcast", load_bias))
    return kernel.output("y", kernel.op("Store", kernel.op("Relu", total)))


EXAMPLE = Example(
    "tiled-kernel",
    "Tiling a kernel",
    "Three loops merge into one, cut into tiles and shared among cores; the bias keeps its own axes.",
    "merge-axis{axes=z0,z1,z2},tile-split{axis=z0z1z2},block-split{axis=z0z1z2T}",
    build,
    rank=40,
)
