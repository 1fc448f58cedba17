"""A Dash component that holds a whole tree of HTML. Its other half is assets/plain.js.

Dash's renderer visits every component on the page several times for each callback, so a page with a
thousand table cells would take a third of a second over each step. A `Plain` counts as one.
"""

from collections.abc import Sequence

from dash.development.base_component import Component
from plotly.io.json import to_json_plotly

from workbench.ui.components import Children


def serialized(children: Children) -> str:
    """As one string, which Dash passes on without looking into it."""
    return str(to_json_plotly(children))


class Plain(Component):
    """Shows `element`. A callback can replace its children through ``content``, but cannot refer to them."""

    _namespace = "workbench"
    _type = "Plain"
    _prop_names = ["id", "tree", "content"]  # noqa: RUF012 (as Dash declares it)
    _valid_wildcard_attributes: Sequence[str] = ()  # type: ignore[assignment]

    def __init__(self, element: Component) -> None:
        self.element = element
        named = {"id": element.id} if hasattr(element, "id") else {}
        super().__init__(tree=serialized(element), **named)  # type: ignore[no-untyped-call]
