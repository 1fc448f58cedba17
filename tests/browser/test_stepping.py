"""Walking through runs with the keys and buttons."""

import re

import pytest

from passes import examples
from tests.support.samples import sample
from workbench.resolver import Resolver

RESNET = "ge/ge_proto_00046_afterUBMatch.txt.gz"
LONGEST_WALK = 30


def positions(resolver):
    return {
        (side, box["node"]): (box["x"], box["y"])
        for side in ("before", "after")
        for box in resolver.boxes(side).values()
    }


def test_the_first_screen_shows_a_new_axis_and_its_stride(visit):
    resolver = visit()
    resolver.expect("#step-title").to_have_text("Add a leading axis for sum")
    resolver.expect("#changes-tab .after td.added >> nth=2").to_have_text("s0*s1")
    assert resolver.boxes("after")["load"]["label"] == "~ Load"
    assert resolver.page.evaluate("document.documentElement.scrollHeight <= innerHeight")


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda example: example.name)
def test_each_example_walks_forward_and_back_and_nothing_moves(visit, example):
    resolver = visit(f"?example={example.name}&at=input")
    seen, path = {}, []

    def walk(key):
        for (_, node), point in positions(resolver).items():
            assert seen.setdefault(node, point) == point
        resolver.press(key)

    while resolver.query("at") not in path and len(path) < LONGEST_WALK:
        path.append(resolver.query("at"))
        walk("ArrowRight")
    assert len(path) > 2
    if resolver.query("at") == path[-1]:
        path.pop()
    for expected in reversed(path):
        walk("ArrowLeft")
        assert resolver.query("at") == expected


def test_phases_passes_and_run_all(visit):
    resolver = visit("?example=sum-of-squares")
    resolver.press("ArrowDown").expect("#step-title").to_have_text("Rebuild the axis table")
    resolver.press("ArrowDown").expect("#step-title").to_have_text("Rewrite load")
    resolver.press("Shift+ArrowRight").expect("#step-title").to_have_text("tile-split")
    resolver.click("#previous-pass").expect("#step-title").to_have_text("expand-dims-for-all-reduce")
    resolver.click("#run-all").expect("#step-title").to_have_text("Result")
    assert "removed" in resolver.boxes("before")["pow"]["classes"]
    assert resolver.boxes("after")["pow_Mul"]["label"] == "+ Mul"


def test_keys_pressed_faster_than_the_server_answers_all_count(visit):
    resolver = visit("?example=flatten&at=input")
    assert resolver.press(*["ArrowRight"] * 5).query("at") == "1.5"


def test_a_flatten_gets_its_symbolic_shape(visit):
    resolver = visit("?example=flatten&at=result&tab=symbols")
    resolver.expect("#symbols-tab .after").to_contain_text("[s0, 768*s1]")
    assert any(
        "[s0, 768*s1]" in label
        for label in resolver.cytoscape("after", "cy.edges().map(e => e.data('label'))")
    )
    resolver.page.fill("[name='hint:s0']", "7")
    resolver.press("Enter").expect("#pipeline").to_contain_text("s0=7")


def test_a_failure_names_its_node_and_ends_the_run(visit):
    resolver = visit("?example=schedule-mismatch").click("#run-all")
    resolver.expect("#findings .failure").to_contain_text("expand-dims-for-all-reduce failed at")
    resolver.expect("#pipeline .status.error").to_have_text("failed")


def test_a_new_batch_reaches_the_end_of_a_real_resnet(visit):
    pipeline = "set-input-shape{input=PlaceHolder2 shape=8,3,224,224},infer-shape"
    resolver = visit(resolver=Resolver([sample(RESNET)], pipeline))
    start = positions(resolver)
    resolver.press("ArrowRight", "ArrowRight").expect("#step-title").to_contain_text("conv1")
    while "fc1000" not in resolver.page.inner_text("#pipeline"):
        listed = resolver.page.inner_text("#pipeline")
        resolver.press(*["ArrowRight"] * 10).expect("#pipeline").not_to_have_text(listed, use_inner_text=True)
    resolver.click("#pipeline .step:has-text('fc1000')").expect("#step-title").to_contain_text("fc1000")
    resolver.expect("#changes-tab .before >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[1,63,1,1,16\]")
    )
    resolver.expect("#changes-tab .after >> nth=0").to_contain_text(
        re.compile(r"fc1000.*NC1HWC0\s*\[8,63,1,1,16\]")
    )
    assert positions(resolver) == start
    on_screen = resolver.boxes("after")["fc1000"]["onScreen"]
    assert 0 < on_screen["y"] < resolver.cytoscape("after", "cy.height()")
