from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import KernelBuilder


def build() -> Graph:
    kernel = KernelBuilder({"z0": "s0", "z1": "s1"}, "pow_substitution")
    load_a = kernel.op("Load", kernel.data("a"), name="load_a")
    inverse_square = kernel.op("Pow", load_a, kernel.scalar("minus_two", -2), name="pow_a")
    load_b = kernel.op("Load", kernel.data("b"), name="load_b")
    ones = kernel.op("Pow", load_b, kernel.scalar("zero", 0), name="pow_b")
    return kernel.output("y", kernel.op("Store", kernel.op("Add", inverse_square, ones)))


EXAMPLE = Example(
    "pow-substitution",
    "Powers without Pow",
    "a⁻² + b⁰ needs tensors of ones, relinked consumers and a pruning, which keeps the unused input b.",
    "pow-equiv-substitution,scalar-broadcast-optimization,cse",
    build,
    rank=10,
)
