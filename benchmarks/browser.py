"""Chromium, kept on this machine, with a probe in each page that does the timing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.processes import LOOPBACK

Viewer = Literal["workbench", "netron"]

_PROBES = Path(__file__).parent / "probes"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_OTHER_HOSTS = re.compile(rf"^(?!(blob:)?http://{re.escape(LOOPBACK)}:)")
_NO_GPU = "--disable-gpu"
"""Where there is none Chromium would emulate one, which is slower than drawing without."""
_DRAWN = "drawn after "
_NEW_WINDOW_MILLISECONDS = 500
_PATIENCE_MILLISECONDS = 600_000


@contextmanager
def chromium() -> Iterator[Browser]:
    path = os.environ.get("PASS_WORKBENCH_CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    # Routes do not see all that a browser sends, beacons of a closing page for one.
    no_names = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=[no_names, _NO_GPU]) as browser,
    ):
        yield browser


@contextmanager
def fresh_page(browser: Browser, viewer: Viewer) -> Iterator[Page]:
    """A page with an empty cache, whose requests to other hosts are aborted. Netron makes some."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(_PATIENCE_MILLISECONDS)
        context.route(_OTHER_HOSTS, lambda route: route.abort())
        context.add_init_script("\n".join((_PROBES / f"{each}.js").read_text() for each in ("drawn", viewer)))
        page = context.new_page()
        # A new window keeps Chromium busy for a moment, which is no part of either viewer's time.
        page.wait_for_timeout(_NEW_WINDOW_MILLISECONDS)
        yield page


def seconds_until_drawn(page: Page, url: str) -> float:
    """From the start of navigation, by the page's own clock."""
    with page.expect_console_message(lambda message: message.text.startswith(_DRAWN)) as drawn:
        page.goto(url, wait_until="commit")
    return float(drawn.value.text.removeprefix(_DRAWN)) / 1000
