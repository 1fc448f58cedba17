"""How the address asks for the graphs to be drawn."""

from dataclasses import dataclass

from workbench.drawing.layout import COMPACT, ROOMY, Spacing
from workbench.state.page_state import PageState

ROOMY_NODES = 30
"""A graph of up to this many nodes is drawn with roomy boxes, unless the address says otherwise."""
PANE_NAMES = {"lone": "Graph", "merged": "Before and after", "both": "", "asking": ""}
"""What a single pane is called."""


@dataclass(frozen=True)
class ViewOptions:
    is_compact: bool = False
    shows_names: bool = False
    """In compact boxes. Roomy ones always do."""
    is_folded: bool = False
    is_near: bool = False
    is_merged: bool = False

    @property
    def spacing(self) -> Spacing:
        return COMPACT if self.is_compact else ROOMY


def view_options(state: PageState) -> ViewOptions:
    address, graph, in_kernel = state.address, state.timeline.input, state.pair.holder is not None
    is_large = in_kernel or (len(graph) > ROOMY_NODES and graph.level == "operator")
    is_compact = {"compact": True, "roomy": False}.get(address.get("boxes"), is_large)
    # A lesson speaks of nodes by name.
    names = address.get("names", "1" if state.timeline.source.guide.has_stops else "")
    modes = address.get("lens").split(",")
    return ViewOptions(
        is_compact,
        shows_names=is_compact and names == "1",
        is_folded="fold" in modes and not in_kernel,
        is_near="near" in modes,
        is_merged=panes_of(state) == "merged",
    )


def can_merge(state: PageState) -> bool:
    """Operators and the kernel that they are lowered to are two graphs, not two versions of one."""
    return not (state.is_one_graph or state.hides_outcome or state.pair.counterparts)


def panes_of(state: PageState) -> str:
    """``lone`` for a single graph, ``asking`` while After is hidden, and otherwise ``merged`` or ``both``."""
    if state.is_one_graph:
        return "lone"
    if state.hides_outcome:
        return "asking"
    return "merged" if state.address.get("panes") == "merged" and can_merge(state) else "both"
