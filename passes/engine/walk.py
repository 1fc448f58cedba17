"""The order in which node passes meet the nodes."""

from collections import Counter, deque
from collections.abc import Sequence

from passes.engine.base import NodePass
from passes.engine.options import named_node
from passes.engine.outcomes import Applied, Declined, PassFailed
from passes.engine.rewriter import Rewriter
from passes.ir import ROOT, Node, NodeId

MAX_NESTING = 25
VISITS_PER_NODE = 10
MANY_PREDECESSORS = 1000


class Walk:
    """Takes a group of node passes over a graph.

    A kernel's nodes are met once, in list order. An operator is met after its predecessors, and again
    whenever a pass asks for it.
    """

    def __init__(self, group: Sequence[NodePass], edit: Rewriter) -> None:
        self._group = group
        self._edit = edit
        self._rewritten: list[list[Node]] = [[] for _ in group]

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
        for each, rewritten in zip(self._group, self._rewritten, strict=True):
            edit.pass_name = each.name
            edit.visit(None)
            each.after_walk(edit, rewritten)

    def _require_fit(self, each: NodePass, node: Node) -> None:
        if not each.looks_at(node):
            self._edit.decline(node, Declined(f"its op is {node.op}, not {' or '.join(sorted(each.ops))}"))

    def _walk(self, scope: str, depth: int) -> None:
        edit = self._edit
        if depth > MAX_NESTING:
            raise PassFailed(f"subgraphs are nested more than {MAX_NESTING} deep", edit.subject)
        queue = _Queue(edit, scope)
        fired: deque[str] = deque(maxlen=50)
        for _ in range(VISITS_PER_NODE * len(edit.graph.nodes_in(scope))):
            if (node := queue.pop()) is None:
                return
            successors = edit.graph.successors(node)
            fired.extend(self._apply_group(node.id))
            queue.request(edit.take_requests())
            if (survivor := edit.graph.get(node)) and survivor.subgraphs:
                for subgraph in survivor.subgraphs:
                    self._walk(subgraph, depth + 1)
                fired.extend(self._apply_group(node.id))
                queue.request(edit.take_requests())
            queue.offer(successors + (edit.graph.successors(node) if node in edit.graph else []))
        if queue.pop():
            busiest = ", ".join(name for name, _ in Counter(fired).most_common()) or self._group[0].name
            edit.report(
                "warning",
                None,
                f"Did not settle in {VISITS_PER_NODE} visits per node: {busiest} kept firing.",
            )
            edit.discard()

    def _apply_group(self, node_id: NodeId) -> list[str]:
        """Returns the names of the passes that changed something."""
        edit, fired = self._edit, []
        for each, rewritten in zip(self._group, self._rewritten, strict=True):
            if (node := edit.graph.get(node_id)) is None:
                break
            if not each.looks_at(node):
                continue
            edit.pass_name = each.name
            edit.visit(node)
            outcome = each.rewrite(node, edit)
            if isinstance(outcome, Declined):
                edit.discard()
                edit.decline(node, outcome)
            elif not isinstance(outcome, Applied):
                raise PassFailed(f"rewrite() must return Applied or Declined, not {outcome!r}", node)
            elif edit.step(outcome.title, outcome.reason, source=outcome.source):
                rewritten.append(node)
                fired.append(each.name)
        return fired


class _Queue:
    """The nodes of one scope that are due. A node counts as seen once it has been queued."""

    def __init__(self, edit: Rewriter, scope: str) -> None:
        self._edit = edit
        self._scope = scope
        self._due = deque(node.id for node in edit.graph.nodes_in(scope) if not edit.graph.predecessors(node))
        self._seen = set(self._due)
        self._visited: set[NodeId] = set()
        self._later: dict[NodeId, None] = {}
        self._crowded: dict[NodeId, None] = {}

    def pop(self) -> Node | None:
        while self._due or self._refill():
            if node := self._edit.graph.get(self._due.popleft()):
                self._visited.add(node.id)
                return node
        return None

    def offer(self, successors: list[Node]) -> None:
        for successor in successors:
            node = self._edit.graph.get(successor)
            if node is None or node.id in self._seen:
                continue
            if len(node.inputs) + len(node.control_inputs) > MANY_PREDECESSORS:
                self._crowded[node.id] = None
            elif self._is_ready(node):
                self._push(node.id)

    def request(self, requests: list[tuple[NodeId, bool]]) -> None:
        for node_id, immediately in requests:
            node = self._edit.graph.get(node_id)
            if node is None or node.scope != self._scope:
                continue
            if immediately and node_id in self._visited:
                self._due.appendleft(node_id)
            elif node_id in self._seen or self._is_ready(node):
                self._later[node_id] = None

    def _is_ready(self, node: Node) -> bool:
        # A loop's back edge comes from NextIteration, which cannot be seen before the loop's head.
        return all(
            each.id in self._seen or each.op == "NextIteration"
            for each in self._edit.graph.predecessors(node)
        )

    def _push(self, node_id: NodeId) -> None:
        self._seen.add(node_id)
        self._due.append(node_id)

    def _refill(self) -> bool:
        for node_id in self._later:
            self._push(node_id)
        self._later.clear()
        if not self._due:
            for node_id in self._crowded.keys() - self._seen:
                if (node := self._edit.graph.get(node_id)) and self._is_ready(node):
                    self._push(node_id)
        return bool(self._due)
