import pytest
from playwright.sync_api import expect

import passes
import workbench as package
from passes import examples
from tests.export.test_offline_page import BRANCHES
from tests.support.dump_folders import write_story
from tests.support.hostile import NAMES, hostile_graph
from tests.support.onnx_text import loaded
from tests.support.side_files import write_model
from workbench import notebook
from workbench.export.kinds import ExportRequest, export
from workbench.resolver import Resolver
from workbench.state.address import Address


@pytest.fixture
def offline(browser, tmp_path):
    """Opens an exported page with the network blocked. The test fails on any request, error or dialog."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 720})
    page, problems = context.new_page(), []
    page.on("request", lambda each: each.url.startswith(("file:", "data:")) or problems.append(each.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))

    def open_export(resolver, **query):
        path = tmp_path / "export.html"
        path.write_bytes(export(path.name, ExportRequest(resolver, resolver.resolve(Address(query)))))
        page.goto(path.as_uri())
        page.wait_for_selector("#step-title")
        return page

    yield open_export
    context.close()
    assert problems == []


def download(workbench, ending):
    workbench.click("#export-menu summary")
    with workbench.page.expect_download() as downloading:
        workbench.page.click(f"[data-export={ending}]")
    return downloading.value


def test_an_exported_run_steps_pans_and_changes_theme(offline):
    page = offline(Resolver(), example="sum-of-squares", at="input")
    for key, title in [
        ("ArrowRight", "Replace pow by x·x"),
        ("ArrowDown", "Add pow_Mul"),
        ("End", "Result"),
        ("ArrowLeft", "Split z1 into tiles"),
        ("ArrowLeft", "Add a leading axis for sum"),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#step-title")).to_have_text(title)
    expect(page.locator("#after-graph .box")).to_have_count(6)
    page.keyboard.press("p")
    expect(page.locator("#after-graph .chosen .name")).to_have_text("store")
    page.keyboard.press("f")
    page.locator("#after-graph .box", has_text="load").click()
    expect(page.locator("#tab-body .after td.added").last).to_have_text("s0*s1")
    before, after = (page.locator(f"#{side}-graph > g") for side in ("before", "after"))
    resting = before.get_attribute("transform")
    page.mouse.wheel(0, -200)
    expect(before).not_to_have_attribute("transform", resting)
    assert after.get_attribute("transform") == before.get_attribute("transform")
    page.click("#switch-theme")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_an_exported_lesson_hides_the_after_side_until_asked(offline):
    page = offline(Resolver(), lesson="find-the-fault")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tab-body")).to_contain_text("1 bad")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#after-graph")).to_be_hidden()
    page.click("#next-stop")
    expect(page.locator("#verdict")).to_contain_text("load_b")
    expect(page.locator("#after-graph")).to_be_visible()


def test_names_stay_text_in_the_page_and_in_its_exports(offline, visit, tmp_path):
    passes.save(hostile_graph(), tmp_path / "hostile.json")
    resolver = Resolver([tmp_path / "hostile.json"], "infer-symbolic")
    page = offline(resolver, at="result")
    assert set(NAMES[:3]) <= set(page.locator("#after-graph .box > title").all_text_contents())
    expect(page.locator("#tab-body")).to_contain_text(NAMES[0])
    expect(page.locator(".page script")).to_have_count(0)
    workbench = visit("?at=result", resolver)
    workbench.expect("#inspector").to_contain_text(NAMES[0])
    workbench.expect(".page script").to_have_count(0)
    assert download(workbench, "png").path().read_bytes().startswith(b"\x89PNG")


def test_the_menu_exports_an_onnx_model(visit):
    saved = download(visit("?example=flatten&at=result"), "onnx")
    assert saved.suggested_filename == "Flatten-with-unknown-dims.onnx"
    assert "Reshape" in {node.op for node in passes.load(saved.path()).nodes}


def test_a_downloaded_workspace_reopens_to_the_same_view(visit):
    workbench = visit("?example=flatten&at=1.6&node=9&tab=symbols")
    workbench.expect("#command-line").to_contain_text("--example flatten -p infer-symbolic")
    saved = download(workbench, "workspace")
    assert saved.suggested_filename == "Flatten-with-unknown-dims.workspace"
    workbench.go("?example=attention").page.set_input_files("#file-picker", saved.path())
    workbench.expect("#step-title").to_have_text("Compute the value of width")
    assert (workbench.query("node"), workbench.query("tab")) == ("9", "symbols")


@pytest.mark.parametrize("live", [True, False])
def test_a_notebook_cell_shows_the_page(browser, live):
    shown = package.show(examples.find("flatten").build(), "infer-symbolic", live=live)
    with browser.new_page() as page:
        if live:
            # Only a page from this machine, as Jupyter's is, may frame the workbench.
            page.goto(f"{notebook.running_server().url}assets/start.js")
        page.set_content(shown._repr_html_())
        expect(page.frame_locator("iframe").locator("#step-title")).to_have_text("Name the dims of x")
    if live:
        notebook.running_server().stop()
        notebook.running_server.cache_clear()


def test_an_exported_page_enters_subgraphs_and_walks_on(offline, tmp_path):
    passes.save(loaded(BRANCHES), tmp_path / "if.onnx")
    page = offline(Resolver([tmp_path / "if.onnx"], "cse"), at="input")
    page.locator("#after-graph .box", has_text="If").click()
    page.locator(".ways-in button").first.click()
    expect(page.locator("#after-graph .box", has_text="If")).to_have_count(0)
    page.locator("#after-legend .breadcrumb button").first.click()
    page.locator("#after-graph .box", has_text="If").dblclick()
    expect(page.locator("#after-legend .breadcrumb")).to_be_visible()
    page.keyboard.press("n")
    expect(page.locator(".step-head")).to_contain_text("step 1 of")
    expect(page.locator(".chosen").first).to_be_visible()


def test_a_model_is_picked_with_its_side_file_and_a_folder_is_dropped(visit, tmp_path):
    workbench = visit("?example=flatten")
    workbench.page.set_input_files("#file-picker", list(write_model(tmp_path / "m").parent.iterdir()))
    workbench.expect("#source-menu summary").to_contain_text("model.onnx ▾")
    workbench.page.set_input_files(
        "#compare-picker", list(write_model(tmp_path / "n", scale=2).parent.iterdir())
    )
    workbench.expect("#step-title").to_contain_text("changed")
    write_story(tmp_path / "dumps", 3)
    devtools = workbench.page.context.new_cdp_session(workbench.page)
    data = {"items": [], "files": [str(tmp_path / "dumps")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
    workbench.expect("#pipeline").to_contain_text("Stage2")
