from passes._support.wording import shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Node, is_known
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._trans_ops import (
    NO_DATA,
    TransOp,
    bypass_with_its_constant,
    hidden_rearrangement,
)
from passes.transforms.operators._trust import unconfirmed


class NoUseReshapeRemove(NodePass):
    """Removes a Reshape to the shape that its input has already.

    Both shapes must be known. The shape constant goes too if nothing else reads it.
    """

    ops = ("Reshape",)
    faults = (
        read_in_source(
            "Only the stored shapes are compared, and in a padded format different origins can share one."
        ),
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (reshape := TransOp.of(node)) is None:
            return Declined(NO_DATA)
        before, after = reshape.before.shape, reshape.after.shape
        if not is_known(before + after):
            return Declined(f"{shape_text(before)} → {shape_text(after)} has an unknown dim")
        if before != after:
            return Declined(f"it does change the shape: {shape_text(before)} → {shape_text(after)}", met=1)
        if refusal := unconfirmed(node, edit, with_output=True):
            return refusal
        if fault := hidden_rearrangement(reshape):
            if self.corrected:
                return Declined(fault.cause, met=2)
            fault.report(edit, node)
        bypass_with_its_constant(edit, node)
        return Applied(f"Remove {node.name}", f"Its input is {shape_text(before)} already.")
