"""Small things that a hand on the mouse or the keys expects."""

from tests.support.samples import sample
from workbench.resolver import Resolver


def test_search_scroll_back_and_dragging_follow_the_view(visit):
    workbench = visit("?example=small-cnn&at=input")
    workbench.press("/").page.keyboard.type("op:TransData")
    workbench.expect("#search-results h2").to_have_text("0 nodes")
    workbench.click("#run-all").press("/").expect("#search-results .menu-item").not_to_have_count(0)
    workbench.press("Escape")

    workbench.page.locator("#changes-tab").evaluate("tab => tab.scrollTop = 200")
    workbench.expect("#changes-tab").to_have_js_property("scrollTop", 200)
    workbench.press("n").expect("#changes-tab").to_have_js_property("scrollTop", 0)

    spot = workbench.press("f").boxes("after")["conv1"]["onScreen"]
    pane, start = (
        workbench.page.locator("#after-graph").bounding_box(),
        workbench.cytoscape("after", "cy.pan()"),
    )
    x, y = pane["x"] + spot["x"], pane["y"] + spot["y"]
    workbench.page.mouse.move(x, y)
    workbench.page.mouse.down()
    workbench.page.mouse.move(x + 40, y + 40, steps=4)
    workbench.page.mouse.up()
    assert workbench.cytoscape("after", "cy.pan()")["x"] > start["x"]

    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight"):
        workbench.press(key)
    # The second Back comes while the first is still being answered.
    workbench.page.evaluate(
        "addEventListener('popstate', () => history.back(), {once: true}); history.back()"
    )
    workbench.expect(".step-head small").to_contain_text("step 1 of")
    workbench.page.go_forward()
    workbench.expect(".step-head small").to_contain_text("step 2 of")


def test_a_form_takes_the_focus_keeps_what_is_typed_and_closes_at_escape(visit):
    workbench = visit("?example=sum-of-squares").click("button:text-is('as text')")
    workbench.expect(".form textarea").to_be_focused()
    workbench.page.fill(".form textarea", "half a thou")
    workbench.click("#next-step").expect(".form textarea").to_have_value("half a thou")
    workbench.click(".form textarea").press("Escape").expect(".form.boxed").to_have_count(0)
    assert (workbench.query("edit"), workbench.query("scope")) == (None, None)


def test_a_form_forgets_its_error_once_it_is_mended(visit):
    workbench = visit("?example=reduce-prod&tab=symbols&at=result")
    workbench.page.fill("[name='hint:s0']", "abc")
    workbench.press("Enter").expect("#symbols-tab .after .form-error").to_contain_text("whole number")
    workbench.page.fill("[name='hint:s0']", "7")
    workbench.press("Enter").expect("#symbols-tab .after .form-error").to_be_empty()


def test_fit_shows_all_of_a_real_resnet(visit):
    workbench = visit(resolver=Resolver([sample("ge/ge_proto_00046_afterUBMatch.txt.gz")])).press("f")
    heights = [box["onScreen"]["y"] for box in workbench.boxes("after").values()]
    assert len(heights) == 126  # The other 108 of its nodes are weights, which sit in their readers.
    assert 0 < min(heights) < max(heights) < workbench.cytoscape("after", "cy.height()")
