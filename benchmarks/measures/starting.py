"""How long it takes from typing a command."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks import commands, processes
from benchmarks.browser import Viewer, chromium, fresh_page, seconds_until_drawn
from benchmarks.figures import Figure, Target
from benchmarks.plan import Plan
from benchmarks.real_models import minilm

_RUNS = 5


def starting(plan: Plan) -> Iterator[Figure]:
    """From a cold command: passes / the released version, and MiniLM drawn here / in Netron"""
    # The hub's cache holds a link, and Netron serves no file that lies outside its folder.
    model = Path(shutil.copyfile(minilm(), plan.models.folder / "minilm.onnx"))
    with tempfile.TemporaryDirectory() as folder:
        roots = commands.CHECKOUT, commands.released(Path(folder))
        for title, arguments in (
            ("passes --help", ["--help"]),
            ("passes show, MiniLM", ["show", str(model)]),
        ):
            runs = [
                [commands.cost("passes", *arguments, root=root).seconds for root in roots]
                for _ in range(1 + _RUNS)
            ]
            yield Figure(title, *_medians(runs), "s", Target("at most", 0.5))
    with chromium() as browser:
        runs = [
            [_cold(browser, "workbench", model), _cold(browser, "netron", model)] for _ in range(1 + _RUNS)
        ]
    yield Figure("to the drawn MiniLM", *_medians(runs), "s", Target("at most", 1))


def _medians(runs: list[list[float]]) -> tuple[float, float]:
    """The first run compiles bytecode and fills the system's caches."""
    ours, theirs = map(median, zip(*runs[1:], strict=True))
    return ours, theirs


def _cold(browser: Browser, viewer: Viewer, path: Path) -> float:
    serve = processes.netron if viewer == "netron" else processes.workbench
    with fresh_page(browser, viewer) as page:
        start = time.perf_counter()
        with serve(path) as url:
            seconds_until_drawn(page, url)
            return time.perf_counter() - start
