"""Whether panning is as smooth in a large graph as in a small one."""

from collections.abc import Iterator
from statistics import mean, quantiles

from playwright.sync_api import Page

from benchmarks.figures import Figure, Target
from benchmarks.measures import pages
from benchmarks.plan import Plan

_MILLISECONDS = 2_500
_PIXELS_PER_SECOND = 2_000
_TURNS = 4
_AS_SMOOTH = Target("at most", 1.2)
"""Equal, within the spread of repeated runs."""


def panning(plan: Plan) -> Iterator[Figure]:
    """Frame time while panning, window refills included"""
    large: list[float] = []
    small: list[float] = []
    with pages.large_and_small(plan) as both:
        for _ in range(_TURNS):
            for frames, page in zip((large, small), both, strict=True):
                frames += _pan(page, must_refill=plan.scale >= 1)
    yield Figure(f"{pages.title(plan)}, mean", mean(large), mean(small), "ms", _AS_SMOOTH)
    yield Figure(f"{pages.title(plan)}, 95th percentile", _slow(large), _slow(small), "ms")
    yield Figure(f"{pages.title(plan)}, longest", max(large), max(small), "ms")


def _pan(page: Page, must_refill: bool) -> list[float]:
    result = page.evaluate(f"probe.pan({_MILLISECONDS}, {_PIXELS_PER_SECOND})")
    if must_refill and not result["refilled"]:
        raise RuntimeError("The pan brought no new node into the window, so it measured no refill.")
    return list(result["frames"])


def _slow(frames: list[float]) -> float:
    return quantiles(frames, n=20)[-1]
