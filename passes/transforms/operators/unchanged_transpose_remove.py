from passes._support.wording import shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.formats.names import has_own_format
from passes.ir import UNKNOWN_RANK, Node, Shape, Tensor
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._reporting import Fault
from passes.transforms.operators._trans_ops import NO_DATA, TransOp, bypass_with_its_constant, permutation_of
from passes.transforms.operators._trust import unconfirmed


class UnchangedTransposeRemove(NodePass):
    """Removes a Transpose that moves only axes of size 1, and so moves no element.

    Its perm must be a constant. That constant goes too if nothing else reads it. TransposeD is not covered.
    """

    ops = ("Transpose",)
    faults = (
        read_in_source(
            "Only the stored dims are examined, even where the perm speaks of an origin in another order."
        ),
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (transpose := TransOp.of(node)) is None:
            return Declined(NO_DATA)
        shape = transpose.before.shape
        if (perm := permutation_of(node, edit.graph)) is None:
            return Declined("its perm is not a constant whose value is known")
        if shape == UNKNOWN_RANK or len(perm) != len(shape):
            return Declined(
                f"its perm {shape_text(perm)} does not have the rank of its input {shape_text(shape)}", met=1
            )
        if (axis := _first_moved(perm, shape)) is not None:
            return Declined(
                f"its perm {shape_text(perm)} moves axis {axis} of {shape_text(shape)}, which is not 1", met=2
            )
        if refusal := unconfirmed(node, edit):
            return refusal
        if fault := _moves_origin(perm, transpose.before, transpose.after):
            if self.corrected:
                return Declined(fault.cause, met=3)
            fault.report(edit, node)
        bypass_with_its_constant(edit, node)
        return Applied(
            f"Remove {node.name}",
            f"The perm {shape_text(perm)} moves no axis of {shape_text(shape)} but those of size 1.",
        )


def _first_moved(perm: Shape, shape: Shape) -> int | None:
    return next((axis for axis, dim in enumerate(shape) if perm[axis] != axis and dim != 1), None)


def _moves_origin(perm: Shape, before: Tensor, after: Tensor) -> Fault | None:
    origin = before.model_shape
    if before.format != after.format or not has_own_format(before):
        return None
    if len(origin) == len(perm) and _first_moved(perm, origin) is not None:
        return Fault(
            "warning", f"the perm {shape_text(perm)} does move elements of the origin {shape_text(origin)}"
        )
    return None
