"""Walking through runs with the keys and buttons."""

import re

import pytest

from passes import examples
from tests.support.samples import sample
from workbench.resolver import Resolver

RESNET = "ge/ge_proto_00046_afterUBMatch.txt.gz"
LONGEST_WALK = 30


def positions(workbench):
    return {
        (side, box["node"]): (box["x"], box["y"])
        for side in ("before", "after")
        for box in workbench.boxes(side).values()
    }


def test_the_first_screen_shows_a_new_axis_and_its_stride(visit):
    workbench = visit()
    workbench.expect("#step-title").to_have_text("Add a leading axis for sum")
    workbench.expect("#changes-tab .after td.added >> nth=2").to_have_text("s0*s1")
    assert workbench.boxes("after")["load"]["label"] == "~ Load"
    assert workbench.page.evaluate("document.documentElement.scrollHeight <= innerHeight")


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda example: example.name)
def test_each_example_walks_forward_and_back_and_nothing_moves(visit, example):
    workbench = visit(f"?example={example.name}&at=input")
    seen, path = {}, []

    def walk(key):
        # A kernel that a step opens is laid out for that pass alone.
        in_kernel = workbench.page.locator("#after-legend .breadcrumb").count()
        layout = workbench.query("at").partition(".")[0] if in_kernel else None
        for (_, node), point in positions(workbench).items():
            assert seen.setdefault((layout, node), point) == point
        workbench.press(key)

    while workbench.query("at") not in path and len(path) < LONGEST_WALK:
        path.append(workbench.query("at"))
        walk("ArrowRight")
    assert len(path) > 2
    if workbench.query("at") == path[-1]:
        path.pop()
    for expected in reversed(path):
        walk("ArrowLeft")
        assert workbench.query("at") == expected


def test_phases_passes_and_run_all(visit):
    workbench = visit("?example=sum-of-squares")
    workbench.press("ArrowDown").expect("#step-title").to_have_text("Rebuild the axis table")
    workbench.press("ArrowDown").expect("#step-title").to_have_text("Rewrite load")
    workbench.press("Shift+ArrowRight").expect("#step-title").to_have_text("tile-split")
    workbench.click("#previous-pass").expect("#step-title").to_have_text("expand-dims-for-all-reduce")
    workbench.click("#run-all").expect("#step-title").to_have_text("Result")
    assert "removed" in workbench.boxes("before")["pow"]["classes"]
    assert workbench.boxes("after")["pow_Mul"]["label"] == "+ Mul"


def test_keys_pressed_faster_than_the_server_answers_all_count(visit):
    workbench = visit("?example=flatten&at=input")
    assert workbench.press(*["ArrowRight"] * 5).query("at") == "1.5"


def test_a_flatten_gets_its_symbolic_shape(visit):
    workbench = visit("?example=flatten&at=result&tab=symbols")
    workbench.expect("#symbols-tab .after").to_contain_text("[s0, 768*s1]")
    assert any(
        "[s0,768*s1]" in label
        for label in workbench.cytoscape("after", "cy.edges().map(e => e.data('label'))")
    )
    workbench.page.fill("[name='hint:s0']", "7")
    workbench.press("Enter").expect("#pipeline").to_contain_text("s0=7")


def test_a_failure_names_its_node_and_ends_the_run(visit):
    workbench = visit("?example=schedule-mismatch").click("#run-all")
    workbench.expect("#findings .failure").to_contain_text("expand-dims-for-all-reduce failed at")
    workbench.expect("#pipeline .status.error").to_have_text("failed")


def test_a_new_batch_reaches_the_end_of_a_real_resnet(visit):
    pipeline = "set-input-shape{input=PlaceHolder2 shape=8,3,224,224},infer-shape"
    workbench = visit(resolver=Resolver([sample(RESNET)], pipeline))
    start = positions(workbench)
    workbench.press("ArrowRight", "ArrowRight").expect("#step-title").to_contain_text("conv1")
    while "fc1000" not in workbench.page.inner_text("#pipeline"):
        listed = workbench.page.inner_text("#pipeline")
        workbench.press(*["ArrowRight"] * 10).expect("#pipeline").not_to_have_text(
            listed, use_inner_text=True
        )
    workbench.click("#pipeline .step:has-text('fc1000')").expect("#step-title").to_contain_text("fc1000")
    workbench.expect("#changes-tab .before >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[1,63,1,1,16\]")
    )
    workbench.expect("#changes-tab .after >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[8,63,1,1,16\]")
    )
    assert start.items() <= positions(workbench).items()
    on_screen = workbench.boxes("after")["fc1000"]["onScreen"]
    assert 0 < on_screen["y"] < workbench.cytoscape("after", "cy.height()")
