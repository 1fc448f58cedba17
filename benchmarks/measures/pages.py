"""A small and a large graph open at once, so that their timings can take turns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from playwright.sync_api import Page

from benchmarks import processes
from benchmarks.browser import chromium, fresh_page, seconds_until_drawn
from benchmarks.plan import Plan

_SMALL, _LARGE = 700, 50_000
_QUIET_MILLISECONDS = 150


def title(plan: Plan) -> str:
    return f"{plan.size(_LARGE):,} / {plan.size(_SMALL):,} nodes"


@contextmanager
def large_and_small(plan: Plan, query: str = "") -> Iterator[list[Page]]:
    """Each has a server of its own."""
    with chromium() as browser, ExitStack() as stack:
        pages = []
        for nodes in (_LARGE, _SMALL):
            path = plan.models.onnx(plan.size(nodes))
            url = stack.enter_context(processes.workbench(path))
            pages.append(stack.enter_context(fresh_page(browser, "workbench")))
            seconds_until_drawn(pages[-1], f"{url}?open={path.name}{query}")
            settle(pages[-1])
        yield pages


def settle(page: Page) -> None:
    """Wait for the panels, and leave a pause as a person would."""
    page.wait_for_timeout(_QUIET_MILLISECONDS)
    page.evaluate("probe.settled()")
