"""The tree of name scopes, under the pipeline. A click brings a scope into view."""

from collections.abc import Iterator

from dash import html

from passes.analysis import scoped_name
from workbench.drawing.name_scopes import scopes_of
from workbench.drawing.name_tree import NameTree, name_tree
from workbench.drawing.view_options import view_options
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does, muted
from workbench.ui.regions import Region

_SHOWN_CHILDREN = 100


def component() -> Region:
    return Region(html.Nav(id="outline", className="outline"), render, slow=True)


def _rows(tree: NameTree, scopes: list[str], current: str, depth: int) -> Iterator[Children]:
    """Open along the way to the current scope."""
    for scope in scopes[:_SHOWN_CHILDREN]:
        children, is_open = tree.children(scope), current.startswith(scope)
        is_current = is_open and not any(map(current.startswith, children))
        kinds = ("row", "stage" if children else "leaf", "open" * is_open, "current" * is_current)
        label = html.Span(scope.rstrip("/").rpartition("/")[2], className="row-label")
        yield button(
            [label, html.Span(f"{len(tree.members(scope)):,}", className="status")],
            does("outline", scope=scope),
            " ".join(filter(None, kinds)),
            style={"paddingLeft": f"{8 + 14 * depth}px"},
        )
        if is_open:
            yield from _rows(tree, children, current, depth + 1)
    if len(scopes) > _SHOWN_CHILDREN:
        yield html.Div(muted(f"{len(scopes) - _SHOWN_CHILDREN:,} more: search for them"), className="row")


def render(state: PageState) -> Children:
    tree = name_tree(state)
    if not (top := tree.top()) or state.timeline.source.guide.has_stops:
        return None
    around = scopes_of(scoped_name(state.centre)) if state.centre else []
    current = state.address.get("outline") or (around[-1] if around else "")
    hint = "A click opens a scope, and a second one folds it" if view_options(state).is_folded else ""
    return [
        html.H2("Outline", title=hint),
        html.Div(list(_rows(tree, top, current, 0)), className="rows"),
    ]
