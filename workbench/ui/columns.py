"""Short tables that stand side by side in a tab."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from dash import html

from workbench.ui.components import Children, muted, table

_Item = TypeVar("_Item")
_ROWS = 60


def column(
    title: str,
    items: Sequence[_Item],
    row: Callable[[_Item], Sequence[Children]],
    *,
    detail: str = "",
    if_empty: str = "",
) -> html.Section | None:
    """The first items under a title. Without items it says `if_empty`, or else is left out."""
    if not (items or if_empty):
        return None
    rest = len(items) - _ROWS
    return html.Section(
        [
            html.H3([title, " ", muted(detail)]),
            table(map(row, items[:_ROWS])) if items else html.P(muted(if_empty)),
            html.P(muted(f"… and {rest:,} more")) if rest > 0 else None,
        ]
    )


def columns(*sections: Children) -> html.Div:
    return html.Div([each for each in sections if each is not None], className="columns")


def number(text: str, kind: str = "") -> html.Td:
    return html.Td(text, className=f"number {kind}")
