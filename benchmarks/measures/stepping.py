"""Whether a step is as quick in a large graph as in a small one."""

from collections.abc import Iterator

import numpy as np
from playwright.sync_api import Page

from benchmarks.figures import Figure, Target
from benchmarks.measures import pages
from benchmarks.plan import Plan

_PRESSES = 21
_AS_QUICK = Target("at most", 1.5)


def stepping(plan: Plan) -> Iterator[Figure]:
    """Key press to painted step"""
    with pages.large_and_small(plan, "&p=infer-shape&at=1.1") as both:
        panes, panels = _medians(both)
        yield Figure(pages.title(plan), *panes, "ms", _AS_QUICK)
        yield Figure(f"{pages.title(plan)}, with the panels", *panels, "ms")
        for page in both:
            page.click("#view-mode-fold")
            pages.settle(page)
        yield Figure(f"{pages.title(plan)}, folded", *_medians(both)[0], "ms")


def _medians(both: list[Page]) -> list[tuple[float, float]]:
    """For the panes and for the panels: of the large graph, and of the small one."""
    times = np.median([[_press(page) for page in both] for _ in range(_PRESSES)], axis=0)
    return [(large, small) for large, small in times.T]


def _press(page: Page) -> list[float]:
    page.evaluate("probe.awaitKey()")
    page.keyboard.press("ArrowRight")
    milliseconds: list[float] = page.evaluate("probe.keyToPaint")
    pages.settle(page)
    return milliseconds
