"""Small things that a hand on the mouse or the keys expects."""

from tests.support.samples import sample
from workbench.resolver import Bench


def test_search_scroll_back_and_dragging_follow_the_view(visit):
    bench = visit("?example=small-cnn&at=input")
    bench.press("/").page.keyboard.type("op:TransData")
    bench.expect("#search-results h2").to_have_text("0 nodes")
    bench.click("#run-all").press("/").expect("#search-results .menu-item").not_to_have_count(0)
    bench.press("Escape")

    bench.page.locator("#changes-tab").evaluate("tab => tab.scrollTop = 200")
    bench.expect("#changes-tab").to_have_js_property("scrollTop", 200)
    bench.press("n").expect("#changes-tab").to_have_js_property("scrollTop", 0)

    spot = bench.press("f").boxes("after")["conv1"]["onScreen"]
    pane, start = bench.page.locator("#after-graph").bounding_box(), bench.cytoscape("after", "cy.pan()")
    x, y = pane["x"] + spot["x"], pane["y"] + spot["y"]
    bench.page.mouse.move(x, y)
    bench.page.mouse.down()
    bench.page.mouse.move(x + 40, y + 40, steps=4)
    bench.page.mouse.up()
    assert bench.cytoscape("after", "cy.pan()")["x"] > start["x"]

    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight"):
        bench.press(key)
    # The second Back comes while the first is still being answered.
    bench.page.evaluate("addEventListener('popstate', () => history.back(), {once: true}); history.back()")
    bench.expect(".step-head small").to_contain_text("step 1 of")
    bench.page.go_forward()
    bench.expect(".step-head small").to_contain_text("step 2 of")


def test_a_form_takes_the_focus_keeps_what_is_typed_and_closes_at_escape(visit):
    bench = visit("?example=sum-of-squares").click("button:text-is('as text')")
    bench.expect(".form textarea").to_be_focused()
    bench.page.fill(".form textarea", "half a thou")
    bench.click("#next-step").expect(".form textarea").to_have_value("half a thou")
    bench.click(".form textarea").press("Escape").expect(".form.boxed").to_have_count(0)
    assert (bench.query("edit"), bench.query("scope")) == (None, None)


def test_a_form_forgets_its_error_once_it_is_mended(visit):
    bench = visit("?example=reduce-prod&tab=symbols&at=result")
    bench.page.fill("[name='hint:s0']", "abc")
    bench.press("Enter").expect("#symbols-tab .form-error").to_contain_text("whole number")
    bench.page.fill("[name='hint:s0']", "7")
    bench.press("Enter").expect("#symbols-tab .form-error").to_be_empty()


def test_fit_shows_all_of_a_real_resnet(visit):
    bench = visit(bench=Bench([sample("ge/ge_proto_00046_afterUBMatch.txt.gz")])).press("f")
    heights = [box["onScreen"]["y"] for box in bench.boxes("after").values()]
    assert len(heights) == 234
    assert 0 < min(heights) < max(heights) < bench.cytoscape("after", "cy.height()")
