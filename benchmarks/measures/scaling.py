"""Whether ten times the nodes cost about ten times as much."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import passes
from benchmarks.figures import Figure, Target
from benchmarks.memory import resident_megabytes
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from benchmarks.transformer import BLOCK_NODES
from workbench.drawing.box_sizes import box_sizes
from workbench.drawing.inner_nodes import inner_nodes
from workbench.drawing.labels import Labeller
from workbench.drawing.scene import Scene, union_of, versions_of
from workbench.drawing.view_options import ViewOptions

_SMALL, _LARGE = 5_000, 50_000
_NEARLY_LINEAR = Target("at most", 13)


class _Cost(NamedTuple):
    seconds: dict[str, float]
    megabytes: float


def scaling(plan: Plan) -> Iterator[Figure]:
    """Load, lower, diff and layout: ten times the nodes / the smaller graph"""
    sizes = plan.size(_SMALL), plan.size(_LARGE), plan.size(_SMALL)
    first = plan.models.onnx(BLOCK_NODES)
    # The small graph goes before and after, in case the machine's load drifts.
    earlier, large, later = (in_fresh_process(_cost, first, plan.models.onnx(each)) for each in sizes)
    small = {part: mean((seconds, later.seconds[part])) for part, seconds in earlier.seconds.items()}
    title = f"{sizes[1]:,} / {sizes[0]:,} nodes"
    yield Figure(f"{title}, time", sum(large.seconds.values()), sum(small.values()), "s", _NEARLY_LINEAR)
    yield from (Figure(f"  {part}", large.seconds[part], small[part], "s") for part in small)
    yield Figure(f"{title}, peak memory", large.megabytes, earlier.megabytes, "MB", _NEARLY_LINEAR)


def _cost(first: Path, path: Path) -> _Cost:
    """Imports and the interpreter's own memory are left out: they would flatter the ratios."""
    _work(first)
    at_start = resident_megabytes()
    return _Cost(_work(path), resident_megabytes(peak=True) - at_start)


def _work(path: Path) -> dict[str, float]:
    seconds: dict[str, float] = {}

    @contextmanager
    def timed(part: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[part] = time.perf_counter() - start

    with timed("load"):
        graph = passes.load(path)
    with timed("lower"):
        run = passes.run(graph, "lower")
    with timed("diff"):
        difference = passes.diff(graph, run.graph)
        changes = difference.changes
    with timed("layout"):
        versions, options = (
            versions_of(graph, [difference.as_stage("lower")], ""),
            ViewOptions(is_compact=True),
        )
        sizes = box_sizes(versions, inner_nodes(versions), Labeller(options), (), options.is_compact)
        layout = Scene(union_of(versions, sizes, options.spacing)).layout
    if run.error or not changes or layout.simplified:
        raise RuntimeError(f"The work on {path.name} was cut short: {run.error or 'no change, or no time'}.")
    return seconds
