from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.formats.blocks import show
from passes.ir import UNKNOWN_RANK, Node, Shape, Tensor
from passes.transforms.operators._reporting import Fault
from passes.transforms.operators._trans_ops import (
    NO_DATA,
    Conversion,
    bypass_with_its_constant,
    permutation_of,
)


class UnchangedTransposeRemove(NodePass):
    """Removes a Transpose that moves only axes of size 1, and so moves no element.

    Its perm must be a constant. That constant goes too if nothing else reads it. TransposeD is not covered.
    """

    ops = ("Transpose",)
    faults = ("Only the stored dims are examined, even where the perm speaks of an origin in another order.",)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (transpose := Conversion.of(node)) is None:
            return Declined(NO_DATA)
        shape = transpose.before.shape
        if (perm := permutation_of(node, edit.graph)) is None:
            return Declined("its perm is not a constant whose value is known")
        if shape == UNKNOWN_RANK or len(perm) != len(shape):
            return Declined(f"its perm {show(perm)} does not have the rank of its input {show(shape)}", met=1)
        if (axis := _first_moved(perm, shape)) is not None:
            return Declined(
                f"its perm {show(perm)} moves axis {axis} of {show(shape)}, which is not 1", met=2
            )
        if fault := _moves_origin(perm, transpose.before, transpose.after):
            if self.corrected:
                return Declined(fault.cause, met=3)
            fault.report(edit, node)
        bypass_with_its_constant(edit, node)
        return Applied(
            f"Remove {node.name}",
            f"The perm {show(perm)} moves no axis of {show(shape)} but those of size 1.",
        )


def _first_moved(perm: Shape, shape: Shape) -> int | None:
    return next((axis for axis, dim in enumerate(shape) if perm[axis] != axis and dim != 1), None)


def _moves_origin(perm: Shape, before: Tensor, after: Tensor) -> Fault | None:
    origin = before.model_shape
    if before.format != after.format or before.format in ("ND", before.origin_format):
        return None
    if len(origin) == len(perm) and _first_moved(perm, origin) is not None:
        return Fault("warning", f"the perm {show(perm)} does move elements of the origin {show(origin)}")
    return None
