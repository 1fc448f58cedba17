"""Our reader of ``ge_proto`` text, all the way to a graph, against protobuf's parser alone."""

import gzip
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

from google.protobuf import text_format

import passes
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.processes import in_fresh_process
from passes.files.ge.schema import model_class

_NODES = 2_000
_RUNS = 3


def reading(plan: Plan) -> Iterator[Figure]:
    """ge_proto text: protobuf's text_format.Parse / this reader"""
    for path in (plan.models.ge_proto(plan.size(_NODES)), *plan.dumps):
        theirs, ours = in_fresh_process(_best_seconds, path)
        yield Figure(path.name[:43], theirs, ours, "s", Target("at least", 2.5))


def _best_seconds(path: Path) -> tuple[float, float]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text, model = data.decode(), model_class()
    runs = [
        (
            _seconds(lambda: text_format.Parse(text, model())),
            _seconds(lambda: passes.from_bytes(data, path.name)),
        )
        for _ in range(_RUNS)
    ]
    theirs, ours = map(min, zip(*runs, strict=True))
    return theirs, ours


def _seconds(work: Callable[[], object]) -> float:
    # timeit would otherwise switch the garbage collector off, which no user does.
    return timeit.timeit(work, setup="gc.enable()", number=1)
