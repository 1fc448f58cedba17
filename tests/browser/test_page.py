"""Opening files, editing the pipeline, and finding one's way."""

import json

import passes
from passes import OperatorBuilder, examples
from tests.support.samples import sample
from workbench.resolver import Bench
from workbench.drawing.frames import WINDOW


def chain(length, path):
    build = OperatorBuilder()
    node = build.data("x", [4])
    for index in range(length):
        node = build.op("Relu", node, name=f"relu{index}", shape=[4])
    passes.save(build.outputs(node), path)
    return path


def test_a_picked_file_opens_and_survives_a_new_server(visit, tmp_path):
    bench = visit()
    bench.page.set_input_files("#file-picker", chain(2, tmp_path / "two.json"))
    bench.expect("#source-menu summary").to_contain_text("two.json")
    again = visit(bench.page.evaluate("location.search"))
    assert set(again.boxes("before")) == {"x", "relu0", "relu1", "out"}


def test_a_bad_dropped_file_is_explained_and_the_open_graph_stays(visit):
    bench = visit()
    text = json.dumps({"nodes": [{"name": "relu", "op": "Relu", "inputs": ["rely:0"]}]})
    script = """text => {
        const data = new DataTransfer();
        data.items.add(new File([text], 'bad.json'));
        return data;
    }"""
    bench.page.dispatch_event("body", "drop", {"dataTransfer": bench.page.evaluate_handle(script, text)})
    bench.expect("#error").to_contain_text("There is no node 'rely'. Did you mean 'relu'?")
    assert "load" in bench.boxes("after")


def test_the_pipeline_can_be_edited(visit):
    bench = visit("?example=sum-of-squares&p=prune-graph")
    bench.click("#add-pass summary").click(".menu-item:has(b:text-is('tile-split'))")
    bench.click(".form button:text-is('Add')").expect(".pipeline .form-error").to_contain_text(
        "needs the option axis"
    )
    bench.page.fill("[name='option:axis']", "z0")
    assert bench.press("Enter").query("p") == "prune-graph,tile-split{axis=z0}"
    bench.expect("#after-legend").to_contain_text("z0T")
    assert bench.click("[title='Move up']").query("p") == "tile-split{axis=z0},prune-graph"
    bench.expect("[title='Move up']").to_be_disabled()
    assert bench.click("[title='Switch off']").query("p") == "tile-split{axis=z0 enabled=false},prune-graph"
    bench.expect("[title='Switch on']").to_be_visible()
    assert bench.click("[title='Remove']").query("p") == "prune-graph"


def test_the_address_restores_the_view(visit):
    bench = visit("?example=sum-of-squares").click_node("before", "sum")
    assert all("chosen" in bench.boxes(side)["sum"]["classes"] for side in ("before", "after"))
    bench.click("#source-menu summary").click(f".menu-item:has-text('{examples.find('flatten').title}')")
    bench.expect("#pipeline").to_contain_text("infer-symbolic")
    bench.page.go_back()
    bench.expect("#step-title").to_have_text("Add a leading axis for sum")
    bench.page.reload()
    assert "chosen" in bench.settled().boxes("after")["sum"]["classes"]


def test_the_panes_are_linked_and_refill_while_panning(visit, tmp_path):
    bench = visit(bench=Bench([chain(3 * WINDOW, tmp_path / "long.json")]))
    near = bench.boxes("before")
    assert {"x", "relu20"} <= near.keys()
    assert len(near) < WINDOW
    far = f"relu{3 * WINDOW - 1}"
    assert far not in bench.boxes("before")
    strip = bench.page.locator("#overview")
    strip.click(position={"x": 4, "y": strip.bounding_box()["height"] - 1})
    bench.page.wait_for_function(
        "name => document.getElementById('after-graph')._cyreg.cy.nodes().some(n => n.data('name') === name)",
        arg=far,
    )
    start = bench.cytoscape("before", "cy.pan()")
    box = bench.page.locator("#after-graph").bounding_box()
    bench.page.mouse.move(box["x"] + 20, box["y"] + 200)
    bench.page.mouse.down()
    bench.page.mouse.move(box["x"] + 60, box["y"] + 300, steps=4)
    bench.page.mouse.up()
    assert bench.cytoscape("before", "cy.pan()") == bench.cytoscape("after", "cy.pan()") != start

    bench.press("/").page.keyboard.type("relu450")
    bench.press("Enter").expect("#changes-tab").to_contain_text("relu450")
    assert "chosen" in bench.boxes("before")["relu450"]["classes"]


def test_a_subgraph_of_a_real_dump_can_be_entered_and_left(visit):
    bench = visit(bench=Bench([sample("ge/ge_proto_00000001_Build.txt")]))
    call = next(name for name in bench.boxes("before") if "sub_2" in name)
    bench.click_node("before", call, click_count=2).expect("#before-legend .breadcrumb").to_contain_text(
        "unknow"
    )
    assert "GatherV2" in bench.boxes("before")
    assert call in bench.click("#before-legend .breadcrumb button >> nth=0").boxes("before")


def test_the_theme_follows_the_system_until_chosen(visit):
    bench = visit()
    light = bench.cytoscape("before", "cy.nodes('.box')[0].style('color')")
    bench.page.emulate_media(color_scheme="dark")
    bench.expect("html").to_have_attribute("data-theme", "dark")
    assert bench.cytoscape("before", "cy.nodes('.box')[0].style('color')") != light
    bench.click("#switch-theme").page.reload()
    bench.settled().expect("html").to_have_attribute("data-theme", "light")
