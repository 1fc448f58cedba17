"""Small things that a hand on the mouse or the keys expects."""

from tests.support.samples import sample
from workbench.resolver import Resolver


def test_search_scroll_back_and_dragging_follow_the_view(visit):
    resolver = visit("?example=small-cnn&at=input")
    resolver.press("/").page.keyboard.type("op:TransData")
    resolver.expect("#search-results h2").to_have_text("0 nodes")
    resolver.click("#run-all").press("/").expect("#search-results .menu-item").not_to_have_count(0)
    resolver.press("Escape")

    resolver.page.locator("#changes-tab").evaluate("tab => tab.scrollTop = 200")
    resolver.expect("#changes-tab").to_have_js_property("scrollTop", 200)
    resolver.press("n").expect("#changes-tab").to_have_js_property("scrollTop", 0)

    spot = resolver.press("f").boxes("after")["conv1"]["onScreen"]
    pane, start = (
        resolver.page.locator("#after-graph").bounding_box(),
        resolver.cytoscape("after", "cy.pan()"),
    )
    x, y = pane["x"] + spot["x"], pane["y"] + spot["y"]
    resolver.page.mouse.move(x, y)
    resolver.page.mouse.down()
    resolver.page.mouse.move(x + 40, y + 40, steps=4)
    resolver.page.mouse.up()
    assert resolver.cytoscape("after", "cy.pan()")["x"] > start["x"]

    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight"):
        resolver.press(key)
    # The second Back comes while the first is still being answered.
    resolver.page.evaluate("addEventListener('popstate', () => history.back(), {once: true}); history.back()")
    resolver.expect(".step-head small").to_contain_text("step 1 of")
    resolver.page.go_forward()
    resolver.expect(".step-head small").to_contain_text("step 2 of")


def test_a_form_takes_the_focus_keeps_what_is_typed_and_closes_at_escape(visit):
    resolver = visit("?example=sum-of-squares").click("button:text-is('as text')")
    resolver.expect(".form textarea").to_be_focused()
    resolver.page.fill(".form textarea", "half a thou")
    resolver.click("#next-step").expect(".form textarea").to_have_value("half a thou")
    resolver.click(".form textarea").press("Escape").expect(".form.boxed").to_have_count(0)
    assert (resolver.query("edit"), resolver.query("scope")) == (None, None)


def test_a_form_forgets_its_error_once_it_is_mended(visit):
    resolver = visit("?example=reduce-prod&tab=symbols&at=result")
    resolver.page.fill("[name='hint:s0']", "abc")
    resolver.press("Enter").expect("#symbols-tab .form-error").to_contain_text("whole number")
    resolver.page.fill("[name='hint:s0']", "7")
    resolver.press("Enter").expect("#symbols-tab .form-error").to_be_empty()


def test_fit_shows_all_of_a_real_resnet(visit):
    resolver = visit(resolver=Resolver([sample("ge/ge_proto_00046_afterUBMatch.txt.gz")])).press("f")
    heights = [box["onScreen"]["y"] for box in resolver.boxes("after").values()]
    assert len(heights) == 234
    assert 0 < min(heights) < max(heights) < resolver.cytoscape("after", "cy.height()")
