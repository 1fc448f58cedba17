"""Debugging a pass in the browser: plugins, checks, the pass's code and the graph editor."""

from pathlib import Path

from tests.support.debugging import CRASHING, PLUGIN, UNLOADABLE, WRONG, plugin_resolver


def test_saving_a_plugin_replays_to_the_same_step_whatever_came_between(visit, tmp_path):
    plugin = tmp_path / "swap.py"
    workbench = visit("?at=1.2", plugin_resolver(tmp_path))
    workbench.expect("#step-title").to_have_text("Swap in second")
    workbench.expect(".step-line .verdict").to_contain_text("Same values")

    plugin.write_text(PLUGIN.replace("edit.connect(first, node, 1)", 'edit.update(node, op="Mul")'))
    workbench.expect(".step-line .verdict").to_contain_text("Differs")

    plugin.write_text(UNLOADABLE)
    workbench.expect("#plugin-errors").to_contain_text("swap.py, line 4: SyntaxError")

    plugin.write_text(CRASHING)
    workbench.expect("#findings .traceback").to_contain_text("ZeroDivisionError")
    workbench.expect("#plugin-errors").to_be_empty()

    plugin.write_text(WRONG)
    workbench.expect("#step-title").to_have_text("Turn second")


def test_from_the_first_bad_step_to_its_line_of_code_and_a_small_case(visit):
    workbench = visit("?example=transposed-load&at=input").press("b")
    workbench.expect(".counterexample").to_be_visible()
    workbench.expect(".check-mark.bad").to_have_count(2)
    workbench.expect(".unanswered").to_have_count(0)

    workbench.open_tab("source")
    workbench.expect(".code-text").to_contain_text("class ExpandDimsForAllReduce")
    workbench.expect(".code-marker").to_be_in_viewport()

    workbench.open_tab("checks").click("#shrink")
    with workbench.page.expect_download() as download:
        workbench.page.click("text=Download its pytest case")
    assert "expand-dims-for-all-reduce" in Path(download.value.path()).read_text()


def test_a_slip_in_the_json_is_shown_in_place_and_the_text_stays(visit):
    workbench = visit("?example=sum-of-squares").click("#edit-graph")
    box = workbench.page.locator("#graph-text")
    workbench.expect("#graph-text").to_be_visible()
    text = box.input_value()

    def selection():
        return box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)")

    for slip, error in (('"op" "Sum"', "not valid JSON"), ('"op": 7', "sum")):
        box.fill(text.replace('"op": "Sum"', slip))
        workbench.click("#apply-graph").expect("#graph-error").to_contain_text(error)
        assert box.input_value() == text.replace('"op": "Sum"', slip)
        assert '"name": "sum"' in selection()

    box.fill(text.replace('"sum"', '"total"').replace('"sum:', '"total:'))
    box.press("Control+Enter")
    workbench.expect("#step-title").to_have_text("Add a leading axis for total")


def test_a_long_reason_leaves_the_verdict_in_sight(visit):
    page = visit("?example=sum-of-squares").press("Home", "ArrowRight")
    page.expect(".step-line .verdict").to_contain_text("Same values")
    page.page.locator("#step-reason").evaluate("reason => reason.append(' And so on.'.repeat(200))")
    page.expect(".step-line .verdict").to_be_in_viewport(ratio=1)
    assert page.page.locator(".step-line").bounding_box()["height"] < 70
