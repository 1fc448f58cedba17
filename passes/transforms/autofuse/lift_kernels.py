from passes._support.wording import count, listed
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Graph, Input, Node, dtypes
from passes.ir.node import Replaced
from passes.ir.records import updated
from passes.ops.kernel.nested import exact_shape
from passes.transforms.autofuse.kernel_nodes import KERNEL_OP, KINDS, PART_SIZES
from passes.transforms.autofuse.lowering.operators import kind_of
from passes.transforms.operators._deletion import copy_control_successors

_WIDE_ROW_BYTES = 512


class LiftKernels(NodePass):
    """Turns a kernel that was never fused and holds fewer than two operators back into those operators.

    Reshapes do not count. A kernel stays all the same if it holds a slice and anything else, if it does
    without an input that is not constant, or if it is a transpose that leaves rows of 512 bytes in place.
    """

    ops = (KERNEL_OP,)
    departures = ("No file holds the operators that a kernel replaced, so a kernel that was saved stays.",)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (parts := len(node.attrs.get(PART_SIZES, ()))) > 1:
            return Declined(f"it was fused from {parts} kernels")
        if (replaced := node.replaced) is None:
            return Declined("the operators that it replaced are not known: no file holds them")
        operators = [each for each in replaced.nodes if kind_of(each.op)]
        computing = [each.op for each in operators if kind_of(each.op) != "reshape"]
        if len(computing) > 1:
            return Declined(f"it holds {count(len(computing), 'operator')}: {listed(computing)}")
        if reason := _reason_to_stay(node, replaced, operators):
            return Declined(reason, met=1)
        _restore(node, replaced, edit)
        return Applied(
            f"Lift {listed([each.op for each in operators])} out of its kernel",
            f"{node.name} was never fused, and a kernel of "
            f"{'one operator' if computing else 'reshapes alone'} "
            "saves no memory traffic.",
        )


def _reason_to_stay(node: Node, replaced: Replaced, operators: list[Node]) -> str:
    if node.attrs.get("_disable_lifting"):
        return "it has the attribute _disable_lifting"
    if "slice" in node.attrs[KINDS] and len(operators) > 1:
        return "it holds a slice together with another operator"
    own = {each.id for each in replaced.nodes}
    for each in operators:
        for index, source in each.connected():
            if source.node not in own and source not in replaced.inputs:
                return f"it does without input {index} of {each.name}, which is not constant"
    if "transpose" in node.attrs[KINDS] and node.kernel is not None:
        row = (exact_shape(node.tensors[0]) or (0,))[-1]
        size = (dtypes.size_in_bytes(node.tensors[0].dtype, row) or 0) if isinstance(row, int) else 0
        if size >= _WIDE_ROW_BYTES and _keeps_last_dim(node.kernel):
            return f"its transpose leaves rows of {size:,} bytes in place"
    return ""


def _keeps_last_dim(kernel: Graph) -> bool:
    return all(node.views[0].axes[-1] == node.schedule[-1] for node in kernel.nodes if node.op == "Load")


def _restore(node: Node, replaced: Replaced, edit: Rewriter) -> None:
    sources = {old: node.source(index) for index, old in enumerate(replaced.inputs)}
    root = replaced.nodes[-1]
    for each in replaced.nodes:
        if each not in edit.graph:
            inputs = tuple(Input(source and sources.get(source, source), own) for source, own in each.inputs)
            edit.restore(
                updated(each, inputs=inputs, control_inputs=node.control_inputs if each is root else ())
            )
            edit.revisit(each)
    edit.replace_uses(node, root)
    copy_control_successors(edit, node, root)
    edit.remove(node)
