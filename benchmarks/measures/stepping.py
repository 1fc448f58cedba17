"""Whether a step is as quick in a large graph as in a small one."""

from collections.abc import Iterator
from statistics import median

from playwright.sync_api import Page

from benchmarks.figures import Figure, Target
from benchmarks.measures import pages
from benchmarks.plan import Plan

_PRESSES = 21


def stepping(plan: Plan) -> Iterator[Figure]:
    """Key press to painted step"""
    with pages.large_and_small(plan, "&p=infer-shape&at=1.1") as both:
        times = [[_press(page) for page in both] for _ in range(_PRESSES)]
    large, small = map(median, zip(*times, strict=True))
    yield Figure(pages.title(plan), large, small, "ms", Target("at most", 1.5))


def _press(page: Page) -> float:
    page.evaluate("probe.awaitKey()")
    page.keyboard.press("ArrowRight")
    milliseconds = float(page.evaluate("probe.keyToPaint"))
    pages.settle(page)
    return milliseconds
