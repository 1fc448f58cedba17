"""The buttons in the corner of the panes: fit, and the view modes ``fold`` and ``near``."""

from dash import html

from workbench.drawing.name_scopes import scopes_of
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does
from workbench.ui.regions import Region


def component() -> html.Div:
    fit = html.Button("fit", id="fit-graph", className="tool", title="Fit the graph into the panes (f)")
    hint = "Some of this graph was too much for Graphviz, and is arranged by simpler rules"
    note = html.Small("simple layout", id="simple-layout", title=hint)
    return html.Div([note, Region(html.Span(id="view-modes"), render), fit], className="pane-tools")


def _switch(state: PageState, mode: str, label: str, hint: str) -> html.Button:
    is_on = state.address.get("lens") == mode
    return button(
        label,
        does("set", lens=None if is_on else mode, unfolded=None),
        "tool on" if is_on else "tool",
        hint,
        id=f"view-mode-{mode}",
    )


def render(state: PageState) -> Children:
    timeline, mode = state.timeline, state.address.get("lens")
    has_scopes = timeline.cache.get(
        ("has name scopes", timeline.source.key),
        lambda: any(scopes_of(node.name) for node in timeline.input.nodes),
        lambda _: 1,
    )
    switches = []
    if has_scopes or mode == "fold":
        switches.append(_switch(state, "fold", "fold", "Fold by name scope. Click a box to open it."))
    if state.of_interest or mode == "near":
        switches.append(_switch(state, "near", "near", "Show only the neighbourhood of the selected node"))
    return switches
