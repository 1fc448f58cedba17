"""Long work shows its progress, holds up nothing else, and stops at Cancel."""

import threading
from dataclasses import replace

import pytest

from workbench.drawing import layout, scene
from workbench.export import kinds
from workbench.panels import inspector
from workbench.runtime.jobs import report


def endless(*arguments):
    while not threading.Event().wait(0.01):
        report("Counting sheep")


@pytest.fixture
def slow_overview(monkeypatch):
    tabs = [replace(tab, render=endless) if tab.key == "overview" else tab for tab in inspector.TABS]
    monkeypatch.setattr(inspector, "TABS", tabs)


def test_a_slow_tab_and_a_slow_export(visit, slow_overview, monkeypatch):
    workbench = visit("?example=flatten&at=input")
    workbench.page.click("#tab-overview")
    workbench.expect("#progress.shown").to_contain_text("Counting sheep")
    workbench.page.keyboard.press("End")
    workbench.expect("#step-title").to_have_text("Result")
    workbench.expect("#progress.shown").to_contain_text("Counting sheep")
    workbench.click("#cancel-job").expect("#overview-tab").to_have_text("Cancelled.")
    workbench.open_tab("changes").expect("#progress.shown, #error.shown").to_have_count(0)

    monkeypatch.setitem(kinds.WRITERS, "html", endless)
    workbench.click("#export-menu summary").click("[data-export=html]")
    workbench.expect("#progress.shown").to_contain_text("Counting sheep")
    workbench.click("#cancel-job").expect("#error.shown").to_contain_text("Nothing was exported: Cancelled.")
    workbench.expect("#progress.shown").to_have_count(0)
    assert "status of 400" in workbench.problems.pop()


def test_a_layout_that_runs_out_of_time_says_so(visit, monkeypatch):
    workbench = visit("?example=flatten")
    workbench.expect("#simple-layout").to_be_hidden()
    monkeypatch.setattr(scene, "lay_out", lambda *graph, **options: layout.lay_out(*graph, seconds=0))
    workbench.go("?example=split-shape-n").expect("#simple-layout").to_be_visible()
    assert "shapes" in workbench.boxes("before")
