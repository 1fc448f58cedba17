"""What became of each node between two graphs whose ids agree."""

from dataclasses import dataclass

from passes.analysis.diff.fields import Difference
from passes.ir import Mark, Node, NodeChange


@dataclass(frozen=True, slots=True)
class Change(NodeChange):
    """A node that a diff marks. Names and bookkeeping may differ besides, and do not affect the mark."""

    differences: tuple[Difference, ...] = ()
    members: tuple[Node, ...] = ()
    """For a fused node: all that it was made from."""
    fused_into: Node | None = None
    """For a node that is gone: the fused node that it is now a part of."""

    @property
    def mark(self) -> Mark:
        if self.before is None or self.after is None:
            return "removed" if self.after is None else "added"
        is_rewired = not self.members and all(each.kind == "edge" for each in self.differences)
        return "rewired" if is_rewired else "changed"
