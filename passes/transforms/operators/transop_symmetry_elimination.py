from math import prod

from passes._support.wording import shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import UNKNOWN_RANK, Graph, Node, Tensor, is_known
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import copy_control_successors, isolate_and_delete, wait_for
from passes.transforms.operators._reporting import Fault, format_text, layout_text, several
from passes.transforms.operators._trans_ops import NO_DATA, TransOp, narrowing, permutation_of

_UNDONE_BY = {
    "TransData": "TransData",
    "TransposeD": "TransposeD",
    "Reshape": "Reshape",
    "ReFormat": "ReFormat",
    "Cast": "Cast",
    "SqueezeV2": "UnsqueezeV2",
    "UnsqueezeV2": "SqueezeV2",
}


class TransopSymmetryElimination(NodePass):
    """Cancels a conversion against a following one that undoes it.

    The pair must end on the dtype, format and shape that it began with, and the first must not be lossy.
    The second's consumers then read the original tensor, and the first goes too if nothing else reads it.
    This is what keeps activations blocked from one convolution to the next. Transpose is not covered,
    only TransposeD.
    """

    ops = tuple(_UNDONE_BY)
    faults = (
        "Narrowing does not count as lossy, so float32 → float16 → float32 is removed as harmless.",
        read_in_source(
            "A TransData pair that ends on another shape of the same bytes goes, so edge ends disagree."
        ),
        read_in_source("The shapes between the two are not compared."),
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (first := TransOp.of(node)) is None:
            return Declined(NO_DATA)
        cancelled, refusals = [], []
        for use in edit.graph.uses(node.port()):
            second = TransOp.of(edit.graph.node(use.node)) if use.input == 0 else None
            if second is None or second.node.op != _UNDONE_BY[node.op]:
                continue
            if refusal := self._cancel(first, second, edit):
                refusals.append(refusal)
            else:
                cancelled.append(second.node)
        if not cancelled:
            readers = several(f"{each.name} ({each.op})" for each in edit.graph.consumers(node))
            none_follows = Declined(f"no {_UNDONE_BY[node.op]} reads it; its consumers are {readers}")
            return max(refusals, key=lambda each: each.met, default=none_follows)
        trip = " → ".join(_state(node, each) for each in (first.before, first.after, first.before))
        if readers_left := edit.graph.consumers(node):
            return Applied(
                f"Bypass {several(cancelled)}",
                f"{trip} leads nowhere. {node.name} stays for {several(readers_left)}.",
            )
        copy_control_successors(edit, node, edit.graph.node(first.source.node))
        isolate_and_delete(edit, node)
        return Applied(f"Cancel {several([node, *cancelled])}", f"{trip} ends where it began.")

    def _cancel(self, first: TransOp, second: TransOp, edit: Rewriter) -> Declined | None:
        if refusal := _asymmetry(first, second, edit.graph):
            return refusal
        if fault := _fault(first, second):
            if self.corrected:
                return Declined(fault.cause, at=second.node, met=9)
            fault.report(edit, first.node)
        others = [edit.graph.node(source.node) for index, source in first.node.connected() if index]
        edit.connect(first.source, second.node, 0)
        wait_for(edit, second.node, edit.graph.control_predecessors(first.node) + others)
        isolate_and_delete(edit, second.node, [0])
        return None


def _state(node: Node, tensor: Tensor) -> str:
    if node.op == "Cast":
        return tensor.dtype
    return tensor.format if node.op in ("TransData", "ReFormat") else shape_text(tensor.shape)


def _asymmetry(first: TransOp, second: TransOp, graph: Graph) -> Declined | None:
    start, end, other = first.before, second.after, second.node
    if first.is_lossy:
        return Declined(f"{start.dtype} → {first.after.dtype} is lossy", met=1)
    if start.dtype != end.dtype:
        return Declined(f"it starts on {start.dtype}, but {other.name} ends on {end.dtype}", other, met=2)
    if other.op == "Cast":
        was, now = format_text(start), format_text(end)
        if was != now and "ND" not in (was, now):
            return Declined(f"it starts in {was}, but {other.name} ends in {now}", other, met=3)
        return None
    if _mirrors_in_memory(first, second):
        return None
    return _different_ends(first, second) or _different_arguments(first, second, graph)


def _different_ends(first: TransOp, second: TransOp) -> Declined | None:
    start, end, other = first.before, second.after, second.node
    if layout_text(start) != layout_text(end):
        return Declined(
            f"it starts on {layout_text(start)}, but {other.name} ends on {layout_text(end)}", other, met=3
        )
    if (given := format_text(first.after)) != (read := format_text(second.before)):
        return Declined(f"it gives {given}, but {other.name} reads {read}", other, met=4)
    if start.origin_format == end.origin_format and start.model_shape != end.model_shape:
        was, now = shape_text(start.model_shape), shape_text(end.model_shape)
        return Declined(f"the origin shape is {was} at the start, but {now} after {other.name}", other, met=5)
    if other.op in ("Reshape", "TransData") and start.shape == UNKNOWN_RANK:
        return Declined("the rank of its input is unknown", met=6)
    if other.op == "Reshape" and sum(dim < 0 for dim in start.shape) > 1:
        return Declined(
            f"{shape_text(start.shape)} has several unknown dims, which may come back changed", met=7
        )
    return None


def _different_arguments(first: TransOp, second: TransOp, graph: Graph) -> Declined | None:
    other = second.node
    if other.op == "TransposeD":
        there, back = permutation_of(first.node, graph), permutation_of(other, graph)
        if there is None or back is None:
            return Declined("one of the two has no perm", other, met=7)
        if sorted(back) != list(range(len(there))) or any(there[axis] != i for i, axis in enumerate(back)):
            return Declined(
                f"the perm {shape_text(back)} of {other.name} does not undo {shape_text(there)}", other, met=8
            )
    if other.op in ("SqueezeV2", "UnsqueezeV2"):
        mine, its = first.node.attrs.get("axis"), other.attrs.get("axis")
        if mine != its:
            return Declined(f"its axis is {mine}, but that of {other.name} is {its}", other, met=8)
    return None


def _mirrors_in_memory(first: TransOp, second: TransOp) -> bool:
    """Whether a pair between NCHW and NC1HWC0 ends on another shape whose bytes lie just as they began."""
    if first.node.op != "TransData" or first.before.shape == second.after.shape:
        return False
    ends = {
        first.before.format: (first.before, second.after),
        first.after.format: (first.after, second.before),
    }
    if ends.keys() != {"NCHW", "NC1HWC0"}:
        return False
    if any(_bytes_of(one) != _bytes_of(other) for one, other in ends.values()):
        return False
    one, two = (each.shape for each in ends["NCHW"])
    if not (len(one) == len(two) == 4 and is_known(one + two)):
        return False
    is_padded = prod(one) != prod(ends["NC1HWC0"][0].shape)
    return prod(one[2:]) == prod(two[2:]) and (one[1] == two[1] or not is_padded)


def _bytes_of(tensor: Tensor) -> tuple[str, str, int]:
    return format_text(tensor), tensor.dtype, prod(tensor.shape)


def _fault(first: TransOp, second: TransOp) -> Fault | None:
    start, end = first.before, second.after
    if fault := narrowing(start.dtype, [first.after.dtype]):
        return fault
    if first.node.op != "TransData":
        return None
    if start.shape != end.shape:
        was, now = shape_text(start.shape), shape_text(end.shape)
        return Fault("warning", f"the pair turns {was} into {now}: the bytes agree, but not the shapes")
    if first.after.shape != second.before.shape:
        given, read = layout_text(first.after), shape_text(second.before.shape)
        return Fault("warning", f"it gives {given}, which {second.node.name} reads as {read}")
    return None
