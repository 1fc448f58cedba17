"""The buttons in the corner of the panes: fit, fold by name scope, and show only a neighbourhood."""

from dash import html

from workbench.drawing.name_scopes import scopes_of
from workbench.ui.components import Children, button, does
from workbench.ui.regions import Region
from workbench.drawing.projection import LENS
from workbench.state.page_state import View


def layout() -> html.Div:
    fit = html.Button("fit", id="fit-graph", className="tool", title="Fit the graph into the panes (f)")
    hint = "Some of this graph was too much for Graphviz, and is arranged by simpler rules"
    note = html.Small("simple layout", id="simple-layout", title=hint)
    return html.Div([note, Region(html.Span(id="lenses"), render), fit], className="pane-tools")


def _switch(view: View, lens: str, label: str, hint: str) -> html.Button:
    is_on = view.address.get(LENS) == lens
    return button(
        label,
        does("set", lens=None if is_on else lens, unfolded=None),
        "tool on" if is_on else "tool",
        hint,
        id=f"lens-{lens}",
    )


def render(view: View) -> Children:
    timeline, lens = view.timeline, view.address.get(LENS)
    has_scopes = timeline.cache.get(
        ("has name scopes", timeline.source.key),
        lambda: any(scopes_of(node.name) for node in timeline.input.nodes),
        lambda _: 1,
    )
    switches = []
    if has_scopes or lens == "fold":
        switches.append(_switch(view, "fold", "fold", "Fold by name scope. Click a box to open it."))
    if view.of_interest or lens == "near":
        switches.append(_switch(view, "near", "near", "Show only the neighbourhood of the selected node"))
    return switches
