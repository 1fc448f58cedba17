"""Malformed requests, and faults of the program."""

import mimetypes

import pytest

from tests.support.client import CALLBACK, callback
from workbench.page import create_app
from workbench.state import actions
from workbench.state.bench import Bench

MOVE = {"job": "j", "address": "?example=flatten", "actions": []}


@pytest.fixture(scope="module")
def client():
    return create_app(Bench()).server.test_client()


@pytest.mark.parametrize(
    "body",
    [
        [],
        {},
        {"inputs": 5},
        {"inputs": [], "output": "nothing.data"},
        {**callback("request", MOVE), "inputs": []},
        {**callback("request", MOVE), "outputs": 7},
        callback("request", None),
        callback("request", {**MOVE, "job": []}),
        callback("request", {**MOVE, "address": 5}),
        callback("request", {**MOVE, "actions": ["go"]}),
        callback("window-request", {"address": "", "x": "left", "y": 0}, "window-reply"),
        callback("address", {"a": 1}, "stepper", "children"),
    ],
    ids=lambda body: str(body)[-50:],
)
def test_a_malformed_callback(client, body, caplog):
    response = client.post(CALLBACK, json=body)
    assert (response.status_code, caplog.text) == (400, "")
    assert "no request that the page makes" in response.json["error"]


@pytest.mark.parametrize(
    ("method", "path", "details", "status"),
    [
        ("POST", CALLBACK, {"data": b"{", "content_type": "application/json"}, 400),
        ("POST", CALLBACK, {"data": b"[" * 10**5, "content_type": "application/json"}, 400),
        ("POST", CALLBACK, {"data": b"a=1"}, 415),
        ("POST", CALLBACK, {"json": {}, "headers": {"Content-Encoding": "gzip"}}, 415),
        ("POST", CALLBACK, {"json": {}, "environ_overrides": {"CONTENT_LENGTH": str(2**30)}}, 413),
        ("POST", "/graph-text", {"environ_overrides": {"CONTENT_LENGTH": str(2**30)}}, 413),
        ("POST", "/live", {"json": [], "environ_overrides": {"CONTENT_LENGTH": str(2**30)}}, 413),
        ("PUT", "/upload", {}, 405),
        ("GET", "/_dash-component-suites/os/path.py", {}, 404),
        ("GET", "/_dash-component-suites/dash/../../os.py", {}, 404),
        ("GET", "/assets/../pyproject.toml", {}, 404),
        ("GET", "/assets/a%00b", {}, 404),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_malformed_request(client, method, path, details, status, caplog):
    response = client.open(path, method=method, **details)
    assert (response.status_code, caplog.text) == (status, "")
    assert response.json["error"]


def test_a_fault_in_an_action_is_told_and_what_was_open_stays(client, monkeypatch, caplog):
    monkeypatch.setitem(actions.ACTIONS, "break", lambda request: 1 / 0)
    response = client.post(CALLBACK, json=callback("request", {**MOVE, "actions": [{"do": "break"}]}))
    reply = response.json["response"]["reply"]["data"]
    assert "ZeroDivisionError" in reply["error"]
    assert reply["frame"]["address"].startswith("?example=flatten")
    assert "Traceback" in caplog.text


def test_modules_are_javascript_whatever_the_system_says():
    for suffix in (".js", ".mjs"):
        mimetypes.add_type("text/plain", suffix)
    client = create_app(Bench()).server.test_client()
    for path in ("/assets/start.js", "/assets/scripts/main.mjs"):
        with client.get(path) as response:
            assert response.mimetype == "text/javascript"
