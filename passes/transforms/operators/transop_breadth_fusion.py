from collections.abc import Hashable

from passes._support.wording import shape_text
from passes.engine import Declined, Pass, Rewriter
from passes.ir import UNKNOWN_RANK, Graph, Node, Tensor
from passes.ir.attributes import own_attributes
from passes.transforms._evidence import read_in_source
from passes.transforms._sorting import from_sources
from passes.transforms.operators._deletion import absorb, wait_for
from passes.transforms.operators._reporting import Fault, format_text, layout_text
from passes.transforms.operators._trans_ops import TransOp, constant_producer, permutation_of
from passes.transforms.operators._twins import Shown, Traits, Twins, attributes, node_set
from passes.transforms.operators._vocabulary import STREAM_LABEL

_COMPARED = {
    "Cast": ("dtype",),
    "TransData": ("dtype", "format", "shape"),
    "Transpose": ("format", "shape"),
    "TransposeD": ("format", "shape"),
    "ExpandDims": ("format", "shape"),
    "ReFormat": ("format",),
    "UnsqueezeV2": (),
}
"""What is compared of input 0 and output 0. For the other trans ops it is the shape."""


class TransopBreadthFusion(Pass):
    """Merges equal conversions of one tensor, so that it is converted once for all of its consumers.

    The trans ops must be of one type, have only constants on their other inputs, and agree in what that
    type changes: the dtype for Cast, the shape for Reshape, and so on. The graph is sorted depth first,
    and the first in that order survives; of two on one output that is the one that was linked later. The
    first consumer of each removed op waits for all that the op waited for.
    """

    faults = (
        "For UnsqueezeV2 neither shapes nor axes are compared, so two with different axes are merged.",
        read_in_source("Unknown dims count as equal, so Reshapes to different dynamic shapes are merged."),
    )

    def run(self, edit: Rewriter) -> None:
        twins = Twins(edit)
        edit.sort(from_sources(edit.graph))
        for each in edit.graph.nodes:
            node = edit.graph.node(each)
            if (conversion := TransOp.of(node)) is None:
                continue
            edit.visit(node)
            if refusal := _variable_input(node, edit.graph):
                edit.decline(node, refusal)
                continue
            traits = _traits(conversion, edit.graph)
            if self.corrected:
                traits = {**traits, "what it does": _effect(conversion, edit.graph)}
            twin = twins.earlier(node, (node.op, conversion.source), traits)
            if twin and (survivor := TransOp.of(twin)):
                _merge(conversion, survivor, edit)


def _variable_input(node: Node, graph: Graph) -> Declined | None:
    for index, source in node.connected():
        if index and not constant_producer(node, index, graph):
            producer = graph.node(source.node)
            return Declined(f"input {index} comes from {producer.name}, which is not a constant", at=producer)
    if node.op in ("Transpose", "TransposeD") and permutation_of(node, graph) is None:
        return Declined("its permutation is not known")
    return None


def _traits(conversion: TransOp, graph: Graph) -> Traits:
    node = conversion.node
    traits: dict[str, Hashable] = {
        "stream label": str(node.attrs.get(STREAM_LABEL) or "none"),
        "controlling Identity nodes": node_set(
            [e for e in graph.control_predecessors(node) if e.op == "Identity"]
        ),
    }
    for name in _COMPARED.get(node.op, ("shape",)):
        traits[name] = f"{_field(conversion.before, name)} → {_field(conversion.after, name)}"
    if node.op in ("Transpose", "TransposeD"):
        traits["permutation"] = shape_text(permutation_of(node, graph) or ())
    return traits


def _field(tensor: Tensor, name: str) -> str:
    return {"dtype": tensor.dtype, "format": format_text(tensor), "shape": shape_text(tensor.shape)}[name]


def _effect(conversion: TransOp, graph: Graph) -> Shown:
    """What decides the result besides the traits that the original compares."""
    node, after = conversion.node, conversion.after
    if node.op in ("Cast", "ReFormat", "TransData", "Transpose", "TransposeD"):
        return Shown(None, "")
    if after.shape != UNKNOWN_RANK and sum(dim < 0 for dim in after.shape) <= 1:
        return Shown(after.shape, shape_text(after.shape))
    arguments = own_attributes(node.attrs)
    values = {
        str(index): graph.node(port.node).attrs.get("value") for index, port in node.connected() if index
    }
    constants = [graph.node(port.node).name for index, port in node.connected() if index]
    return Shown(attributes(arguments | values), ", ".join(constants) or str(attributes(arguments)))


def _merge(twin: TransOp, survivor: TransOp, edit: Rewriter) -> None:
    graph, node, kept = edit.graph, twin.node, survivor.node
    mine, its = _effect(twin, graph), _effect(survivor, graph)
    if mine != its:
        certain = node.op == "UnsqueezeV2"
        cause = f"{node.name} and {kept.name} differ: {mine} against {its}"
        Fault("error" if certain else "warning", cause).report(edit, kept)
    if consumers := graph.consumers(node):
        wait_for(edit, consumers[0], graph.predecessors(node))
    else:
        wait_for(edit, kept, graph.control_predecessors(node))
    absorb(edit, kept, node)
    result = twin.after.dtype if node.op == "Cast" else layout_text(twin.after)
    edit.step(
        f"Merge {node.name} into {kept.name}",
        f"Both are a {node.op} of {graph.node(twin.source.node).name} that gives {result}; one is enough.",
    )
