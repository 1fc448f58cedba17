"""What panels are made of.

A control needs no callback of its own: it names an action in ``data-action``, and the page's script sends
that to the server. A panel is a region that is drawn again whenever the address changes.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

from dash import ClientsideFunction, Dash, Input, dcc, html
from dash.development.base_component import Component

from passes import Node
from workbench.figures.theme import Figure
from workbench.wording import error_text

Children = Any
_Element = TypeVar("_Element", bound=Component)


def call_script(app: Dash, function: str, *stores: str, at_once: bool = False) -> None:
    """Call a function of assets/start.js with the data of these stores, whenever one changes."""
    app.clientside_callback(  # type: ignore[no-untyped-call]
        ClientsideFunction("workbench", function),
        *(Input(store, "data") for store in stores),
        prevent_initial_call=not at_once,
    )


def attributes(**values: object) -> dict[str, Any]:
    """HTML attributes that Dash's signatures lack. ``data_side`` stands for ``data-side``."""
    return {name.replace("_", "-"): value for name, value in values.items()}


def unchecked(kind: type[_Element], children: Children, **props: Any) -> _Element:
    """For elements that are made by the thousand. Dash's checks of each property take many times longer."""
    made = object.__new__(kind)
    vars(made).update(_blank(kind), children=children, **props)
    return made


@cache
def _blank(kind: Callable[[], Component]) -> dict[str, Any]:
    return vars(kind())


def does(action: str, **arguments: object) -> dict[str, Any]:
    """The property that makes a button or a form ask for an action."""
    return attributes(data_action=json.dumps({"do": action, **arguments}))


REPEATS = attributes(data_repeats="")
"""For an element whose buttons are meant to be clicked in quick succession. Any other acts once."""


def button(
    children: Children, action: dict[str, Any], kind: str = "", hint: str = "", **props: Any
) -> html.Button:
    if hint:
        props |= {
            "title": hint,
            **({"aria-label": hint} if isinstance(children, str) and len(children) < 3 else {}),
        }
    return unchecked(html.Button, children, type="button", className=kind, **action, **props)


def switch(label: str, is_on: bool, action: dict[str, Any], hint: str = "", **props: Any) -> html.Button:
    """A small button that is lit while its setting is on, or while it is the one chosen."""
    return button(label, action, "tool on" if is_on else "tool", hint, **props)


def menu(label: Children, items: Children, kind: str = "", **props: Any) -> html.Details:
    """A button that drops a list down."""
    summary = html.Summary(label, className="button")
    return html.Details([summary, html.Div(items, className="menu-list")], className=f"menu {kind}", **props)


def menu_item(
    title: str, detail: str, action: dict[str, Any], current: bool = False, **props: Any
) -> html.Button:
    """One without an action is handled by a script."""
    kind = "menu-item current" if current else "menu-item"
    return button([html.B(title), html.Small(detail)], action, kind, **props)


def form(
    action: dict[str, Any], fields: Sequence[Children], submit: str, *more: Children, kind: str = ""
) -> html.Form:
    """Its named fields join the action's arguments. An error is shown inside it."""
    buttons = html.Div(
        [html.Button(submit, type="submit", className="button primary"), *more], className="form-buttons"
    )
    return html.Form(
        [*fields, html.Div(className="form-error", role="alert"), buttons], className=f"form {kind}", **action
    )


def field(*parts: Children, **props: Any) -> html.Label:
    """A control of a form, with the words that go with it."""
    return html.Label(list(parts), className="field", **props)


def cancel_button() -> html.Button:
    return button("Cancel", does("close-form"), "button cancel")


def divider(resizes: str) -> html.Div:
    """Dragging it sets the CSS variable of this name."""
    return html.Div(className="divider", **attributes(data_resizes=resizes))


def around(current: int, total: int, most: int) -> range:
    """The part of a long list that is shown: at most so many items, with the current one in the middle."""
    first = max(0, min(current - most // 2, total - most))
    return range(first, min(first + most, total))


def node_link(node: Node) -> html.Button:
    return _node_link(node.id, node.name)


@lru_cache(maxsize=4096)
def _node_link(node: int, name: str) -> html.Button:
    return button(name, does("select", node=node), "link", f"Show {name}")


def muted(children: Children) -> html.Span:
    return unchecked(html.Span, children, className="muted")


def empty(text: str) -> html.P:
    return html.P(text, className="empty")


def failure_note(error: Exception) -> html.P:
    return html.P(error_text(error), className="finding error")


def side_by_side(before: Children, after: Children) -> html.Div:
    """A row of the inspector, with one column under each pane."""
    sides = [
        unchecked(html.Div, before, className="side before"),
        unchecked(html.Div, after, className="side after"),
    ]
    return unchecked(html.Div, sides, className="sides")


def table(rows: Iterable[Sequence[Children]], head: Sequence[Children] = (), kind: str = "") -> html.Table:
    """A cell that is a `Td` or a `Th` already is taken as it is."""
    body = [
        html.Tr([cell if isinstance(cell, html.Td | html.Th) else html.Td(cell) for cell in row])
        for row in rows
    ]
    heading = [html.Thead(html.Tr([html.Th(each) for each in head]))] if head else []
    return html.Table([*heading, html.Tbody(body)], className=f"table {kind}")


def plotly_graph(drawn: Figure, height: int | None = None, **props: Any) -> dcc.Graph:
    """Shows a figure. Without a height in pixels it fills its parent."""
    return dcc.Graph(
        figure=drawn,
        config={"displayModeBar": False, "doubleClick": False, "showTips": False},
        responsive=True,
        className="figure",
        style={"height": "100%" if height is None else height},
        **props,
    )
