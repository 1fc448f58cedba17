from passes._support.wording import shape_text
from passes.engine import Declined, Pass, Rewriter
from passes.ir import Graph, Node, Tensor, is_known
from passes.ir.order import topological
from passes.transforms.operators._deletion import absorb
from passes.transforms.operators._folding import has_folding_kernel
from passes.transforms.operators._reporting import Fault, layout_text, several
from passes.transforms.operators._twins import Traits, Twins, attributes, node_set, sources
from passes.transforms.operators._vocabulary import NO_NEED_TO_FOLD, draws_at_random


class CommonSubexpressionElimination(Pass):
    """Merges nodes that apply the same op to the same inputs, so that the work is done once.

    They must agree in their inputs, in order (a + b is not b + a), in the descriptions of those, in their
    control predecessors and in every attribute. Only ops with a folding kernel take part, which keeps
    stateful and unknown ones out. The earlier node survives, and then its consumers may merge in turn.
    """

    aliases = ("cse",)
    faults = (
        "The outputs are not compared, so nodes that store their results differently are merged.",
        "Having a folding kernel is taken to mean having no state, which fails for a Dropout in training.",
    )

    def run(self, edit: Rewriter) -> None:
        twins = Twins(edit)
        for each in topological(edit.graph, None):
            node = edit.graph.node(each)
            first_source = next((source for _, source in node.connected()), None)
            if first_source is None:
                continue
            edit.visit(node)
            if not has_folding_kernel(node.op):
                edit.decline(node, Declined(f"{node.op} has no folding kernel, so it may have a state"))
            elif NO_NEED_TO_FOLD in node.attrs:
                edit.decline(node, Declined(f"it has the attribute {NO_NEED_TO_FOLD}"))
            elif twin := twins.earlier(node, (node.op, first_source), _traits(node, edit.graph)):
                self._merge(node, twin, edit)

    def _merge(self, node: Node, twin: Node, edit: Rewriter) -> None:
        if fault := _different_draws(node, twin, edit.graph) or _different_result(node, twin):
            if self.corrected:
                edit.decline(node, Declined(fault.cause, at=twin, met=6))
                return
            fault.report(edit, twin)
        read = several(edit.graph.producers(node))
        absorb(edit, twin, node)
        edit.step(f"Merge {node.name} into {twin.name}", f"Both compute the same {node.op} of {read}.")


def _traits(node: Node, graph: Graph) -> Traits:
    return {
        "inputs": sources(node, graph),
        "input descriptions": ", ".join(_described(each.tensor) for each in node.inputs),
        "control predecessors": node_set(graph.control_predecessors(node)),
        "attributes": attributes(node.attrs),
        "the number of outputs": len(node.outputs),
    }


def _described(tensor: Tensor | None) -> str:
    if tensor is None:
        return "none"
    return f"{layout_text(tensor)} from {tensor.origin_format} {shape_text(tensor.model_shape)}"


def _different_draws(node: Node, twin: Node, graph: Graph) -> Fault | None:
    cause = f"{node.name} and {twin.name} may be in training mode, where each draws a mask of its own"
    return Fault("error", cause) if draws_at_random(node, graph) else None


def _different_result(node: Node, twin: Node) -> Fault | None:
    for mine, its in zip(node.tensors, twin.tensors, strict=True):
        reshaped = mine.shape != its.shape and is_known(mine.shape + its.shape)
        if reshaped or (mine.dtype, mine.format, mine.groups) != (its.dtype, its.format, its.groups):
            same_bytes = (mine.dtype, mine.shape) == (its.dtype, its.shape)
            relabelled = same_bytes and "ND" in (mine.format, its.format)
            one, other = (f"{each.dtype} {layout_text(each)}" for each in (mine, its))
            return Fault(
                "note" if relabelled else "error", f"{node.name} gives {one} and {twin.name} {other}"
            )
    return None
