"""Parts of a panel that are drawn at once with what is known, and filled in as background work gets done.

A part with unanswered errands carries a mark. The page asks for the marked parts again until none is left,
and that asking is what keeps their errands going.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import flask
from dash import Dash, html

from workbench.server import messages
from workbench.ui.components import Children, attributes
from workbench.ui.plain import packed
from workbench.state.address import RESULT, Address
from workbench.runtime.background import Inquiry
from workbench.resolver import Bench
from workbench.state.page_state import View

Draw = Callable[[View, Inquiry, str], Children]
"""The text tells the parts of one kind apart, such as the marks of different steps."""


@dataclass(frozen=True)
class Live:
    name: str
    draw: Draw

    def __call__(self, view: View, which: object = "") -> Children:
        inquiry = Inquiry(view.timeline.cache)
        drawn = self.draw(view, inquiry, str(which))
        if not inquiry.unanswered:
            return html.Div(drawn, className="live") if isinstance(drawn, list) else drawn
        asked = json.dumps({"name": self.name, "which": str(which), "address": str(view.address)})
        # The id follows the address and the run, so an answer cannot land or linger in another view.
        key = f"{hash((asked, view.timeline.key(RESULT))):x}"
        return html.Div(_marked(drawn), id=f"live-{key}", className="live", **attributes(data_live=asked))


def _marked(drawn: Children) -> list[Children]:
    return [*(drawn if isinstance(drawn, list) else [drawn]), html.Span(className="unanswered", hidden=True)]


PARTS: dict[str, Live] = {}


def live(draw: Draw) -> Live:
    """Makes a part of a function. Called with a view, the part gives its component."""
    name = f"{draw.__module__}.{draw.__name__}"
    PARTS[name] = Live(name, draw)
    return PARTS[name]


def refresh(bench: Bench, asked: list[dict[str, str]]) -> list[Children]:
    """The content of each part, or None while it has nothing to show. What they lack is set going."""
    views = {text: bench.view(Address.parse(text)) for text in {each["address"] for each in asked}}
    contents: list[Children] = []
    for each in asked:
        inquiry = Inquiry(bench.cache)
        drawn = PARTS[each["name"]].draw(views[each["address"]], inquiry, each["which"])
        for errand in inquiry.unanswered:
            bench.background.want(errand)
        if inquiry.unanswered:
            contents.append(None if drawn is None else _marked(drawn))
        else:
            contents.append([] if drawn is None else drawn)
    return contents


def register(app: Dash, bench: Bench) -> None:
    server: flask.Flask = app.server

    @server.post("/live")
    def refresh_parts() -> flask.Response:
        parts = messages.received(parts=list)["parts"]
        for part in parts:
            messages.check_fields(part, name=str, which=str, address=str)
            if part["name"] not in PARTS:
                raise messages.Malformed
        return flask.Response(packed(refresh(bench, parts)), mimetype="application/json")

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
