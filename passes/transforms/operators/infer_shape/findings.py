"""What shape inference tells the user: where it stops, and what it relied on."""

from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from passes import ops
from passes.engine import Declined, PassFailed, Rewriter, Severity
from passes.ir import ROOT, Array, Graph, Node, is_known
from passes.ir.order import ancestry
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import replacement_shape
from passes.ops.structure import CASES, IFS
from passes.transforms.operators._trust import default_on, is_resized, warn_of_default
from passes.transforms.operators.infer_shape.completion import derives

_FIRST_OBSTACLES: WeakKeyDictionary[Rewriter, dict[Severity, Node]] = WeakKeyDictionary()


def report_obstacle(node: Node, why: str, edit: Rewriter) -> None:
    """Only the first, since most later ones follow from it. Why not has them all."""
    first = _FIRST_OBSTACLES.setdefault(edit, {})
    if "warning" in first:
        return
    may_be_stale = is_resized(edit.graph) and not _reads_only_constants(node, edit.graph)
    severity: Severity = "warning" if may_be_stale else "note"
    if first.setdefault(severity, node) is node:
        stale = " An input was resized, so those may be stale." * may_be_stale
        edit.report(severity, node, f"This {node.op} is the first node to keep its shapes: {why}.{stale}")


def _reads_only_constants(node: Node, graph: Graph) -> bool:
    before = map(graph.node, ancestry(graph, [node], control=False))
    return all(each.op in CONSTANT_OPS or any(each.connected()) for each in before)


def refuse_invalid(node: Node, why: str, edit: Rewriter, corrected: bool) -> Declined:
    """Fails the pass, unless the node is in a branch, which may be just the one that is not taken."""
    if derives(edit, corrected) and (branch := _enclosing_branch(node, edit.graph)):
        edit.report("warning", node, f"The branch {branch} cannot run at these shapes: {why}.")
        return Declined(f"it cannot run at these shapes: {why}", met=1)
    if obstacle := _FIRST_OBSTACLES.get(edit, {}).get("warning"):
        why += f"; {obstacle.name} ({obstacle.op}) kept its old shapes, which may be the cause"
    raise PassFailed(why, node) from None


def _enclosing_branch(node: Node, graph: Graph) -> str | None:
    while node.scope != ROOT and (owners := graph.callers(node.scope)):
        if owners[0].op in IFS | CASES:
            return node.scope
        node = owners[0]
    return None


def report_defaults(
    node: Node, values: Sequence[Array | None], results: Sequence[ops.Operand], edit: Rewriter
) -> None:
    for index in range(len(node.inputs)):
        if (default := default_on(edit.graph, node, index)) is None:
            continue
        if not is_known(replacement_shape(edit.graph, default) or ()):
            warn_of_default(edit, node, default, "shape")
        elif values[index] is not None and _without(index, node, values) != results:
            warn_of_default(edit, node, default, "value")


def _without(index: int, node: Node, values: Sequence[Array | None]) -> list[ops.Operand] | None:
    with suppress(ops.Unsupported):
        return ops.infer(node, [None if at == index else each for at, each in enumerate(values)])
    return None
