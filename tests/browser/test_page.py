"""Opening files, editing the pipeline, and finding one's way."""

import json

import passes
from passes import OperatorBuilder, examples
from tests.support.samples import sample
from workbench.drawing.frames import WINDOW
from workbench.resolver import Resolver


def chain(length, path):
    build = OperatorBuilder()
    node = build.data("x", [4])
    for index in range(length):
        node = build.op("Relu", node, name=f"relu{index}", shape=[4])
    passes.save(build.outputs(node), path)
    return path


def test_a_picked_file_opens_and_survives_a_new_server(visit, tmp_path):
    workbench = visit()
    workbench.page.set_input_files("#file-picker", chain(2, tmp_path / "two.json"))
    workbench.expect("#source-menu summary").to_contain_text("two.json")
    again = visit(workbench.page.evaluate("location.search"))
    assert set(again.boxes("after")) == {"x", "relu0", "relu1", "out"}


def test_a_bad_dropped_file_is_explained_and_the_open_graph_stays(visit):
    workbench = visit()
    text = json.dumps({"nodes": [{"name": "relu", "op": "Relu", "inputs": ["rely:0"]}]})
    script = """text => {
        const data = new DataTransfer();
        data.items.add(new File([text], 'bad.json'));
        return data;
    }"""
    workbench.page.dispatch_event(
        "body", "drop", {"dataTransfer": workbench.page.evaluate_handle(script, text)}
    )
    workbench.expect("#error").to_contain_text("There is no node 'rely'. Did you mean 'relu'?")
    assert "load" in workbench.boxes("after")


def test_the_pipeline_can_be_edited(visit):
    workbench = visit("?example=sum-of-squares&p=prune-graph")
    workbench.click("#add-pass summary").click(".menu-item:has(b:text-is('tile-split'))")
    workbench.click(".form button:text-is('Add')").expect(".pipeline .form-error").to_contain_text(
        "needs the option axis"
    )
    workbench.page.fill("[name='option:axis']", "z0")
    assert workbench.press("Enter").query("p") == "prune-graph,tile-split{axis=z0}"
    workbench.expect("#after-legend").to_contain_text("z0T")
    assert workbench.click("[title='Move up']").query("p") == "tile-split{axis=z0},prune-graph"
    workbench.expect("[title='Move up']").to_be_disabled()
    assert (
        workbench.click("[title='Switch off']").query("p") == "tile-split{axis=z0 enabled=false},prune-graph"
    )
    workbench.expect("[title='Switch on']").to_be_visible()
    assert workbench.click("[title='Remove']").query("p") == "prune-graph"


def test_the_address_restores_the_view(visit):
    workbench = visit("?example=sum-of-squares").click_node("before", "sum")
    assert all("chosen" in workbench.boxes(side)["sum"]["classes"] for side in ("before", "after"))
    workbench.click("#source-menu summary").click(f".menu-item:has-text('{examples.find('flatten').title}')")
    workbench.expect("#pipeline").to_contain_text("infer-symbolic")
    workbench.page.go_back()
    workbench.expect("#step-title").to_have_text("Add a leading axis for sum")
    workbench.page.reload()
    assert "chosen" in workbench.settled().boxes("after")["sum"]["classes"]


def test_the_panes_are_linked_and_refill_while_panning(visit, tmp_path):
    workbench = visit(resolver=Resolver([chain(3 * WINDOW, tmp_path / "long.json")]))
    near = workbench.boxes("after")
    assert {"x", "relu20"} <= near.keys()
    assert len(near) < WINDOW
    far = f"relu{3 * WINDOW - 1}"
    assert far not in workbench.boxes("after")
    strip = workbench.page.locator("#overview")
    strip.click(position={"x": 4, "y": strip.bounding_box()["height"] - 1})
    workbench.page.wait_for_function(
        "name => document.getElementById('after-graph')._cyreg.cy.nodes().some(n => n.data('name') === name)",
        arg=far,
    )
    start = workbench.cytoscape("after", "cy.pan()")
    box = workbench.page.locator("#after-graph").bounding_box()
    workbench.page.mouse.move(box["x"] + 20, box["y"] + 200)
    workbench.page.mouse.down()
    workbench.page.mouse.move(box["x"] + 60, box["y"] + 300, steps=4)
    workbench.page.mouse.up()
    assert workbench.cytoscape("before", "cy.pan()") == workbench.cytoscape("after", "cy.pan()") != start

    workbench.press("/").page.keyboard.type("relu450")
    workbench.press("Enter").expect("#changes-tab").to_contain_text("relu450")
    assert "chosen" in workbench.boxes("after")["relu450"]["classes"]


def test_a_subgraph_of_a_real_dump_can_be_entered_and_left(visit):
    workbench = visit(resolver=Resolver([sample("ge/ge_proto_00000001_Build.txt")]))
    call = next(name for name in workbench.boxes("after") if "sub_2" in name)
    workbench.click_node("after", call, click_count=2).expect("#after-legend .breadcrumb").to_contain_text(
        "unknow"
    )
    assert "GatherV2" in workbench.boxes("after")
    assert call in workbench.click("#after-legend .breadcrumb button >> nth=0").boxes("after")


def test_the_theme_follows_the_system_until_chosen(visit):
    workbench = visit()
    light = workbench.cytoscape("after", "cy.nodes('.box')[0].style('color')")
    workbench.page.emulate_media(color_scheme="dark")
    workbench.expect("html").to_have_attribute("data-theme", "dark")
    assert workbench.cytoscape("after", "cy.nodes('.box')[0].style('color')") != light
    workbench.click("#switch-theme").page.reload()
    workbench.settled().expect("html").to_have_attribute("data-theme", "light")
