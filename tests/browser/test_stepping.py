"""Walking through runs with the keys and buttons."""

import re

import pytest

from passes import examples
from tests.support.samples import sample
from workbench.resolver import Bench

RESNET = "ge/ge_proto_00046_afterUBMatch.txt.gz"
LONGEST_WALK = 30


def positions(bench):
    return {
        (side, box["node"]): (box["x"], box["y"])
        for side in ("before", "after")
        for box in bench.boxes(side).values()
    }


def test_the_first_screen_shows_a_new_axis_and_its_stride(visit):
    bench = visit()
    bench.expect("#step-title").to_have_text("Add a leading axis for sum")
    bench.expect("#changes-tab .after td.added >> nth=2").to_have_text("s0*s1")
    assert bench.boxes("after")["load"]["label"] == "~ Load"
    assert bench.page.evaluate("document.documentElement.scrollHeight <= innerHeight")


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda example: example.name)
def test_each_example_walks_forward_and_back_and_nothing_moves(visit, example):
    bench = visit(f"?example={example.name}&at=input")
    seen, path = {}, []

    def walk(key):
        for (_, node), point in positions(bench).items():
            assert seen.setdefault(node, point) == point
        bench.press(key)

    while bench.query("at") not in path and len(path) < LONGEST_WALK:
        path.append(bench.query("at"))
        walk("ArrowRight")
    assert len(path) > 2
    if bench.query("at") == path[-1]:
        path.pop()
    for expected in reversed(path):
        walk("ArrowLeft")
        assert bench.query("at") == expected


def test_phases_passes_and_run_all(visit):
    bench = visit("?example=sum-of-squares")
    bench.press("ArrowDown").expect("#step-title").to_have_text("Rebuild the axis table")
    bench.press("ArrowDown").expect("#step-title").to_have_text("Rewrite load")
    bench.press("Shift+ArrowRight").expect("#step-title").to_have_text("tile-split")
    bench.click("#previous-pass").expect("#step-title").to_have_text("expand-dims-for-all-reduce")
    bench.click("#run-all").expect("#step-title").to_have_text("Result")
    assert "removed" in bench.boxes("before")["pow"]["classes"]
    assert bench.boxes("after")["pow_Mul"]["label"] == "+ Mul"


def test_keys_pressed_faster_than_the_server_answers_all_count(visit):
    bench = visit("?example=flatten&at=input")
    assert bench.press(*["ArrowRight"] * 5).query("at") == "1.5"


def test_a_flatten_gets_its_symbolic_shape(visit):
    bench = visit("?example=flatten&at=result&tab=symbols")
    bench.expect("#symbols-tab .after").to_contain_text("[s0, 768*s1]")
    assert any(
        "[s0, 768*s1]" in label for label in bench.cytoscape("after", "cy.edges().map(e => e.data('label'))")
    )
    bench.page.fill("[name='hint:s0']", "7")
    bench.press("Enter").expect("#pipeline").to_contain_text("s0=7")


def test_a_failure_names_its_node_and_ends_the_run(visit):
    bench = visit("?example=schedule-mismatch").click("#run-all")
    bench.expect("#findings .failure").to_contain_text("expand-dims-for-all-reduce failed at")
    bench.expect("#pipeline .status.error").to_have_text("failed")


def test_a_new_batch_reaches_the_end_of_a_real_resnet(visit):
    pipeline = "set-input-shape{input=PlaceHolder2 shape=8,3,224,224},infer-shape"
    bench = visit(bench=Bench([sample(RESNET)], pipeline))
    start = positions(bench)
    bench.press("ArrowRight", "ArrowRight").expect("#step-title").to_contain_text("conv1")
    while "fc1000" not in bench.page.inner_text("#pipeline"):
        listed = bench.page.inner_text("#pipeline")
        bench.press(*["ArrowRight"] * 10).expect("#pipeline").not_to_have_text(listed, use_inner_text=True)
    bench.click("#pipeline .step:has-text('fc1000')").expect("#step-title").to_contain_text("fc1000")
    bench.expect("#changes-tab .before >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[1,63,1,1,16\]")
    )
    bench.expect("#changes-tab .after >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[8,63,1,1,16\]")
    )
    assert positions(bench) == start
    on_screen = bench.boxes("after")["fc1000"]["onScreen"]
    assert 0 < on_screen["y"] < bench.cytoscape("after", "cy.height()")
