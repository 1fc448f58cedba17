"""The Values tab in the browser."""

import numpy as np


def test_from_the_chart_to_a_node_and_to_inputs_of_ones_own(visit, tmp_path):
    workbench = visit("?example=narrowing-cast&at=1.1&tab=values")
    page = workbench.page
    workbench.expect("#values-tab .side.after h3").to_contain_text("Differs")

    point = page.locator(".error-chart .scatterlayer .trace").nth(2).locator(".point").last
    point.hover(force=True)
    workbench.expect(".error-chart .hovertext").to_contain_text("relu")
    point.click(force=True)
    workbench.expect("#values-tab .side.after h3").to_contain_text("relu")

    with page.expect_download() as download:
        page.click("#save-inputs")
    np.savez(tmp_path / "whole.npz", x=np.load(download.value.path())["x"].round())
    page.set_input_files("#inputs-picker", tmp_path / "whole.npz")
    workbench.expect("#values-tab .side.before h3").to_contain_text("The results agree")
    workbench.expect(".step-line .verdict").to_contain_text("Same values on 1 input")
