"""The tree of name scopes, under the pipeline. A click brings a scope into view."""

from collections.abc import Iterator

from dash import html

from passes.analysis import scoped_name
from workbench.drawing.name_scopes import scopes_of
from workbench.drawing.name_tree import NameTree, name_tree
from workbench.drawing.view_options import view_options
from workbench.state.page_state import PageState
from workbench.ui.components import Children, around, button, does
from workbench.ui.regions import Region

_SHOWN_CHILDREN = 40


def component() -> Region:
    return Region(html.Nav(id="outline", className="outline"), render, slow=True)


def _rows(tree: NameTree, scopes: list[str], current: str, depth: int) -> Iterator[Children]:
    """Open along the way to the current scope."""
    place = next((index for index, each in enumerate(scopes) if current.startswith(each)), 0)
    listed = around(place, len(scopes), _SHOWN_CHILDREN)
    indent = {"paddingLeft": f"{8 + 14 * depth}px"}
    if listed.start:
        earlier = does("outline", scope=scopes[listed.start - 1])
        yield button(f"… {listed.start:,} earlier", earlier, "row more", style=indent)
    for scope in scopes[listed.start : listed.stop]:
        children, is_open = tree.children(scope), current.startswith(scope)
        is_current = is_open and not any(map(current.startswith, children))
        kinds = ("row", "stage" if children else "leaf", "open" * is_open, "current" * is_current)
        label = html.Span(scope.rstrip("/").rpartition("/")[2], className="row-label")
        yield button(
            [label, html.Span(f"{len(tree.members(scope)):,}", className="status")],
            does("outline", scope=scope),
            " ".join(filter(None, kinds)),
            style=indent,
        )
        if is_open:
            yield from _rows(tree, children, current, depth + 1)
    if later := len(scopes) - listed.stop:
        yield button(
            f"… {later:,} later", does("outline", scope=scopes[listed.stop]), "row more", style=indent
        )


def render(state: PageState) -> Children:
    tree = name_tree(state)
    if not (top := tree.top()) or state.timeline.source.guide.has_stops:
        return None
    enclosing = scopes_of(scoped_name(state.centre)) if state.centre else []
    current = state.address.get("outline") or "".join(enclosing[-1:])
    hint = "A click opens a scope, and a second one folds it" if view_options(state).is_folded else ""
    return [
        html.H2("Outline", title=hint),
        html.Div(list(_rows(tree, top, current, 0)), className="rows"),
    ]
