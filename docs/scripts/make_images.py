"""Takes the screenshots in docs/images again: ``python -m docs.scripts.make_images``."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from workbench import server
from workbench.resolver import Resolver

FOLDER = Path(__file__).parents[1] / "images"


def _step(page: Page, url: str) -> None:
    page.goto(url)
    page.get_by_text("Same values on").wait_for()
    page.locator("#changes-tab td.added").first.wait_for()


def _memory(page: Page, url: str) -> None:
    page.add_init_script("localStorage.setItem('pass-workbench.inspector', '370px')")
    page.goto(f"{url}?example=one-convolution&at=2.1&tab=memory&element=0,16,1,0")
    page.get_by_text("Same values on").wait_for()
    page.get_by_text("= 96").wait_for()
    page.locator("#memory-tab .js-plotly-plot .main-svg").last.wait_for()


def main() -> None:
    chromium = os.environ.get("PASS_WORKBENCH_CHROMIUM") or shutil.which("chromium")
    with server.start(Resolver()) as running, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name, arrange in {"step": _step, "memory": _memory}.items():
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            arrange(page, running.url)
            page.wait_for_timeout(1500)  # Cytoscape redraws its labels sharply only once it is idle.
            page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
