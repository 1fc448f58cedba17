"""The preset ``simplify`` on MiniLM, beside the two tools that people use for the same job."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx

import passes
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from benchmarks.real_models import minilm

_RUNS = 3
_Outcome = tuple[float, int]
"""CPU seconds, and the ops that are left."""


def simplifying(plan: Plan) -> Iterator[Figure]:
    """MiniLM: simplify, with its steps recorded / onnxslim and onnxscript's optimizer"""
    ours, slim, script = (
        min(in_fresh_process(tool, minilm()) for _ in range(_RUNS))
        for tool in (_ours, _onnxslim, _onnxscript)
    )
    for name, theirs in (("onnxslim", slim), ("onnxscript", script)):
        yield Figure(f"time against {name}", ours[0], theirs[0], "s", Target("at most", 1))
        yield Figure(f"ops left against {name}", ours[1], theirs[1], "ops")


def _ours(path: Path) -> _Outcome:
    graph = passes.load(path)
    passes.parse_pipeline("simplify", "operator")
    start = time.process_time()
    nodes = passes.run(graph, "simplify").graph.nodes
    return time.process_time() - start, sum(node.op not in ("Const", "Data", "NetOutput") for node in nodes)


def _onnxslim(path: Path) -> _Outcome:
    import onnxslim

    return _timed(onnxslim.slim, path)


def _onnxscript(path: Path) -> _Outcome:
    import onnxscript.optimizer

    return _timed(onnxscript.optimizer.optimize, path)


def _timed(tool: Callable[[onnx.ModelProto], onnx.ModelProto], path: Path) -> _Outcome:
    model = onnx.load(path)
    start = time.process_time()
    nodes = tool(model).graph.node
    return time.process_time() - start, sum(node.op_type != "Constant" for node in nodes)
