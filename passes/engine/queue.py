"""Which node a walk meets next."""

from collections import deque
from collections.abc import Callable, Iterable

from passes._support.cancelling import with_checkpoints
from passes.ir import Editor, Graph, Node, NodeId
from passes.ir.node import predecessor_ids, touched_inputs
from passes.ir.order import BACK_EDGE_OPS

MANY_PREDECESSORS = 1000
"""A node with more is looked at only when the queue runs dry, and not after each of them."""


class Queue:
    """The nodes of one scope that are due. A node counts as seen once it has been queued."""

    def __init__(
        self, edit: Editor, scope: str, members: Iterable[NodeId], is_looked_at: Callable[[Node], bool]
    ) -> None:
        self.request_count = 0
        self._is_looked_at = is_looked_at
        self._edit = edit
        self._scope = scope
        self._members = members
        self._seen: set[NodeId] = set()
        self._visited: set[NodeId] = set()
        self._left: set[NodeId] = set()
        self._due: deque[NodeId] = deque()
        self._later: dict[NodeId, None] = {}
        self._crowded: dict[NodeId, None] = {}
        self._awaited: dict[NodeId, tuple[int, Node, list[NodeId]]] = {}
        """By node: the count of rewirings and its version when it was last offered, and what had not come."""
        self._rewirings = 0
        nodes = list(filter(None, map(edit.graph.get, with_checkpoints(members))))
        self.starting_size = len(nodes)
        for source in sorted(
            [node.id for node in with_checkpoints(nodes) if not predecessor_ids(node)], key=edit.graph.place
        ):
            self._push(source)

    def pop(self) -> Node | None:
        while self._due or self._refill():
            if node := self._edit.graph.get(self._due.popleft()):
                self._visited.add(node.id)
                return node
        return None

    def leave(self, node: Node, before: Graph) -> None:
        """Queue the successors that a node had before its visit or has now, if they are ready."""
        now = self._edit.graph
        if now is before and node.id in self._left:
            return  # A widely shared constant is revisited for each of its consumers that folds.
        self._left.add(node.id)
        is_rewired = not now.shares_edges(before)
        self._rewirings += is_rewired
        seen, awaited = self._seen, self._awaited
        for graph in (before, now) if is_rewired else (now,):
            for successor in graph.successor_ids(node):
                # A node with hundreds of predecessors comes up for each, and nearly always still waits.
                known = awaited.get(successor)
                if known and known[0] == self._rewirings and known[2][-1] not in seen:
                    continue
                if successor not in seen and successor not in self._crowded:
                    self._offer(successor)

    def _offer(self, node_id: NodeId) -> None:
        known = self._awaited.pop(node_id, None)
        if (node := self._edit.graph.get(node_id)) is None:
            return
        if known and _waits_alike(known[1], node):
            missing = known[2]
        elif len(predecessors := predecessor_ids(node)) > MANY_PREDECESSORS:
            self._crowded[node_id] = None
            return
        else:
            missing = sorted(predecessors - self._seen)
        if self._have_come(missing):
            self._push(node_id)
        else:
            self._awaited[node_id] = self._rewirings, node, missing

    def request(self, requests: list[tuple[NodeId, bool]]) -> None:
        self.request_count += len(requests)
        for node_id, immediately in requests:
            node = self._edit.graph.get(node_id)
            if node is None or node.scope != self._scope:
                continue
            if node_id in self._left and not self._is_looked_at(node):
                continue
            if immediately:
                if node_id in self._visited:
                    self._due.appendleft(node_id)
            elif node_id in self._seen or self._is_ready(node):
                self._later[node_id] = None

    def unseen(self) -> list[Node]:
        """In list order."""
        graph = self._edit.graph
        nodes = (graph.get(each) for each in self._members if each not in self._seen)
        return sorted(filter(None, nodes), key=graph.place)

    def _is_ready(self, node: Node) -> bool:
        return self._have_come(list(predecessor_ids(node) - self._seen))

    def _have_come(self, missing: list[NodeId]) -> bool:
        """Shortens the list until it ends with one that has not. A back edge never comes before its loop."""
        while missing and (
            missing[-1] in self._seen or self._edit.graph.node(missing[-1]).op in BACK_EDGE_OPS
        ):
            missing.pop()
        return not missing

    def _push(self, node_id: NodeId) -> None:
        self._seen.add(node_id)
        self._due.append(node_id)

    def _push_if_ready(self, node_id: NodeId) -> None:
        if node_id not in self._seen and (node := self._edit.graph.get(node_id)) and self._is_ready(node):
            self._push(node_id)

    def _refill(self) -> bool:
        for node_id in self._later:
            self._push(node_id)
        for node_id in self._crowded:
            self._push_if_ready(node_id)
        self._later.clear()
        self._crowded.clear()
        if not self._due:
            # A pass may have cut the edge that a node was waiting on, and asked for no re-pass.
            for node in self.unseen():
                self._push_if_ready(node.id)
        return bool(self._due)


def _waits_alike(old: Node, new: Node) -> bool:
    if old is new:
        return True
    same_sources = all(old.source(at) == new.source(at) for at in touched_inputs(old, new))
    return same_sources and old.control_inputs == new.control_inputs
