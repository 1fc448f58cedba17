from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Node, View
from passes.ops.kernel import CONSTANT_SOURCES
from passes.transforms.kernels._views import output_of
from passes.transforms.kernels._wording import sizes_text
from passes.transforms.kernels.pass_utils import NAME_CLASH_FAULT, PassUtils


class BroadcastConstToStore(NodePass):
    """Puts a Broadcast between a constant and the Store that it feeds.

    A Store copies a tensor to memory, and a Scalar, a ScalarData or an IndexExpr is only one value. The
    Broadcast takes the Store's schedule, dtype, axes, repeats and strides.
    """

    level = "kernel"
    ops = ("Store",)
    faults = (NAME_CLASH_FAULT,)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (port := node.source()) is None:
            return Declined("its input is not connected")
        source = edit.graph.node(port.node)
        if source.op not in CONSTANT_SOURCES:
            return Declined(f"its input is the {source.op} {source.name}, not a constant", source, met=1)
        view, name = output_of(node), f"scalar_broadcast_{node.name}"
        broadcast = PassUtils(edit, self.corrected).add_like(node, name, "Broadcast", port, after=None)
        edit.set_output(broadcast, 0, View(view.dtype, view.axes, view.repeats, view.strides))
        edit.connect(broadcast, node)
        edit.explain(broadcast, f"copies the view of {node.name}")
        return Applied(
            f"Broadcast {source.name} for {node.name}",
            f"{source.name} is one value, and {node.name} writes a tensor of "
            f"repeats {sizes_text(view.repeats)}.",
        )
