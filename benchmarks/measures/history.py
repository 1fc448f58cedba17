"""What it costs to keep every step of a long run, and to go to any one of them."""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import passes
from benchmarks.figures import Figure, Target
from benchmarks.memory import countable_children, live_megabytes
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from benchmarks.transformer import BLOCK_NODES

_NODES, _STEPS = 50_000, 10_000
_JUMPS = 200
_FRAME_MILLISECONDS = 1000 / 60


class _Cost(NamedTuple):
    steps: int
    graph_megabytes: float
    total_megabytes: float
    slowest_jump_milliseconds: float


def history(plan: Plan) -> Iterator[Figure]:
    """A long run of infer-shape"""
    nodes = plan.size(_NODES)
    path = plan.models.onnx(nodes, unknown_shapes=plan.size(_STEPS))
    with countable_children():
        cost = in_fresh_process(_cost, plan.models.onnx(BLOCK_NODES), path)
    title = f"{cost.steps:,} steps and {nodes:,} nodes / the graph"
    yield Figure(title, cost.total_megabytes, cost.graph_megabytes, "MB", Target("under", 2))
    title = f"Slowest of {_JUMPS} jumps to a step / one frame"
    yield Figure(title, cost.slowest_jump_milliseconds, _FRAME_MILLISECONDS, "ms", Target("at most", 1))


def _cost(first: Path, path: Path) -> _Cost:
    passes.run(passes.load(first), "infer-shape")  # Imports are no part of the graph.
    at_start = live_megabytes()
    graph = passes.load(path)
    alone = live_megabytes() - at_start
    run = passes.run(graph, "infer-shape")
    total = live_megabytes() - at_start
    jumps = random.Random(0).choices(run.steps, k=_JUMPS)
    return _Cost(len(run.steps), alone, total, max(map(_milliseconds_to_reach, jumps)))


def _milliseconds_to_reach(step: passes.Step) -> float:
    start = time.process_time()
    before, after = step.before, step.after
    elapsed = time.process_time() - start
    assert before is not after
    return elapsed * 1000
