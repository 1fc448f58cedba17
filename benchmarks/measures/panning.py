"""Whether panning is as smooth in a large graph as in a small one."""

from collections.abc import Iterator
from statistics import mean, quantiles

from playwright.sync_api import Page

from benchmarks.figures import Figure, Target
from benchmarks.measures import pages
from benchmarks.plan import Plan
from workbench.drawing.frames import WINDOW

_MILLISECONDS = 1_250
_FAST, _READING = 1_000, 200
"""In pixels a second: about 24 rows of compact boxes, and 5. Faster would run off the small graph."""
_TURNS = 8
"""In one direction. A shared machine's speed drifts within seconds, so the turns are short and many."""
_AS_SMOOTH = Target("at most", 1.2)
"""Equal, within the spread of repeated runs."""


def panning(plan: Plan) -> Iterator[Figure]:
    """Frame time while panning, window refills included"""
    with pages.large_and_small(plan) as both:
        large, small = _frames(both, _FAST, -_FAST, _FAST)
        if plan.scale >= 1 and not all(page.evaluate("probe.nodesSeen()") > WINDOW for page in both):
            raise RuntimeError("The pan stayed within one window, so it measured no refill.")
        reading = [mean(each) for each in _frames(both, -_READING)]
    yield Figure(f"{pages.title(plan)}, mean", mean(large), mean(small), "ms", _AS_SMOOTH)
    yield Figure(f"{pages.title(plan)}, 95th percentile", _slow(large), _slow(small), "ms")
    yield Figure(f"{pages.title(plan)}, longest", max(large), max(small), "ms")
    yield Figure(f"{pages.title(plan)}, mean at a reading pace", reading[0], reading[1], "ms")


def _frames(both: list[Page], *speeds: int) -> list[list[float]]:
    scripts = [f"probe.pan({_MILLISECONDS}, {speed})" for speed in speeds for _ in range(_TURNS)]
    turns = [[page.evaluate(script) for page in both] for script in scripts]
    return [[frame for turn in pans for frame in turn] for pans in zip(*turns, strict=True)]


def _slow(frames: list[float]) -> float:
    return quantiles(frames, n=20)[-1]
