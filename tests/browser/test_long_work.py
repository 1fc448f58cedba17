"""Long work shows its progress, holds up nothing else, and stops at Cancel."""

import threading
from dataclasses import replace

import pytest

from workbench.drawing import layout, projection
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
    resolver = visit("?example=flatten&at=input")
    resolver.page.click("#tab-overview")
    resolver.expect("#progress.shown").to_contain_text("Counting sheep")
    resolver.page.keyboard.press("End")
    resolver.expect("#step-title").to_have_text("Result")
    resolver.expect("#progress.shown").to_contain_text("Counting sheep")
    resolver.click("#cancel-job").expect("#overview-tab").to_have_text("Cancelled.")
    resolver.click("#tab-changes").expect("#progress.shown, #error.shown").to_have_count(0)

    monkeypatch.setitem(kinds.WRITERS, "html", endless)
    resolver.click("#export-menu summary").click("[data-export=html]")
    resolver.expect("#progress.shown").to_contain_text("Counting sheep")
    resolver.click("#cancel-job").expect("#error.shown").to_contain_text("Nothing was exported: Cancelled.")
    resolver.expect("#progress.shown").to_have_count(0)
    assert "status of 400" in resolver.problems.pop()


def test_a_layout_that_runs_out_of_time_says_so(visit, monkeypatch):
    resolver = visit("?example=flatten")
    resolver.expect("#simple-layout").to_be_hidden()
    monkeypatch.setattr(projection, "lay_out", lambda *graph, **options: layout.lay_out(*graph, seconds=0))
    resolver.go("?example=split-shape-n").expect("#simple-layout").to_be_visible()
    assert "shapes" in resolver.boxes("before")
