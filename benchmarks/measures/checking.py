"""What the checks add to a run."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from huggingface_hub import hf_hub_download

import passes
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from benchmarks.transformer import BLOCK_NODES

_SMALL, _LARGE = 500, 5_000


def checking(plan: Plan) -> Iterator[Figure]:
    """`lower` with checks: their cost for one trial / one evaluation, and ten times the nodes"""
    minilm = passes.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    graph = passes.run(minilm, "set-sizes{sizes=batch_size=2,sequence_length=9}").graph
    inputs = passes.analysis.Checker().compare(graph, graph).inputs
    trials = max(each.inputs for each in passes.run(graph, "lower", check=True).checks.values())
    evaluation = _best(lambda: passes.evaluate(graph, inputs))
    unchecked = _best(lambda: passes.run(graph, "lower"))
    seeded = _best(lambda: passes.run(graph, "lower", check=True)) - unchecked
    given = _best(lambda: passes.run(graph, "lower", check=True, inputs=inputs)) - unchecked
    few = Target("at most", 10)
    yield Figure(f"MiniLM at 2 x 9, each of {trials} seeded trials", seeded / trials, evaluation, "s", few)
    yield Figure("  on given inputs", given, evaluation, "s", few)

    sizes, first = (plan.size(_SMALL), plan.size(_LARGE)), plan.models.onnx(BLOCK_NODES)
    small, large = (in_fresh_process(_checked, first, plan.models.onnx(each)) for each in sizes)
    yield Figure(f"{sizes[1]:,} / {sizes[0]:,} nodes", large, small, "s", Target("at most", 13))


def _checked(first: Path, path: Path) -> float:
    """The first model pays for the imports."""
    passes.run(passes.load(first), "lower", check=True)
    graph = passes.load(path)
    return _best(lambda: passes.run(graph, "lower", check=True), 2)


def _best(work: Callable[[], object], runs: int = 3) -> float:
    """In CPU seconds."""
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)
