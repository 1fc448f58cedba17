"""How long it takes to see an ONNX file, here and in Netron."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from benchmarks import processes
from benchmarks.browser import chromium, fresh_page, seconds_until_drawn
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.transformer import BLOCK_NODES


class _Case(NamedTuple):
    nodes: int
    mask: bool
    ratio: float
    runs: int


_CASES = (
    _Case(700, True, 1.5, runs=3),
    _Case(2_000, True, 0.7, runs=3),
    _Case(10_000, True, 0.1, runs=1),
    _Case(10_000, False, 0.75, runs=3),
)


def opening(plan: Plan) -> Iterator[Figure]:
    """File to drawn graph: this app / Netron"""
    first = plan.models.onnx(BLOCK_NODES)
    with chromium() as browser:
        _handed_over(browser, first, first)  # The browser's first page pays for its own start.
        for case in _CASES:
            nodes = plan.size(case.nodes)
            path = plan.models.onnx(nodes, mask=case.mask)
            runs = [
                (_handed_over(browser, first, path), _in_netron(browser, path, plan.patience_seconds))
                for _ in range(case.runs)
            ]
            ours, theirs = map(median, zip(*runs, strict=True))
            title = f"{nodes:,} nodes{'' if case.mask else ', no mask edges'}"
            if theirs >= plan.patience_seconds:
                title += " (Netron not done by then)"
            yield Figure(title, ours, theirs, "s", Target("at most", case.ratio))


def _handed_over(browser: Browser, first: Path, path: Path) -> float:
    """To a server that has shown one other small model, and so has nothing cached for this one."""
    with processes.workbench(first, path) as url:
        with fresh_page(browser, "workbench") as page:
            seconds_until_drawn(page, url)
        with fresh_page(browser, "workbench") as page:
            return seconds_until_drawn(page, f"{url}?open={path.name}")


def _in_netron(browser: Browser, path: Path, most_seconds: float) -> float:
    """Giving up counts as drawn, which can only favour Netron."""
    with processes.netron(path) as url, fresh_page(browser, "netron") as page:
        page.set_default_timeout(most_seconds * 1000)
        try:
            return seconds_until_drawn(page, url)
        except PlaywrightTimeout:
            return most_seconds
