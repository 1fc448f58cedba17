"""Dash components as plain HTML, so that an exported page is drawn by the same panels as the live one."""

import json
import re
from functools import cache, lru_cache
from html import escape
from types import NoneType
from typing import Any

from dash.development.base_component import Component

from workbench.ui.components import Children
from workbench.ui.plain import Plain

_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPECIAL = re.compile(f"[&<>\"'{_UNWRITABLE.pattern[1:]}")
ENTER = "enter-scope"
"""Among the `actions`, this stands for a ``set`` that only goes to another subgraph."""

_ATTRIBUTES = ("id", "title", "role", "aria-label", "colSpan", "rowSpan", "open", "data-action")
_NEED_A_SERVER = {"form", "input", "select", "textarea"}
_LEFT_OUT = {"tools", "traceback", "advice"}
"""Classes. The tools edit the pipeline, a traceback holds paths, and advice is about the live page."""
_TEXT_BUTTONS = {"link", "row", "verdict"}


def text(words: object) -> str:
    """Safe in HTML and in XML, as content or as the value of an attribute."""
    written = str(words)
    return (
        escape(_UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", written)) if _SPECIAL.search(written) else written
    )


def markup(children: Children, actions: tuple[str, ...] = ()) -> str:
    """Controls that ask for other `actions` become text if they read as text, and are otherwise left out."""
    kind: type = type(children)
    if (tag := _tag(kind)) is not None:
        return _element(children, tag, actions) if tag else ""
    if isinstance(children, str):
        return text(children)
    if isinstance(children, (list, tuple)):
        return "".join([markup(each, actions) for each in children if each is not None])
    return markup(children.element, actions) if isinstance(children, Plain) else text(children)


@cache
def _tag(kind: type) -> str | None:
    """Empty for what is left out, and None for text, a list or a `Plain`."""
    if kind is NoneType:
        return ""
    if not issubclass(kind, Component) or issubclass(kind, Plain):
        return None
    tag = kind.__name__.lower()
    return tag if kind.__module__.startswith("dash.html.") and tag not in _NEED_A_SERVER else ""


# The panels hand out the very same component where they can, as for tensors that are described alike.
@lru_cache(maxsize=16384)
def _element(component: Component, tag: str, actions: tuple[str, ...]) -> str:
    props: dict[str, Any] = vars(component)
    start, end = _tags(tag, actions, props.get("className"), *map(props.get, _ATTRIBUTES))
    return start and f"{start}{markup(props.get('children'), actions)}{end}"


@lru_cache(maxsize=4096)
def _tags(tag: str, actions: tuple[str, ...], class_name: str | None, *values: Any) -> tuple[str, str]:
    """Around an element with these values of `_ATTRIBUTES`. Empty if it is left out."""
    classes, attributes = (class_name or "").split(), dict(zip(_ATTRIBUTES, values, strict=True))
    if not _LEFT_OUT.isdisjoint(classes):
        return "", ""
    if tag == "button" and _action(attributes["data-action"] or "{}") not in actions:
        if _TEXT_BUTTONS.isdisjoint(classes):
            return "", ""
        tag, classes, attributes = "span", [*classes, "inert"], {}
    attributes = {"class": " ".join(classes), **attributes}
    written = "".join(f' {name}="{text(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>", f"</{tag}>"


def _action(written: str) -> object:
    asked = json.loads(written)
    return ENTER if asked == {"do": "set", "scope": asked.get("scope"), "node": None} else asked.get("do")
