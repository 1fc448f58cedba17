"""Nodes, and changes to them, in a line each."""

from passes.ir import Graph, Node, NodeChange, Tensor, View
from passes.ir.expressions import list_text, to_text
from passes.ir.graph import axis_labels
from passes.ir.node import port_text

SIGNS = {"added": "+", "removed": "-", "changed": "~", "rewired": ">"}


def output_text(output: Tensor | View, graph: Graph) -> str:
    if isinstance(output, View):
        if not output.axes:
            return output.dtype
        labels = dict(enumerate(axis_labels(graph)))
        axes = ", ".join(labels.get(axis, str(axis)) for axis in output.axes)
        return (
            f"{output.dtype} [{axes}] repeats {list_text(output.repeats)} strides {list_text(output.strides)}"
        )
    text = f"{output.dtype} {output.format} {list_text(output.shape)}"
    if (output.origin_format, output.model_shape) != (output.format, output.shape):
        text += f" from {output.origin_format} {list_text(output.model_shape)}"
    return text if output.symbolic_shape is None else f"{text} = {list_text(output.symbolic_shape)}"


def node_text(node: Node, graph: Graph) -> str:
    """``sum = Add(x, split:1): float32 ND [2, 3]``."""
    sources = (
        "none" if source is None else port_text(graph.node(source.node).name, source.output)
        for source, _ in node.inputs
    )
    outputs = "; ".join(output_text(each, graph) for each in node.outputs)
    return f"{node.name} = {node.op}({', '.join(sources)}){f': {outputs}' if outputs else ''}"


def change_text(change: NodeChange, before: Graph, after: Graph) -> str:
    from passes.analysis import node_differences  # `show` starts without the analyses

    sign = SIGNS[change.mark]
    if change.before is None or change.after is None:
        return f"{sign} {node_text(change.node, after if change.after else before)}"
    found = node_differences(change.before, change.after, before, after)
    telling = [each for each in found if not each.bookkeeping] or found
    return f"{sign} {change.node.name}: {'; '.join(map(str, telling))}".removesuffix(": ")


def axis_table_text(graph: Graph) -> str:
    return ", ".join(f"{axis.name}: {to_text(axis.size)}" for axis in graph.axes)
