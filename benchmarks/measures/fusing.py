"""Whether the road from operators to kernels costs in proportion to the graph."""

import time
from collections.abc import Iterator
from statistics import mean

import numpy as np

import passes
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process

_SMALL, _LARGE = 1_000, 10_000
_BLOCK_NODES = 22
_WIDTH = 32


def fusing(plan: Plan) -> Iterator[Figure]:
    """The preset autofuse: ten times the nodes / the smaller graph"""
    sizes = plan.size(_SMALL), plan.size(_LARGE), plan.size(_SMALL)
    # The small graph goes before and after, in case the machine's load drifts.
    earlier, large, later = (in_fresh_process(_seconds, each) for each in sizes)
    title = f"{sizes[1]:,} / {sizes[0]:,} nodes, CPU time"
    yield Figure(title, large, mean((earlier, later)), "s", Target("at most", 13))


def _model(nodes: int) -> passes.Graph:
    """Residual blocks with a norm that is spelled out. One mask feeds them all, so any two share a tensor."""
    graph, generator = passes.OperatorBuilder(), np.random.default_rng(0)
    x = graph.data("x", ["batch", "length", _WIDTH])
    mask = graph.op("Abs", graph.data("mask", ["batch", "length", _WIDTH]))
    two, small = graph.const("two", 2, "float32"), graph.const("small", 1e-5, "float32")
    op = graph.op
    for block in range(max(1, nodes // _BLOCK_NODES)):
        shapes = (_WIDTH,), (_WIDTH,), (_WIDTH,), (_WIDTH, _WIDTH)
        gain, shift, bias, weights = (
            graph.const(f"weights{block}_{at}", generator.normal(size=shape), "float32")
            for at, shape in enumerate(shapes)
        )
        centred = op("Sub", x, op("ReduceMeanD", x, axes=[2], keep_dims=True))
        variance = op("ReduceMeanD", op("Pow", centred, two), axes=[2], keep_dims=True)
        normed = op("Add", op("Mul", op("Div", centred, op("Sqrt", op("Add", variance, small))), gain), shift)
        hidden = op("Add", op("BatchMatMulV2", normed, weights), bias)
        gated = op("Mul", op("Mul", hidden, op("Sigmoid", hidden)), mask)
        x = op("Add", x, op("Sin", op("TransposeD", op("TransposeD", gated, perm=[1, 0, 2]), perm=[1, 0, 2])))
    return graph.outputs(x)


def _seconds(nodes: int) -> float:
    """A run on one block comes first, so that imports are left out."""
    passes.run(_model(_BLOCK_NODES), "autofuse")
    graph, start = _model(nodes), time.process_time()
    run = passes.run(graph, "autofuse")
    seconds = time.process_time() - start
    if run.error or not any(step.pass_name == "fuse-kernels" for step in run.steps):
        raise RuntimeError(f"The work was cut short: {run.error or 'nothing was fused'}.")
    return seconds
