"""Who is let in. Flask's test client stands in for the network, so nothing is bound or contacted."""

import base64
import hashlib
import re

import pytest

from workbench.resolver import Resolver
from workbench.server import guards, page_url
from workbench.server.page import create_app

TOKEN = "open-sesame"
MOVE = {"job": "j", "address": "", "actions": [], "held": ""}
CLASSROOM = "http://classroom.example:8050"


@pytest.fixture(scope="module")
def local():
    return create_app(Resolver()).server.test_client()


@pytest.fixture
def shared():
    return create_app(Resolver(), TOKEN).server.test_client()


@pytest.mark.parametrize("host", ["localhost", "LocalHost:8050", "127.0.0.1:9000", "[::1]:8050"])
def test_this_machines_names_are_served(local, host):
    assert local.get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host",
    ["other.example", "localhost.other.example", "127.0.0.1.example:8050", "a@localhost", "0.0.0.0", "[", ""],
)
@pytest.mark.parametrize("path", ["/", "/_dash-layout", "/assets/start.js", "/jobs/j"])
def test_a_foreign_host_is_refused(local, host, path):
    response = local.get(path, headers={"Host": host, "X-Forwarded-Host": "localhost"})
    assert response.status_code == 403
    assert "--host" in response.json["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:8888"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_the_page_itself_uploads_acts_or_cancels(local, headers, status):
    responses = [
        local.post("/upload", data=b"x", headers=headers),
        local.post("/move", json=MOVE, headers=headers),
        local.delete("/jobs/j", headers=headers),
    ]
    assert [each.status_code for each in responses] == [status] * 3


def test_the_policy_names_no_other_machine_and_covers_the_inline_script(local):
    response = local.get("/")
    policy = dict(each.split(" ", 1) for each in response.headers["Content-Security-Policy"].split("; "))
    assert "http://localhost:*" in policy.pop("frame-ancestors")
    assert policy["default-src"] == "'self'"
    assert all(re.fullmatch(r"'.+'|data:|blob:", each) for each in " ".join(policy.values()).split())
    assert "unsafe" not in policy["script-src"]
    inline = re.search(r'<script id="_dash-renderer"[^>]*>(.*?)</script>', response.text)[1]
    assert base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode() in policy["script-src"]
    assert response.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_no_token(host):
    assert guards.token_for(host) is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "classroom.example"])
def test_any_other_host_gets_a_new_token(host):
    assert len(guards.token_for(host)) >= 24
    assert guards.token_for(host) != guards.token_for(host)


def test_a_token_can_be_kept_over_restarts(monkeypatch):
    monkeypatch.setenv("PASS_WORKBENCH_TOKEN", TOKEN)
    assert guards.token_for("0.0.0.0") == TOKEN


def test_the_printed_address_holds_the_token(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "teacher")
    assert page_url("0.0.0.0", 8050, "a&b") == "http://teacher:8050/?token=a%26b"
    assert page_url("::1", 8050, None) == "http://[::1]:8050/"


@pytest.mark.parametrize("path", ["/", "/?token=wrong", "/?token=", "/?token=é", "/_dash-layout", "/jobs/j"])
@pytest.mark.parametrize("base_url", [CLASSROOM, "http://localhost"])
def test_without_the_token_nothing_is_served(shared, base_url, path):
    response = shared.get(path, base_url=base_url)
    assert (response.status_code, TOKEN in response.text) == (403, False)
    assert shared.post("/upload", data=b"x", base_url=base_url).status_code == 403


def test_the_token_moves_from_the_address_into_a_cookie(shared):
    response = shared.get(f"/?example=flatten&token={TOKEN}&at=1", base_url=CLASSROOM)
    assert (response.status_code, response.location) == (303, "./?example=flatten&at=1")
    assert {"HttpOnly", "SameSite=Lax"} <= set(response.headers["Set-Cookie"].split("; "))
    page = shared.get("/", base_url=CLASSROOM)
    assert (page.status_code, TOKEN in page.text) == (200, False)
    for origin, status in ((CLASSROOM, 200), ("http://other.example", 403)):
        assert (
            shared.post("/move", json=MOVE, base_url=CLASSROOM, headers={"Origin": origin}).status_code
            == status
        )
