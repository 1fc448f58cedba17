"""Parts of a panel that are drawn at once with what is known, and filled in as background work gets done.

A part with unanswered errands carries a mark. The page asks for the marked parts again until none is left,
and that asking is what keeps their errands going.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flask
from dash import Dash, html
from plotly.io.json import to_json_plotly

from workbench.panels.parts import Children
from workbench.state.address import Address
from workbench.state.background import Inquiry
from workbench.state.bench import Bench
from workbench.state.view import View

Draw = Callable[[View, Inquiry, str], Children]
"""The text tells the parts of one kind apart, such as the marks of different steps."""


@dataclass(frozen=True)
class Live:
    name: str
    draw: Draw

    def __call__(self, view: View, which: object = "") -> html.Div:
        asked = json.dumps({"name": self.name, "which": str(which), "address": str(view.address)})
        # The id follows the address, so a late answer cannot land in the next view.
        key = hashlib.sha256(asked.encode()).hexdigest()[:16]
        properties: dict[str, Any] = {"data-live": asked}
        inquiry = Inquiry(view.timeline.cache, view.timeline.job.does_errands)
        content = self.content(view, inquiry, str(which))
        return html.Div(content, id=f"live-{key}", className="live", **properties)

    def content(self, view: View, inquiry: Inquiry, which: str) -> list[Children]:
        drawn = self.draw(view, inquiry, which)
        mark = [html.Span(className="unanswered", hidden=True)] if inquiry.unanswered else []
        return [*(drawn if isinstance(drawn, list) else [drawn]), *mark]


PARTS: dict[str, Live] = {}


def live(draw: Draw) -> Live:
    """Makes a part of a function. Called with a view, the part gives its component."""
    name = f"{draw.__module__}.{draw.__name__}"
    PARTS[name] = Live(name, draw)
    return PARTS[name]


def refresh(bench: Bench, asked: list[dict[str, str]]) -> list[Children]:
    """The present content of these parts. What they still lack is set going."""
    views = {text: bench.view(Address.parse(text)) for text in {each["address"] for each in asked}}
    contents = []
    for each in asked:
        inquiry = Inquiry(bench.cache)
        contents.append(PARTS[each["name"]].content(views[each["address"]], inquiry, each["which"]))
        for errand in inquiry.unanswered:
            bench.background.want(errand)
    return contents


def register(app: Dash, bench: Bench) -> None:
    server: flask.Flask = app.server

    @server.post("/live")
    def refresh_parts() -> flask.Response:
        contents = refresh(bench, flask.request.get_json())
        return flask.Response(to_json_plotly(contents), mimetype="application/json")

    @server.before_request
    def hold_errands() -> None:
        # The polls are left out: they are this one, and otherwise only read.
        if flask.request.method == "POST" and flask.request.endpoint != refresh_parts.__name__:
            flask.g.holds_errands = True
            bench.background.request_began()

    @server.teardown_request
    def release_errands(_: BaseException | None) -> None:
        if flask.g.pop("holds_errands", False):
            bench.background.request_ended()
