from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import Node

_PORTS = ("x", "mask", "value")


class MaskedFillInputReorder(NodePass):
    """Turns MaskedFill(x, mask, value) into Select(mask, value, x).

    Both give `value` where the mask is set and `x` elsewhere. The node keeps its name and its output.
    """

    level = "kernel"
    ops = ("MaskedFill",)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if len(node.inputs) < len(_PORTS):
            return Declined(f"it has {count(len(node.inputs), 'input')}, and needs x, mask and value")
        names = []
        for index, port in enumerate(_PORTS):
            if (producer := edit.graph.producer(node, index)) is None:
                raise PassFailed(f"its input {index} ({port}) is not connected", node)
            names.append(producer.name)
        x, mask, value = node.inputs[: len(_PORTS)]
        edit.update(
            node, op="Select", inputs=(mask, value, x), input_names=node.input_names and ("x1", "x2", "x3")
        )
        return Applied(
            f"Turn {node.name} into a Select",
            "It gives {2} where {1} is set and {0} elsewhere, which is Select({1}, {2}, {0}).".format(*names),
        )
