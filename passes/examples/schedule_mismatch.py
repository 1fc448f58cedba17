from passes.examples._example import Example
from passes.ir import Graph
from passes.ir.builders import KernelBuilder


def build() -> Graph:
    kernel = KernelBuilder({"z0": 4, "z1": 6}, "schedule_mismatch")
    magnitude = kernel.op("Abs", kernel.op("Load", kernel.data("x")), schedule=["z1", "z0"])
    return kernel.output("y", kernel.op("Store", kernel.op("Sum", magnitude, repeats=[1, 1])))


EXAMPLE = Example(
    "schedule-mismatch",
    "A pass that fails halfway",
    "abs loops in another order than sum, so the pass stops there; its phases show the half-rewritten graph.",
    "expand-dims-for-all-reduce",
    build,
    rank=75,
    sound=False,
)
