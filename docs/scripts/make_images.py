"""Takes the screenshots in docs/images again: ``python -m docs.scripts.make_images [NAME ...]``."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download
from playwright.sync_api import Page, sync_playwright

from workbench import server
from workbench.resolver import Resolver

FOLDER = Path(__file__).parents[1] / "images"
_PATIENCE_MILLISECONDS = 300_000


def _step(page: Page, url: str) -> None:
    page.goto(f"{url}?example=sum-of-squares")
    page.get_by_text("Same values on").wait_for()
    page.locator("#changes-tab td.added").first.wait_for()


def _model(page: Page, url: str) -> None:
    page.goto(f"{url}?open=MiniLM.onnx")
    page.locator("#outline .row").first.wait_for()
    page.keyboard.press("/")
    page.keyboard.type("layer.1 Softmax")
    page.keyboard.press("Enter")
    page.locator(".node-view").wait_for()


def _fusion(page: Page, url: str) -> None:
    page.add_init_script("localStorage.setItem('pass-workbench.inspector', '200px')")
    page.goto(f"{url}?open=MiniLM.onnx&p=fuse-layer-norm,fuse-gelu&at=1.4")
    page.get_by_text("Same values on").wait_for()
    page.locator("#changes-tab .axes").first.wait_for()


def _memory(page: Page, url: str) -> None:
    page.add_init_script("localStorage.setItem('pass-workbench.inspector', '370px')")
    page.goto(f"{url}?example=one-convolution&at=2.1&tab=memory&element=0,16,1,0")
    page.get_by_text("Same values on").wait_for()
    page.get_by_text("= 96").wait_for()
    page.locator("#memory-tab .js-plotly-plot .main-svg").last.wait_for()


SCENES = {"step": _step, "model": _model, "fusion": _fusion, "memory": _memory}


def main() -> None:
    chromium = os.environ.get("PASS_WORKBENCH_CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "MiniLM.onnx")
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), model)
        with server.start(Resolver([model])) as running, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            for name in sys.argv[1:] or SCENES:
                with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                    page.set_default_timeout(_PATIENCE_MILLISECONDS)
                    SCENES[name](page, running.url)
                    page.wait_for_timeout(1500)  # Cytoscape redraws its labels sharply only once it is idle.
                    page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
