"""The order in which node passes meet the nodes."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence

from passes.cancelling import with_checkpoints
from passes.engine.base import NodePass
from passes.engine.options import named_node
from passes.engine.outcomes import Applied, Declined, PassFailed
from passes.engine.rewriter import Rewriter
from passes.errors import count
from passes.ir import ROOT, Graph, Node, NodeId
from passes.ir.node import predecessor_ids
from passes.ir.order import BACK_EDGE_OPS

MAX_NESTING = 25
VISITS_PER_NODE = 10
MANY_PREDECESSORS = 1000
_LOOPS = ("While", "StatelessWhile", "_While")


class Walk:
    """Takes a group of node passes over a graph.

    A kernel's nodes are met once, in list order. An operator is met after its predecessors, and again
    whenever a pass asks for it. Operators that a pass adds are met too, without its asking.

    A loop can still widen the shapes in its body after they were first inferred. So if the group infers
    shapes, its other passes meet a loop's subgraphs only when the walk around the loop has ended.
    """

    def __init__(self, group: Sequence[NodePass], edit: Rewriter) -> None:
        self._group = group
        self._edit = edit
        self._rewritten: list[list[Node]] = [[] for _ in group]
        self._mixes_inference = len({each.only_shapes for each in group}) > 1
        self._held_back: dict[str, int] = {}
        """The subgraphs that only shape inference has met so far, with their depths."""
        # Kept here because listing a scope of an edited graph would sort the whole graph each time.
        self._members: dict[str, dict[NodeId, None]] = defaultdict(dict)
        for node in edit.graph.nodes:
            self._members[node.scope][node.id] = None

    def run(self) -> None:
        edit = self._edit
        for each in self._group:
            if each.at is not None:
                edit.pass_name = each.name
                self._require_fit(each, named_node(edit.graph, each.at))
        if edit.graph.level == "kernel":
            for node in edit.graph.nodes:
                self._apply_group(node.id)
        else:
            self._walk(ROOT, depth=0)
            while self._held_back:
                scope = next(iter(self._held_back))
                self._walk(scope, self._held_back.pop(scope))
        for each, rewritten in zip(self._group, self._rewritten, strict=True):
            edit.pass_name = each.name
            edit.visit(None)
            each.after_walk(edit, rewritten)

    def _require_fit(self, each: NodePass, node: Node) -> None:
        if not each.looks_at(node):
            self._edit.decline(node, Declined(f"its op is {node.op}, not {' or '.join(sorted(each.ops))}"))

    def _walk(self, scope: str, depth: int, only_shapes: bool = False) -> None:
        edit = self._edit
        if depth > MAX_NESTING:
            raise PassFailed(f"subgraphs are nested more than {MAX_NESTING} deep", edit.subject)
        queue = _Queue(edit, scope, self._members[scope])
        lately_fired: deque[str] = deque(maxlen=50)
        for _ in with_checkpoints(range(VISITS_PER_NODE * queue.starting_size)):
            if (node := queue.pop()) is None:
                break
            before = edit.graph
            lately_fired.extend(self._visit(node, queue, only_shapes))
            if (survivor := edit.graph.get(node)) and survivor.subgraphs:
                self._walk_subgraphs(survivor, depth + 1, only_shapes)
                lately_fired.extend(self._visit(node, queue, only_shapes))
            queue.leave(node, before)
        if queue.pop():
            busiest = ", ".join(name for name, _ in Counter(lately_fired).most_common()) or edit.pass_name
            self._warn(None, f"Did not settle in {VISITS_PER_NODE} visits per node: {busiest} kept going.")
        elif missed := queue.unseen():
            self._warn(missed[0], f"{count(len(missed), 'node')} on or behind a cycle could not be visited.")

    def _walk_subgraphs(self, owner: Node, depth: int, only_shapes: bool) -> None:
        hold_back = self._mixes_inference and owner.op in _LOOPS and not only_shapes
        for scope in owner.subgraphs:
            if hold_back:
                self._held_back[scope] = depth
            self._walk(scope, depth, only_shapes or hold_back)

    def _visit(self, node: Node, queue: "_Queue", only_shapes: bool) -> list[str]:
        edit = self._edit
        first_new = edit.graph.next_id
        fired = self._apply_group(node.id, only_shapes)
        added = [new for each in range(first_new, edit.graph.next_id) if (new := edit.graph.get(each))]
        for new in added:
            self._members[new.scope][new.id] = None
        edit.revisit(*added)
        queue.request(edit.take_requests())
        return fired

    def _warn(self, node: Node | None, message: str) -> None:
        self._edit.report("warning", node, message)
        self._edit.discard()

    def _apply_group(self, node_id: NodeId, only_shapes: bool = False) -> list[str]:
        """Returns the names of the passes that changed something."""
        edit, fired = self._edit, []
        for each, rewritten in zip(self._group, self._rewritten, strict=True):
            if (node := edit.graph.get(node_id)) is None:
                break
            if not each.looks_at(node) or (only_shapes and not each.only_shapes):
                continue
            edit.pass_name = each.name
            edit.visit(node)
            if conclude(each.rewrite(node, edit), node, edit):
                rewritten.append(node)
                fired.append(each.name)
        return fired


def conclude(outcome: object, node: Node, edit: Rewriter) -> bool:
    """Act on what a node pass returned, and tell whether a step came of it."""
    if isinstance(outcome, Declined):
        edit.discard()
        edit.decline(node, outcome)
        return False
    if not isinstance(outcome, Applied):
        raise PassFailed(f"rewrite() must return Applied or Declined, not {outcome!r}", node)
    return edit.step(outcome.title, outcome.reason, source=outcome.source)


class _Queue:
    """The nodes of one scope that are due. A node counts as seen once it has been queued."""

    def __init__(self, edit: Rewriter, scope: str, members: Iterable[NodeId]) -> None:
        self._edit = edit
        self._scope = scope
        self._members = members
        self._seen: set[NodeId] = set()
        self._visited: set[NodeId] = set()
        self._left: set[NodeId] = set()
        self._due: deque[NodeId] = deque()
        self._later: dict[NodeId, None] = {}
        self._crowded: dict[NodeId, None] = {}
        nodes = self.unseen()
        self.starting_size = len(nodes)
        for node in nodes:
            if not predecessor_ids(node):
                self._push(node.id)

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
        for successor in before.successors(node) + ([] if now is before else now.successors(node)):
            if successor.id in self._seen or successor.id in self._crowded:
                continue
            if (current := now.get(successor)) and len(predecessor_ids(current)) > MANY_PREDECESSORS:
                self._crowded[current.id] = None
            else:
                self._push_if_ready(successor.id)

    def request(self, requests: list[tuple[NodeId, bool]]) -> None:
        for node_id, immediately in requests:
            node = self._edit.graph.get(node_id)
            if node is None or node.scope != self._scope:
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
        # A loop's back edge cannot be seen before the loop's head.
        graph = self._edit.graph
        return all(graph.node(each).op in BACK_EDGE_OPS for each in predecessor_ids(node) - self._seen)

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
