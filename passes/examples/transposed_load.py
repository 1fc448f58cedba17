from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import KernelBuilder


def build() -> Graph:
    kernel = KernelBuilder({"z0": 4, "z1": 4}, "transposed_load")
    load_a = kernel.op("Load", kernel.data("a"), name="load_a")
    load_b = kernel.op("Load", kernel.data("b"), name="load_b", axes=["z1", "z0"])
    product = kernel.op("Mul", load_a, kernel.op("Transpose", load_b, axes=["z0", "z1"]))
    return kernel.output("y", kernel.op("Store", kernel.op("Sum", product, repeats=[1, 1])))


EXAMPLE = Example(
    "transposed-load",
    "A lost transposition",
    "The original relabels load_b, so the kernel sums a·b instead of a·bᵀ; corrected=true keeps the order.",
    "expand-dims-for-all-reduce",
    build,
    rank=70,
    sound=False,
)
