from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import KernelBuilder


def build() -> Graph:
    kernel = KernelBuilder({"z0": "s0", "z1": "s1"}, "sum_of_squares")
    load = kernel.op("Load", kernel.data("x", "float16"))
    exponent = kernel.op("Broadcast", kernel.scalar("two", 2, "float16"))
    total = kernel.op("Sum", kernel.op("Pow", load, exponent), repeats=[1, 1])
    return kernel.output("y", kernel.op("Store", total))


EXAMPLE = Example(
    "sum-of-squares",
    "Sum of squares",
    "A Pow becomes a Mul, the sum over every axis gains a leading axis, and the inner one is cut into tiles.",
    "pow-equiv-substitution,broadcast-const-to-store,scalar-to-1d-tensor,expand-dims-for-all-reduce,"
    "tile-split{axis=z1}",
    build,
    rank=0,
    opens_at="expand-dims-for-all-reduce",
)
