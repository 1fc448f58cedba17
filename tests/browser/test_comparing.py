import io
import zipfile

import numpy as np
import onnx
import pytest

import passes
from passes import examples
from tests.support.dump_folders import dump_path, label, write_story
from tests.support.onnx_text import parsed, results
from tests.support.samples import sample
from workbench.resolver import Resolver
from workbench.sources.uploads import Uploads


@pytest.fixture
def dumps(tmp_path):
    write_story(tmp_path / "dumps", 6)
    return tmp_path / "dumps"


def test_two_picked_files_open_on_their_diff(visit, dumps, tmp_path):
    page = visit(resolver=Resolver(uploads=Uploads(tmp_path / "uploads")))
    page.page.set_input_files("#file-picker", [dump_path(dumps, 4), dump_path(dumps, 0)])
    page.expect("#before-legend").to_contain_text(label(0))
    page.expect("#after-legend").to_contain_text(label(4))
    page.expect("#summary-tab").to_contain_text("Shapes")
    page.press("n")
    page.expect("#changes-tab").to_be_visible()
    assert "chosen" in page.boxes("after")["conv1"]["classes"]

    passes.save(examples.find("one-convolution").build(), tmp_path / "other.json")
    page.click("#compare-menu summary")
    with page.page.expect_file_chooser() as chooser:
        page.page.click("#compare-file")
    chooser.value.set_files(tmp_path / "other.json")
    page.expect("#before-legend").to_contain_text(label(4))
    page.expect("#after-legend").to_contain_text("other.json")


def test_a_story_is_read_on_request(visit, dumps):
    page = visit("?tab=overview", Resolver([dumps]))
    page.click("#pipeline .read-all")
    page.expect("#pipeline .row.idle").to_have_count(3)
    page.expect("#op-counts .bars .point").not_to_have_count(0)


def test_a_real_kernel_is_entered_by_double_click_and_left(visit):
    page = visit("?open=autofuse_graph.txt", Resolver([sample("ge")]))
    page.expect("#after-legend").to_contain_text("3 nodes")
    page.click_node("after", "Abs_5_out0_asc", click_count=2)
    page.expect("#after-legend").to_contain_text("10 nodes")
    page.click("#after-legend .breadcrumb button")
    page.expect("#after-legend").to_contain_text("3 nodes")


def test_a_planted_fault_is_found_from_the_chart_and_cut_out(visit, tmp_path):
    swish = "s{0} = Sigmoid({1}) {0} = Mul({1}, s{0})".format
    quick = "{0} = com.microsoft.QuickGelu<alpha={2}>({1})".format
    bodies = {
        "model.onnx": f"{swish('a', 'x')} b = Sin(a) {swish('c', 'b')} y = Exp(c)",
        "fused.onnx": f"{quick('a', 'x', 1.0)} b = Sin(a) {quick('c', 'b', 2.0)} y = Exp(c)",
    }
    for name, body in bodies.items():
        onnx.save(parsed(f"m (float[2,8] x) => (float[2,8] y) {{ {body} }}"), tmp_path / name)
    workbench = visit("?tab=values", Resolver([tmp_path / name for name in bodies]))
    page = workbench.page
    workbench.expect("#values-tab .side.before h3").to_contain_text("The results differ")

    differing = page.locator(".error-chart .scatterlayer .trace").nth(2).locator(".point")
    differing.last.click(force=True)
    workbench.expect("#values-tab .side.after h3").to_contain_text("carried in")
    workbench.expect("#cut-out").to_have_count(0)
    differing.first.click(force=True)
    workbench.expect("#values-tab .side.after h3").to_contain_text("made here")
    workbench.expect("#faulty-step").to_contain_text("Step 2: Sigmoid and Mul become one QuickGelu")

    with page.expect_download() as download:
        page.click("#cut-out")
    with zipfile.ZipFile(download.value.path()) as archive:
        inputs = dict(np.load(io.BytesIO(archive.read("inputs.npz"))))
        before, after = (results(archive.read(f"{side}.onnx"), inputs)[0] for side in ("before", "after"))
    assert list(inputs) == ["b"]
    assert not np.allclose(before, after)
    workbench.click("#faulty-step")
    workbench.expect(".step-line .verdict").to_contain_text("Differs")
