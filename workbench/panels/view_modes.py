"""The buttons in the corner of the panes: fit, and the ways to draw the graph."""

from dash import html

from workbench.drawing.name_tree import name_tree
from workbench.drawing.view_options import can_merge, panes_of, view_options
from workbench.state.page_state import PageState
from workbench.ui.components import Children, does, switch
from workbench.ui.regions import Region


def component() -> html.Div:
    fit = html.Button("fit", id="fit-graph", className="tool", title="Fit the graph into the panes (f)")
    hint = "Some of this graph was too much for Graphviz, and is arranged by simpler rules"
    note = html.Small("simple layout", id="simple-layout", title=hint)
    return html.Div([note, Region(html.Span(id="view-modes"), render), fit], className="pane-tools")


def _switch(mode: str, is_on: bool, hint: str, /, **keys: str | None) -> html.Button:
    return switch(mode, is_on, does("set", **keys), hint, id=f"view-mode-{mode}")


def _lens(state: PageState, mode: str, hint: str, **keys: None) -> html.Button:
    modes = set(filter(None, state.address.get("lens").split(",")))
    return _switch(mode, mode in modes, hint, lens=",".join(sorted(modes ^ {mode})) or None, **keys)


def render(state: PageState) -> Children:
    options, panes, switches = view_options(state), panes_of(state), []
    if can_merge(state):
        is_on, hint = panes == "merged", "Draw before and after in one pane (m)"
        switches.append(_switch("merged", is_on, hint, panes=None if is_on else "merged"))
    if state.timeline.input.level == "operator":
        is_on, hint = options.is_compact, "One line to a box, with constants and shape arithmetic inside"
        switches.append(_switch("compact", is_on, hint, boxes="roomy" if is_on else "compact"))
    if options.is_compact:
        is_on = options.shows_names
        switches.append(_switch("names", is_on, "Show the names", names="0" if is_on else "1"))
    if options.is_folded or name_tree(state).top():
        switches.append(_lens(state, "fold", "Fold by name scope. Click a box to open it.", unfolded=None))
    if options.is_near or state.centre:
        switches.append(_lens(state, "near", "Show only the neighbourhood of the selected node"))
    return switches
