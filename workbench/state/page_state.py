"""An address, resolved: everything that a panel needs in order to draw itself."""

from dataclasses import dataclass

from passes import Node, Registry
from workbench.lazy import lazy
from workbench.state.address import VEIL, Address, Position
from workbench.state.graph_pair import Moment, moment_at, veiled
from workbench.state.timeline import Timeline


@dataclass(frozen=True)
class View:
    address: Address
    timeline: Timeline
    position: Position
    registry: Registry

    @lazy
    def moment(self) -> Moment:
        moment = moment_at(self.timeline, self.position)
        return veiled(moment) if self.is_veiled else moment

    @property
    def is_veiled(self) -> bool:
        return VEIL in self.address.query

    def node(self, node_id: int | None) -> Node | None:
        """Its latest version at this moment."""
        return None if node_id is None else self.moment.after.get(node_id) or self.moment.before.get(node_id)

    @lazy
    def selected(self) -> Node | None:
        return self.node(self.address.number("node"))

    @lazy
    def of_interest(self) -> Node | None:
        """The selected node, or else the one that this moment is about."""
        first_changed = next(iter(self.moment.changes), None)
        return self.selected or self.node(self.moment.subject) or self.node(first_changed)

    @lazy
    def scope(self) -> str:
        """The subgraph on show; empty for the root."""
        asked = self.address.query.get("scope")
        if asked is not None and (asked in self.moment.after.scopes or asked in self.moment.before.scopes):
            return asked
        return self.of_interest.scope if self.of_interest else ""
