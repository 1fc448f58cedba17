"""The camera moves only for a move."""

import pytest

from benchmarks.transformer import transformer
from workbench.resolver import Resolver


@pytest.fixture
def workbench(visit, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(transformer(700).SerializeToString())
    workbench = visit("?at=1.60&checks=off", Resolver([path], "infer-shape"))
    pane = workbench.page.locator("#after-graph").bounding_box()
    mouse = workbench.page.mouse
    mouse.move(pane["x"] + 8, pane["y"] + pane["height"] - 20)
    mouse.down()
    mouse.move(pane["x"] + 28, pane["y"] - 200, steps=3)
    mouse.up()
    workbench.cytoscape("after", "void cy.zoom({level: 0.7, renderedPosition: {x: 200, y: 200}})")
    return workbench.settled()


def camera(workbench):
    return pytest.approx(workbench.cytoscape("after", "[cy.zoom(), cy.pan().x, cy.pan().y]"), abs=0.01)


def central_box(workbench):
    return min(workbench.boxes("after").values(), key=lambda box: abs(box["onScreen"]["y"] - 200))


def test_actions_other_than_moves_leave_the_camera_alone(workbench):
    page, start = workbench.page, camera(workbench)
    name = central_box(workbench)["name"]
    actions = {
        "a click on a box": lambda: workbench.click_node("after", name),
        "a tab": lambda: workbench.open_tab("attributes"),
        "Escape": lambda: workbench.press("Escape"),
        "another click": lambda: workbench.click_node("before", name),
        "a click on the canvas": lambda: page.locator("#after-graph").click(position={"x": 3, "y": 3}),
        "as text": lambda: page.get_by_text("as text").click(),
        "the theme": lambda: workbench.click("#switch-theme"),
        "a reload": page.reload,
        "a step and Back": lambda: (
            workbench.click("#next-step"),
            page.go_back(),
            workbench.expect("main").to_contain_text("step 60 of"),
        ),
        "a smaller window": lambda: (
            page.set_viewport_size({"width": 1280, "height": 720}),
            workbench.cytoscape("after", "void cy.resize()"),
        ),
    }
    for what, act in actions.items():
        act()
        assert camera(workbench.settled()).expected == start, what
    assert camera(workbench.click("#next-step")).expected != start


def test_a_box_stays_where_it_is_when_the_layout_changes(workbench):
    name = central_box(workbench)["name"]
    start = workbench.click_node("after", name).boxes("after")[name]["onScreen"]
    for switch in ("names", "fold", "near", "compact"):
        box = workbench.click(f"#view-mode-{switch}").boxes("after")[name]
        assert box["onScreen"] == pytest.approx(start, abs=1), switch
    boxes = workbench.boxes("after")
    assert workbench.press("Escape").boxes("after").keys() == boxes.keys()


def test_a_folded_box_opens_where_it_is(workbench):
    workbench.click("#view-mode-fold").press("f")
    boxes = workbench.boxes("after")
    folded = sorted((box for box in boxes.values() if box["node"] < 0), key=lambda box: box["y"])[5]
    opened = workbench.click_node("after", folded["name"]).boxes("after")
    first = min((opened[name] for name in opened.keys() - boxes.keys()), key=lambda box: box["y"])
    assert first["onScreen"]["y"] == pytest.approx(folded["onScreen"]["y"], abs=1)
