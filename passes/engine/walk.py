"""The order in which node passes meet the nodes."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from passes._support.cancelling import checkpoint
from passes._support.wording import count
from passes.engine.base import NodePass
from passes.engine.options import named_node
from passes.engine.outcomes import Applied, Declined, PassFailed, with_source
from passes.engine.queue import Queue
from passes.engine.rewriter import Rewriter
from passes.ir import ROOT, Node, NodeId
from passes.ops.structure import LOOPS

MAX_NESTING = 25
VISITS_PER_NODE = 10


class Walk:
    """Takes a group of node passes over a graph.

    A kernel's nodes are met once, in list order. An operator is met after its predecessors, and again
    whenever a pass asks for it. Operators that a pass adds are met too, without its asking.

    A loop can still widen the shapes in its body after they were first inferred. So if the group infers
    shapes, its other passes meet a loop's subgraphs only when the walk around the loop has ended.
    """

    def __init__(self, group: Sequence[NodePass], edit: Rewriter) -> None:
        self._group: list[tuple[NodePass, list[Node]]] = [(each, []) for each in group]
        """Each pass, with the nodes that it has rewritten."""
        self._edit = edit
        self._mixes_inference = len({each.only_shapes for each in group}) > 1
        self._held_back: dict[str, int] = {}
        """The subgraphs that only shape inference has met so far, with their depths."""
        # Kept here because listing a scope of an edited graph would sort the whole graph each time.
        self._members: dict[str, dict[NodeId, None]] = defaultdict(dict)
        for node in edit.graph.nodes:
            self._members[node.scope][node.id] = None

    def run(self) -> None:
        edit = self._edit
        for each, _ in self._group:
            edit.pass_name = each.name
            each.wanted_ops()  # If a pattern is faulty, the failure is to name its pass.
            if each.at is not None:
                self._require_fit(each, named_node(edit.graph, each.at))
        if edit.graph.level == "kernel":
            for listed in edit.graph.nodes:
                self._apply_group(edit.graph.get(listed))
        else:
            self._walk(ROOT, depth=0)
            while self._held_back:
                scope = next(iter(self._held_back))
                self._walk(scope, self._held_back.pop(scope))
        for each, rewritten in self._group:
            edit.pass_name = each.name
            edit.visit(None)
            each.after_walk(edit, rewritten)

    def _require_fit(self, each: NodePass, node: Node) -> None:
        if not each.looks_at(node):
            self._edit.decline(
                node, Declined(f"its op is {node.op}, not {' or '.join(sorted(each.wanted_ops()))}")
            )

    def _walk(self, scope: str, depth: int, only_shapes: bool = False) -> None:
        edit = self._edit
        if depth > MAX_NESTING:
            raise PassFailed(f"subgraphs are nested more than {MAX_NESTING} deep", edit.subject)
        queue = Queue(edit, scope, self._members[scope], self._is_looked_at)
        lately_fired: deque[str] = deque(maxlen=50)
        visits_left = VISITS_PER_NODE * queue.starting_size
        while visits_left and (node := queue.pop()):
            checkpoint()
            before, requests = edit.graph, queue.request_count
            lately_fired += self._visit(node, queue, only_shapes)
            survivor = node if edit.graph is before else edit.graph.get(node)
            if survivor and survivor.subgraphs:
                self._walk_subgraphs(survivor, depth + 1, only_shapes)
                lately_fired += self._visit(edit.graph.get(node), queue, only_shapes)
            queue.leave(node, before)
            # One rewrite may ask for hundreds of visits. Only those that lead to more can go on for ever.
            visits_left -= edit.graph is not before or queue.request_count != requests
        if queue.pop():
            busiest = ", ".join(name for name, _ in Counter(lately_fired).most_common()) or edit.pass_name
            self._warn(None, f"Did not settle in {VISITS_PER_NODE} visits per node: {busiest} kept going.")
        elif missed := queue.unseen():
            self._warn(missed[0], f"{count(len(missed), 'node')} on or behind a cycle could not be visited.")

    def _is_looked_at(self, node: Node) -> bool:
        return bool(node.subgraphs) or any(each.looks_at(node) for each, _ in self._group)

    def _walk_subgraphs(self, owner: Node, depth: int, only_shapes: bool) -> None:
        hold_back = self._mixes_inference and owner.op in LOOPS and not only_shapes
        for scope in owner.subgraphs:
            if hold_back:
                self._held_back[scope] = depth
            self._walk(scope, depth, only_shapes or hold_back)

    def _visit(self, node: Node | None, queue: Queue, only_shapes: bool) -> list[str]:
        edit = self._edit
        first_new = edit.graph.next_id
        fired = self._apply_group(node, only_shapes)
        for each in range(first_new, edit.graph.next_id):
            if added := edit.graph.get(each):
                self._members[added.scope][each] = None
                edit.revisit(added)
        queue.request(edit.take_requests())
        return fired

    def _warn(self, node: Node | None, message: str) -> None:
        self._edit.report("warning", node, message)
        self._edit.discard()

    def _apply_group(self, node: Node | None, only_shapes: bool = False) -> list[str]:
        """Returns the names of the passes that changed something."""
        edit, fired = self._edit, []
        for each, rewritten in self._group:
            if node is None or not each.looks_at(node) or (only_shapes and not each.only_shapes):
                continue
            before = edit.graph
            edit.pass_name = each.name
            edit.visit(node)
            if conclude(each.rewrite(node, edit), node, edit):
                rewritten.append(node)
                fired.append(each.name)
            if edit.graph is not before:
                node = edit.graph.get(node)
        return fired


def conclude(outcome: object, node: Node, edit: Rewriter) -> bool:
    """Act on what a node pass returned, and tell whether a step came of it."""
    if isinstance(outcome, Declined):
        edit.discard()
        edit.decline(node, outcome)
        return False
    if not isinstance(outcome, Applied):
        raise PassFailed(f"rewrite() must return Applied or Declined, not {outcome!r}", node)
    if edit.step(outcome.title, outcome.reason, source=outcome.source):
        return True
    said = f", although the pass applies ({outcome.title}: {outcome.reason})" if outcome.reason else ""
    edit.decline(node, with_source(Declined(f"it would change nothing{said}"), outcome.source))
    return False
