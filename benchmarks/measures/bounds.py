"""Time and memory on graphs of awkward shapes."""

import gc
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean

import passes
from benchmarks import awkward, commands
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process

_SIZES = {awkward.concat: 200, awkward.fan: 500, awkward.control: 300}
_PIPELINES = {"infer-shape": False, "o3": False, "lower": False, "fuse": False, "simplify": True}
"""Each, and whether it is checked."""
_WEIGHTS, _FOLDS = 128, 100
_TURNS = 3


def widening(plan: Plan) -> Iterator[Figure]:
    """Load and run on awkward graphs: ten times the size / the smaller graph"""
    for kind, size in _SIZES.items():
        small, large = (_written(plan, kind, each) for each in (size, 10 * size))
        for pipeline, check in _PIPELINES.items():
            title = f"{kind.__name__}, {pipeline}{' with checks' * check}"
            yield Figure(
                title, *in_fresh_process(_seconds, small, large, pipeline, check), "s", Target("at most", 13)
            )


def exporting(plan: Plan) -> Iterator[Figure]:
    """Awkward graphs, as whole commands: the HTML export / a checked run"""
    for kind, pipeline in ((awkward.concat, "lower"), (awkward.fan, "lower"), (awkward.control, "o3")):
        path = _written(plan, kind, _SIZES[kind])
        exported, checked = [], []
        for _ in range(_TURNS):
            exported.append(
                commands.cost("workbench", "export", path, "-p", pipeline, "-o", path.with_suffix(".html"))
            )
            checked.append(commands.cost("passes", "run", path, "-p", pipeline, "--check"))
        ours, theirs = (mean(each.seconds for each in costs) for costs in (exported, checked))
        yield Figure(f"{kind.__name__}, {pipeline}", ours, theirs, "s", Target("at most", 4))


def holding(plan: Plan) -> Iterator[Figure]:
    """Peak memory with 2 GiB of weights in a side file, or 6 GiB to fold / its bound"""
    model, folds = _written(plan, awkward.weights, _WEIGHTS), _written(plan, awkward.fold, _FOLDS)
    copy = model.with_name("copy.onnx")
    for title, megabytes, arguments in (
        ("convert to ONNX", 1200, ("convert", model, copy)),
        ("diff with that copy", 500, ("diff", model, copy)),
        ("lower with checks", 1200, ("run", model, "-p", "lower", "--check")),
        ("lower on the additions", 1200, ("run", folds, "-p", "lower")),
    ):
        yield Figure(
            title, commands.cost("passes", *arguments).megabytes, megabytes, "MB", Target("under", 1)
        )


def _written(plan: Plan, kind: Callable[[int, Path], Path], size: int) -> Path:
    size = max(2, round(size * plan.scale))
    path = (
        plan.models.folder.absolute()
        / f"{kind.__name__}_{size}.{'json' if kind is awkward.control else 'onnx'}"
    )
    return path if path.exists() else in_fresh_process(kind, size, path)


def _seconds(small: Path, large: Path, pipeline: str, check: bool) -> tuple[float, float]:
    def timed(path: Path) -> float:
        gc.collect()
        start = time.process_time()
        if error := passes.run(passes.load(path), pipeline, check=check).error:
            raise RuntimeError(f"{pipeline} failed on {path.name}: {error}")
        return time.process_time() - start

    # The first run pays for the imports. The small graph goes before and after, in case the load drifts.
    _, *earlier, longer, later = map(timed, (small, small, small, large, small))
    return longer, mean((*earlier, later))
