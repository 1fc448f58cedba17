"""Parts of a panel that are drawn at once with what is known, and filled in as background work gets done.

A part with pending tasks carries a mark. The page asks for the marked parts again until none is left,
and that asking is what keeps their tasks going.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from dash import html

from workbench.resolver import Resolver
from workbench.runtime.background import TaskPoll
from workbench.state.address import RESULT, Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes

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
        # The id follows the address and the run, so a result cannot land or linger in another state.
        key = f"{hash((asked, state.timeline.key(RESULT))):x}"
        return html.Div(_marked(drawn), id=f"live-{key}", className="live", **attributes(data_live=asked))


def _marked(drawn: Children) -> list[Children]:
    return [*(drawn if isinstance(drawn, list) else [drawn]), html.Span(className="unanswered", hidden=True)]


PARTS: dict[str, LivePart] = {}


def live(draw: Draw) -> LivePart:
    """Makes a part of a function. Called with a state, the part gives its component."""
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
