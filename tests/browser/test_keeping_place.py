"""What only a browser shows of keeping the user's place: clicks, typed text, the focus and frames."""

import threading

import flask
import pytest
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

import passes
from workbench.resolver import Resolver
from workbench.server.page import create_app
from workbench.state.address import Address

TEXT = "#pipeline textarea"


def test_a_double_click_acts_once_but_steps_twice(visit):
    workbench = visit("?example=split-shape-n&p=&checks=off")
    workbench.page.dblclick(".suggestions .menu-item >> nth=0")
    assert workbench.settled().query("p") == "infer-shape"
    workbench.go("?example=split-shape-n&p=prune,identity,prune&at=1&checks=off")
    workbench.page.dblclick(".tools [title=Remove]", delay=100)
    assert workbench.settled().query("p") == "identity,prune"
    workbench.go("?example=pow-substitution&p=pow-equiv-substitution&at=input&checks=off")
    workbench.page.dblclick("#next-step")
    assert workbench.settled().query("at") == "1.2"


def test_typed_text_stays_until_it_is_applied_or_given_up(visit):
    workbench = visit("?example=split-shape-n&p=prune&at=1&edit=text&checks=off")
    workbench.page.fill(TEXT, "prune,ident")
    workbench.click(".tools [title='Switch off']").expect(TEXT).to_have_value("prune,ident")
    workbench.click(".tools >> text=options").click("text=as text").expect(TEXT).to_have_value("prune,ident")
    workbench.click(".form .cancel").click("text=as text").expect(TEXT).to_have_value("prune{enabled=false}")


def test_an_edit_can_be_reverted_and_is_in_the_menu_afterwards(visit):
    workbench = visit("?example=flatten&checks=off").click("#edit-graph")
    workbench.expect("#graph-text").not_to_have_value("")
    text = workbench.page.input_value("#graph-text")
    workbench.page.fill("#graph-text", "{")
    workbench.click("#revert-graph").expect("#graph-text").to_have_value(text)
    workbench.click("#apply-graph").expect("#source-menu > summary").to_contain_text("-edited.json")
    edited = workbench.settled().query("upload")
    workbench.go("?example=flatten&checks=off").click("#source-menu > summary")
    assert workbench.click("#source-menu .recent-uploads .menu-item").query("upload") == edited


def test_a_lesson_can_be_taken_by_keyboard(visit):
    workbench = visit("?lesson=relink-and-prune&stop=1")
    workbench.page.dblclick("#next-stop")
    workbench.settled().expect("#next-stop").to_be_focused()
    assert workbench.query("stop") == "2"
    workbench.press("Enter").expect("#lesson input").to_be_focused()
    workbench.page.keyboard.type("pow_a_Div and pow_b")
    workbench.press("Enter").expect("#verdict").to_contain_text("Right.")
    workbench.expect("#next-stop").to_be_focused()
    workbench.press("Enter").expect("#lesson input").to_be_focused()
    workbench.press("PageDown").expect("#verdict").to_contain_text("Answer:")


def test_the_explorer_has_the_keys_while_it_is_open(visit):
    workbench = visit("?example=flatten&explore=1&checks=off")
    workbench.press("?", "Escape").expect("#help").to_be_hidden()
    assert workbench.query("explore") == "1"
    workbench.expect("#next-step").to_be_hidden()
    workbench.press("Shift+P").expect(".toolbar").to_be_hidden()
    workbench.expect(".explorer").to_be_visible()
    workbench.press("Escape").expect("#next-step").to_be_visible()


def test_in_a_narrow_frame_the_toolbar_fits_and_a_click_on_the_graph_takes_the_keys(visit):
    workbench = visit("?example=flatten&checks=off")
    address = f"{workbench.url}?example=pow-substitution&at=input&checks=off"
    page = workbench.page
    page.goto(f"{workbench.url}plugins")
    page.set_content(f'<input id="cell"><iframe src="{address}" width="950" height="700"></iframe>')
    frame = page.frame_locator("iframe")
    frame.locator("#step-title").wait_for()
    assert frame.locator("#show-help").evaluate("button => button.getBoundingClientRect().right") <= 950
    page.click("#cell")
    frame.locator("#after-graph").click(position={"x": 8, "y": 200})
    page.keyboard.press("End")
    frame.locator("#step-title:text-is('Result')").wait_for()


@pytest.fixture
def prefixed_url():
    """As a proxy does, it answers only under its prefix, and takes that off."""
    mounted = DispatcherMiddleware(flask.Flask("proxy"), {"/proxy/8050": create_app(Resolver()).server})
    server = make_server("127.0.0.1", 0, mounted, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/proxy/8050/"
    server.shutdown()


def test_the_page_works_behind_a_path_prefix(prefixed_url, visit):
    workbench = visit("?example=one-convolution&tab=memory&checks=off", url=prefixed_url)
    workbench.press("ArrowRight").expect(".map .main-svg >> nth=0").to_be_visible()


def test_why_not_scrolls_to_the_selected_node(visit):
    build = passes.OperatorBuilder("casts")
    value = build.data("x", [2])
    for number in range(30):
        value = build.op("Cast", value, name=f"cast{number}", shape=[2], dtype=f"int{8 << number % 2}")
    resolver, graph = Resolver(), build.outputs(value)
    key = resolver.uploads.store(passes.to_bytes(graph, "casts.json"), "casts.json")
    address = f"?upload={key}&p=cast-remove&at=1&tab=why-not&checks=off"
    last = resolver.resolve(Address.parse(address)).pair.stage.refusals[-1].node
    visit(f"{address}&node={last.id}", resolver).expect("#why-not-tab td.selected").to_be_in_viewport()
