"""An address, resolved: everything that a panel needs in order to draw itself."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from passes import Node, Pipeline, Registry, parse_pipeline
from passes._support.lazy import cached_property
from workbench.state.address import INPUT, Address, Position
from workbench.state.graph_pair import GraphPair, pair_at, without_outcome
from workbench.state.kernel_pair import opened
from workbench.state.timeline import Timeline


@dataclass(frozen=True)
class PageState:
    address: Address
    timeline: Timeline
    position: Position
    registry: Registry
    stored_path: Callable[[str], Path]
    """Finds an upload by its key."""

    @cached_property
    def pair(self) -> GraphPair:
        selected, cache = self.address.number("node"), self.timeline.cache
        pair = opened(pair_at(self.timeline, self.position), self.position.phase, selected, cache)
        return without_outcome(pair) if self.hides_outcome else pair

    @property
    def hides_outcome(self) -> bool:
        return "veil" in self.address.query

    def node(self, node_id: int | None) -> Node | None:
        """The node on the After side, or else on the Before side."""
        return None if node_id is None else self.pair.after.get(node_id) or self.pair.before.get(node_id)

    @cached_property
    def selected(self) -> Node | None:
        return self.node(self.address.number("node"))

    def is_selected(self, node: Node | None) -> bool:
        """Any version of the selected node counts."""
        return node is not None and self.selected is not None and node.id == self.selected.id

    @cached_property
    def of_interest(self) -> Node | None:
        """The selected node, or else the one that the step is about."""
        first_changed = next(iter(self.pair.changes), None)
        return self.selected or self.node(self.pair.subject) or self.node(first_changed)

    @property
    def chosen(self) -> Node | None:
        """The selected node, or the one that was, if the view is still arranged around it."""
        return self.selected or self.node(self.address.number("around"))

    @cached_property
    def centre(self) -> Node | None:
        """The node that the panes are arranged around."""
        return self.chosen or self.of_interest

    @property
    def is_one_graph(self) -> bool:
        return self.position.stage == INPUT and not self.hides_outcome

    @cached_property
    def scope(self) -> str:
        """The subgraph on show; empty for the root."""
        asked = self.address.query.get("scope")
        if asked is not None and (asked in self.pair.after.scopes or asked in self.pair.before.scopes):
            return asked
        return self.of_interest.scope if self.of_interest else ""

    def parse_pipeline(self, text: str) -> Pipeline:
        """For the graph that is open, with the passes of the plugins."""
        return parse_pipeline(text, self.timeline.input.level, known=self.registry)


Resolve = Callable[[Address], PageState]
