"""Callers supply the same inputs, and get the same outputs, after a step as before it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from passes._support.wording import count
from passes.analysis.checks.invariants import descriptions
from passes.analysis.checks.invariants.breach import Breach, breach
from passes.ir import ROOT, Graph, Node, NodeChange, Tensor
from passes.ir.node import touched_inputs
from passes.ops.kernel import KERNEL_INPUTS
from passes.ops.structure import GRAPH_INPUTS

INPUT_OPS = GRAPH_INPUTS | KERNEL_INPUTS
OUTPUT_OPS = frozenset({"NetOutput", "Output"})
_RULE = "inputs and outputs are kept"


def of_change(
    before: Graph, after: Graph, changes: Iterable[NodeChange], only_shapes: bool
) -> Iterator[Breach]:
    changes = list(changes)
    # A subgraph's ends may change together with the ports of its caller.
    agreed = {scope for each in changes if _has_new_ports(each) for scope in each.node.subgraphs}
    ends = [
        each
        for each in changes
        if (_is_end(each.before, after) or _is_end(each.after, before)) and each.node.scope not in agreed
    ]
    old = [each.before for each in ends if each.before and _is_end(each.before, after)]
    new = [each.after for each in ends if each.after and _is_end(each.after, before)]
    for node in _unmatched(old, new, after):
        yield breach(_RULE, "error", node, f"The graph loses this {_role(node)}.")
    for node in _unmatched(new, old, before):
        yield breach(_RULE, "error", node, f"The graph gains this {_role(node)}.")
    for change in ends:
        if change.before and change.after and not only_shapes:
            yield from _redescribed(before, change.before, change.after)


def _has_new_ports(change: NodeChange) -> bool:
    if not (change.before and change.after and change.after.subgraphs):
        return False
    old, new = (
        ([each.tensor for each in node.inputs], node.outputs) for node in (change.before, change.after)
    )
    return old != new


def _is_end(node: Node | None, other: Graph) -> bool:
    """The ends of a subgraph come and go with it."""
    if node is None or (node.op not in INPUT_OPS and node.op not in OUTPUT_OPS):
        return False
    return node.scope == ROOT or node.scope in other.header.subgraphs


def _role(node: Node) -> str:
    index = f" (index {node.attrs['index']})" if "index" in node.attrs else ""
    return f"{'input' if node.op in INPUT_OPS else 'output'}{index}"


def _identity(node: Node) -> Hashable:
    """Callers know an end by its index, or failing that by its name."""
    fallback = "" if node.op == "NetOutput" else node.name
    return node.scope, node.op, str(node.attrs.get("index", fallback))


def _unmatched(nodes: list[Node], others: list[Node], other: Graph) -> list[Node]:
    """Several nodes of a kernel may name one buffer, so an unchanged one can stand in for a node."""
    spare = Counter(map(_identity, others))
    missing = [node for node in nodes if not spare[_identity(node)]]
    if missing and other.level == "kernel":
        present = set(map(_identity, other.nodes))
        return [node for node in missing if _identity(node) not in present]
    return missing


def _redescribed(before: Graph, old: Node, new: Node) -> Iterator[Breach]:
    if before.level == "kernel":
        for was, now in zip(old.views, new.views, strict=False):
            if was.dtype != now.dtype:
                yield breach(_RULE, "error", new, f"This {_role(old)} was {was.dtype} and is {now.dtype}.")
        return
    if old.op == "NetOutput" and len(old.inputs) != len(new.inputs):
        results = count(len(old.inputs), "result")
        yield breach(_RULE, "error", new, f"The graph had {results} and now has {len(new.inputs)}.")
    for index, left, right in _seen_outside(old, new):
        if left and right and left is not right and not descriptions.agree(left, right):
            what = f"Result {index}" if old.op == "NetOutput" else "This input"
            message = f"{what} was {descriptions.text(left)} and is now {descriptions.text(right)}."
            yield breach(_RULE, "error", new, message)


def _seen_outside(old: Node, new: Node) -> Iterable[tuple[int, Tensor | None, Tensor | None]]:
    if old.op != "NetOutput":
        return ((at, *pair) for at, pair in enumerate(zip(old.tensors, new.tensors, strict=False)))
    shared = (at for at in touched_inputs(old, new) if at < min(len(old.inputs), len(new.inputs)))
    return ((at, old.inputs[at].tensor, new.inputs[at].tensor) for at in shared)
