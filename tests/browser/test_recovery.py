"""The page when something goes wrong on the other side, and inside a notebook's frame."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from playwright.sync_api import expect

from workbench import server
from workbench.resolver import Resolver
from workbench.server import routes
from workbench.sources.uploads import Uploads


def test_the_page_carries_on_when_the_server_is_back(visit):
    with server.start(Resolver()) as first:
        workbench = visit("?example=flatten&at=input", url=first.url)
    workbench.page.keyboard.press("ArrowRight")
    workbench.expect("#error.shown").to_contain_text("The server does not answer")
    with server.start(Resolver(), ports=[first.port]):
        workbench.expect("#error.shown").to_have_count(0)
        assert workbench.settled().query("at").startswith("1")
        workbench.page.close()
    workbench.problems.clear()  # the browser logs each request that it could not make


def test_panels_whose_request_is_lost_are_asked_for_again(visit):
    workbench = visit("?example=flatten&at=input")
    workbench.page.route("**/_dash-update-component*", lambda route: route.abort(), times=2)
    workbench.press("End").expect("#step-title").to_have_text("Result")
    workbench.expect("#error.shown").to_have_count(0)
    workbench.problems.clear()


def test_a_fault_is_told_in_words_and_the_page_lives_on(visit, monkeypatch):
    workbench = visit("?example=flatten&at=input")
    boxes = workbench.boxes("after").keys()
    with monkeypatch.context() as patch:
        patch.setattr(routes, "navigate", lambda *arguments: 1 / 0)
        workbench.press("ArrowRight").expect("#error.shown").to_contain_text("ZeroDivisionError")
    assert (workbench.query("at"), workbench.boxes("after").keys()) == ("input", boxes)
    workbench.press("ArrowRight").expect("#error.shown").to_have_count(0)
    assert workbench.query("at") != "input"
    assert "status of 500" in workbench.problems.pop()


def test_a_file_past_the_limit_is_not_sent(visit, tmp_path):
    workbench = visit(resolver=Resolver(uploads=Uploads(tmp_path, max_file_bytes=10)))
    workbench.page.set_input_files("#file-picker", {"name": "big.onnx", "mimeType": "", "buffer": bytes(11)})
    workbench.expect("#error.shown").to_contain_text("big.onnx: An upload may have up to 10 bytes")


def test_a_local_notebook_can_frame_the_page(browser, serve):
    url = serve(Resolver())

    class Notebook(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe width="1280" height="720" src="{url}"></iframe>'.encode())

    with HTTPServer((server.LOOPBACK, 0), Notebook) as notebook, browser.new_page() as page:
        threading.Thread(target=notebook.handle_request, daemon=True).start()
        page.goto(f"http://localhost:{notebook.server_port}/")
        expect(page.frame_locator("iframe").locator("#step-title")).not_to_be_empty()
