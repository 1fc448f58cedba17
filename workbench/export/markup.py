"""Dash components as plain HTML, so that an exported page is drawn by the same panels as the live one."""

import json
import re
from functools import lru_cache
from html import escape
from typing import Any

from dash import html
from dash.development.base_component import Component

from workbench.ui.components import Children
from workbench.ui.plain import Plain

_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
ENTER = "enter-scope"
"""Among the `actions`, this stands for a ``set`` that only goes to another subgraph."""

_ATTRIBUTES = ("id", "title", "role", "aria-label", "colSpan", "rowSpan", "open", "data-action")
_NEED_A_SERVER = {"form", "input", "select", "textarea"}
_LEFT_OUT = {"tools", "traceback", "advice"}
"""Classes. The tools edit the pipeline, a traceback holds paths, and advice is about the live page."""
_TEXT_BUTTONS = {"link", "row", "verdict"}


def text(words: object) -> str:
    """Safe in HTML and in XML, as content or as the value of an attribute."""
    return escape(_UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", str(words)))


def markup(children: Children, actions: tuple[str, ...] = ()) -> str:
    """Controls that ask for other `actions` become text if they read as text, and are otherwise left out."""
    if children is None:
        return ""
    if isinstance(children, list | tuple):
        return "".join(markup(each, actions) for each in children)
    if isinstance(children, Plain):
        return markup(children.element, actions)
    if not isinstance(children, Component):
        return text(children)
    return (_reused if isinstance(children, html.Table | html.Div | html.H3) else _element)(children, actions)


def _element(component: Component, actions: tuple[str, ...]) -> str:
    props: dict[str, Any] = vars(component)
    tag, classes = type(component).__name__.lower(), (props.get("className") or "").split()
    if not _is_html(component) or tag in _NEED_A_SERVER or _LEFT_OUT.intersection(classes):
        return ""
    if tag == "button" and _action(props) not in actions:
        if not _TEXT_BUTTONS.intersection(classes):
            return ""
        tag, classes, props = "span", [*classes, "inert"], {"children": props.get("children")}
    attributes = {"class": " ".join(classes), **{name: props[name] for name in _ATTRIBUTES if name in props}}
    written = "".join(f' {name}="{text(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>{markup(props.get('children'), actions)}</{tag}>"


def _action(props: dict[str, Any]) -> object:
    asked = json.loads(props.get("data-action", "{}"))
    return ENTER if asked == {"do": "set", "scope": asked.get("scope"), "node": None} else asked.get("do")


# The panels hand out the very same component where they can, as for tensors that are described alike.
_reused = lru_cache(maxsize=8192)(_element)


def _is_html(component: Component) -> bool:
    return type(component).__module__.startswith("dash.html.")
