"""From an operator of an ONNX model to the memory that its kernel reads."""

import onnx

from workbench.resolver import Resolver

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
block (float[batch, 16] x, float[16] bias) => (float[batch, 16] y) <float two = {2}> {
    [shift] shifted = Add(x, bias)
    [square] y = Pow(shifted, two)
}
"""


def marked(workbench, side):
    return {
        name.rpartition("/")[2] for name, box in workbench.boxes(side).items() if "chosen" in box["classes"]
    }


def test_from_an_onnx_node_to_the_memory_map_of_its_kernel(visit, tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "block.onnx")
    workbench = visit("?open=block.onnx&p=autofuse&at=input&tab=history", Resolver([tmp_path]))
    workbench.press("f").click_node("after", "shift")
    workbench.click("#history-tab button:has-text('lower-to-kernels')")
    workbench.expect("#step-title").to_have_text("Lower Add and Pow to a kernel")
    assert (marked(workbench, "before"), marked(workbench, "after")) == ({"shift"}, {"Add_0"})

    workbench.press("f").click_node("after", "square_out0_graph/Broadcast_0")
    assert marked(workbench, "before") == {"bias"}
    workbench.press("f").click_node("before", "bias").open_tab("changes")
    workbench.expect("#changes-tab").to_contain_text("bias does not vary along z0, so its stride is 0")
    workbench.open_tab("memory")
    workbench.expect("#memory-tab").to_contain_text("stride 0 on z0")
    workbench.expect(".side.after .trace.bars .point").to_have_count(16)

    workbench.press("ArrowRight", "ArrowRight")
    workbench.expect("#step-title").to_contain_text("by x·x")
    assert "square_out0_graph/Pow_0_Mul" in workbench.boxes("after")
    workbench.click("#after-legend .breadcrumb button")
    assert "autofuse_pointwise_0_Add_Pow" in workbench.boxes("after")
    workbench.click("#after-legend .enter-kernel")
    assert "square_out0_graph/Pow_0_Mul" in workbench.boxes("after")
