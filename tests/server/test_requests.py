"""Malformed requests, and faults of the program."""

import mimetypes

import pytest

from workbench.actions import dispatch
from workbench.panels import pipeline
from workbench.resolver import Resolver
from workbench.server.page import create_app

CALLBACK = "/_dash-update-component"
MOVE = {"job": "j", "address": "?example=flatten", "actions": [], "held": ""}


@pytest.fixture(scope="module")
def client():
    return create_app(Resolver()).server.test_client()


def redraw(client, request):
    """The body that Dash's renderer posts to have the quick regions drawn."""
    (callback,) = (each for each in client.get("/_dash-dependencies").json if "step-story" in each["output"])
    outputs = [each.split(".") for each in callback["output"].strip(".").split("...")]
    return {
        "output": callback["output"],
        "outputs": [{"id": name, "property": prop} for name, prop in outputs],
        "inputs": [{**callback["inputs"][0], "value": request}],
        "state": callback["state"],
    }


def assert_refused(response, caplog):
    assert (response.status_code, caplog.text) == (400, "")
    assert "no request that the page makes" in response.json["error"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CALLBACK, []),
        (CALLBACK, {}),
        (CALLBACK, {"inputs": 5}),
        (CALLBACK, {"inputs": [], "output": "nothing.data"}),
        ("/move", []),
        ("/move", {**MOVE, "job": []}),
        ("/move", {**MOVE, "address": 5}),
        ("/move", {**MOVE, "held": {}}),
        ("/move", {**MOVE, "actions": ["go"]}),
        ("/window", {"address": "", "held": "", "x": "left", "y": 0}),
        ("/live", {"parts": [{"name": 1}]}),
        ("/live", {"parts": [{"name": "unheard of", "which": "", "address": ""}]}),
    ],
    ids=lambda each: str(each)[-50:],
)
def test_a_malformed_message(client, path, body, caplog):
    assert_refused(client.post(path, json=body), caplog)


@pytest.mark.parametrize("damage", [{"inputs": []}, {"outputs": 7}])
def test_a_malformed_callback(client, damage, caplog):
    assert_refused(client.post(CALLBACK, json=redraw(client, MOVE) | damage), caplog)
    assert_refused(client.post(CALLBACK, json=redraw(client, {**MOVE, "address": 5})), caplog)


def test_a_fault_in_one_panel_is_told_there_and_the_others_are_drawn(monkeypatch, caplog):
    monkeypatch.setattr(pipeline, "render", lambda state: 1 / 0)
    client = create_app(Resolver()).server.test_client()
    drawn = client.post(CALLBACK, json=redraw(client, MOVE)).json["response"]
    assert "ZeroDivisionError" in drawn["pipeline"]["content"]
    assert "step-title" in drawn["step-story"]["content"]
    assert "Traceback" in caplog.text


@pytest.mark.parametrize(
    ("method", "path", "details", "status"),
    [
        ("POST", CALLBACK, {"data": b"{", "content_type": "application/json"}, 400),
        ("POST", CALLBACK, {"data": b"[" * 10**5, "content_type": "application/json"}, 400),
        ("POST", "/move", {"data": b"[" * 10**5, "content_type": "application/json"}, 400),
        ("POST", "/move", {"data": b"a=1"}, 415),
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
    monkeypatch.setitem(dispatch.ACTIONS, "break", lambda request: 1 / 0)
    reply = client.post("/move", json={**MOVE, "actions": [{"do": "break"}]}).json
    assert "ZeroDivisionError" in reply["error"]
    assert reply["frame"]["address"].startswith("?example=flatten")
    assert "Traceback" in caplog.text


def test_modules_are_javascript_whatever_the_system_says():
    for suffix in (".js", ".mjs"):
        mimetypes.add_type("text/plain", suffix)
    client = create_app(Resolver()).server.test_client()
    for path in ("/assets/start.js", "/assets/scripts/main.mjs"):
        with client.get(path) as response:
            assert response.mimetype == "text/javascript"
