"""Parts of a panel that are drawn at once with what is known, and filled in as background work gets done.

A part with unanswered errands carries a mark. The page asks for the marked parts again until none is left,
and that asking is what keeps their errands going.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import flask
from dash import Dash, html

from workbench.resolver import Resolver
from workbench.runtime.background import TaskPoll
from workbench.server import messages
from workbench.state.address import RESULT, Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes
from workbench.ui.plain import serialized

Draw = Callable[[PageState, TaskPoll, str], Children]
"""The text tells the parts of one kind apart, such as the marks of different steps."""


@dataclass(frozen=True)
class LivePart:
    name: str
    draw: Draw

    def __call__(self, state: PageState, which: object = "") -> Children:
        poll = TaskPoll(state.timeline.cache)
        drawn = self.draw(state, poll, str(which))
        if not poll.pending:
            return html.Div(drawn, className="live") if isinstance(drawn, list) else drawn
        asked = json.dumps({"name": self.name, "which": str(which), "address": str(state.address)})
        # The id follows the address and the run, so an answer cannot land or linger in another view.
        key = f"{hash((asked, state.timeline.key(RESULT))):x}"
        return html.Div(_marked(drawn), id=f"live-{key}", className="live", **attributes(data_live=asked))


def _marked(drawn: Children) -> list[Children]:
    return [*(drawn if isinstance(drawn, list) else [drawn]), html.Span(className="unanswered", hidden=True)]


PARTS: dict[str, LivePart] = {}


def live(draw: Draw) -> LivePart:
    """Makes a part of a function. Called with a view, the part gives its component."""
    name = f"{draw.__module__}.{draw.__name__}"
    PARTS[name] = LivePart(name, draw)
    return PARTS[name]


def refresh(resolver: Resolver, asked: list[dict[str, str]]) -> list[Children]:
    """The content of each part, or None while it has nothing to show. What they lack is set going."""
    states = {text: resolver.resolve(Address.parse(text)) for text in {each["address"] for each in asked}}
    contents: list[Children] = []
    for each in asked:
        poll = TaskPoll(resolver.cache)
        drawn = PARTS[each["name"]].draw(states[each["address"]], poll, each["which"])
        for task in poll.pending:
            resolver.background.schedule(task)
        if poll.pending:
            contents.append(None if drawn is None else _marked(drawn))
        else:
            contents.append([] if drawn is None else drawn)
    return contents


def register(app: Dash, resolver: Resolver) -> None:
    server: flask.Flask = app.server

    @server.post("/live")
    def refresh_parts() -> flask.Response:
        parts = messages.received(parts=list)["parts"]
        for part in parts:
            messages.check_fields(part, name=str, which=str, address=str)
            if part["name"] not in PARTS:
                raise messages.Malformed
        return flask.Response(serialized(refresh(resolver, parts)), mimetype="application/json")

    @server.before_request
    def pause_tasks() -> None:
        # The polls are left out: they are this one, and otherwise only read.
        if flask.request.method == "POST" and flask.request.endpoint != refresh_parts.__name__:
            flask.g.pauses_tasks = True
            resolver.background.request_began()

    @server.teardown_request
    def resume_tasks(_: BaseException | None) -> None:
        if flask.g.pop("holds_errands", False):
            resolver.background.request_ended()
