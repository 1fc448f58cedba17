import pytest

from workbench.lessons import library
from workbench.lessons.stops import answer_at
from workbench.resolver import Resolver
from workbench.state.address import Address


@pytest.mark.parametrize("name", library.shipped())
def test_a_lesson_plays_to_its_end(visit, name):
    resolver, lesson = Resolver(), library.find(name)
    workbench = visit(f"?lesson={name}", resolver)
    for number, stop in enumerate(lesson.stops, 1):
        workbench.expect("#stop-title").to_have_text(stop.title)
        assert workbench.query("stop") == str(number)
        if stop.asks:
            workbench.expect("#after-graph").to_be_hidden()
            answer = answer_at(resolver.resolve, lesson, Address({"lesson": name, "stop": str(number)}))
            workbench.page.fill("#lesson input", str(answer))
            workbench.press("Enter").expect("#verdict").to_contain_text("Right.")
            workbench.expect("#after-graph").to_be_visible()
        workbench.press("]")
    workbench.expect("#next-stop").to_have_count(0)


def test_a_lesson_opens_from_the_menu_and_can_be_presented(visit):
    workbench = visit().click("#lessons-menu summary").click("#lessons-menu >> text=Find the fault")
    workbench.press("PageDown").expect("#checks-tab").to_contain_text("1 bad")
    height = workbench.page.locator("#stop-title").bounding_box()["height"]
    workbench.press("Shift+P").expect(".toolbar").to_be_hidden()
    assert workbench.page.locator("#stop-title").bounding_box()["height"] > 1.25 * height
    workbench.click("#stop-presenting").expect(".toolbar").to_be_visible()


def _bottom(workbench, selector):
    box = workbench.page.locator(selector).first.bounding_box()
    return box["y"] + box["height"]


def test_a_presented_answer_and_its_figures_fit_a_small_screen(visit):
    workbench = visit("?lesson=blocked-formats&stop=5")
    workbench.page.set_viewport_size({"width": 1280, "height": 720})
    workbench.press("PageDown").expect("#verdict").to_be_visible()
    workbench.press("Shift+P")
    assert _bottom(workbench, "#changes-tab .sides") <= 720
    assert _bottom(workbench, "#stop-presenting") < _bottom(workbench, ".stepper")
    workbench.go("?lesson=tiling&stop=6")
    label = workbench.page.locator(".map .textpoint text").first
    usual = label.bounding_box()["height"]
    height = "document.querySelector('.map .textpoint text')?.getBoundingClientRect().height"
    workbench.press("Shift+P").page.wait_for_function(f"() => {height} > 1.15 * {usual}")
