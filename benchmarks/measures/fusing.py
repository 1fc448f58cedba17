"""Whether the road from operators to kernels costs in proportion to the graph."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import passes
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from benchmarks.transformer import BLOCK_NODES

_SMALL, _LARGE = 2_000, 20_000


def fusing(plan: Plan) -> Iterator[Figure]:
    """The preset autofuse: ten times the nodes / the smaller graph"""
    sizes = plan.size(_SMALL), plan.size(_LARGE), plan.size(_SMALL)
    first = plan.models.onnx(BLOCK_NODES)
    # The small graph goes before and after, in case the machine's load drifts.
    earlier, large, later = (in_fresh_process(_seconds, first, plan.models.onnx(each)) for each in sizes)
    title = f"{sizes[1]:,} / {sizes[0]:,} nodes, CPU time"
    yield Figure(title, large, mean((earlier, later)), "s", Target("at most", 13))


def _seconds(first: Path, path: Path) -> float:
    """A run on one block comes first, so that imports are left out."""
    passes.run(passes.load(first), "autofuse")
    graph = passes.load(path)
    start = time.process_time()
    run = passes.run(graph, "autofuse")
    seconds = time.process_time() - start
    if run.error or not any(step.pass_name == "fuse-kernels" for step in run.steps):
        raise RuntimeError(f"The work on {path.name} was cut short: {run.error or 'nothing was fused'}.")
    return seconds
