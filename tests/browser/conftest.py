"""A real server on a free port, and Chromium to visit it."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect, sync_playwright

from tests.support.page import Workbench
from workbench import server
from workbench.resolver import Resolver

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_BROWSER = (
    "The browser tests need Chromium. Put it on PATH, name it in PASS_WORKBENCH_CHROMIUM, "
    "or run: python -m playwright install --with-deps chromium"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("PASS_WORKBENCH_CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    with sync_playwright() as playwright:
        try:
            # Without a GPU Chromium would emulate one, which is slower than drawing without.
            chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        except PlaywrightError as error:
            pytest.fail(f"{_NO_BROWSER}\n{error}", pytrace=False)
        yield chromium
        chromium.close()


@pytest.fixture
def serve():
    """Starts a server for a `Resolver`, and returns its URL."""
    with ExitStack() as cleanup:
        yield lambda resolver: cleanup.enter_context(server.start(resolver)).url


@pytest.fixture
def visit(browser, serve):
    """Opens the workbench at a query. The test fails on a console error or a request to another host."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    visits = []

    def open_page(query="", resolver=None, url=None):
        visits.append(Workbench(context.new_page(), url or serve(resolver or Resolver())))
        return visits[-1].go(query)

    yield open_page
    context.close()
    assert [problem for each in visits for problem in each.problems] == []
