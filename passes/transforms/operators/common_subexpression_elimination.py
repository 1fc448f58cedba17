from collections import Counter, deque

from passes._support.wording import shape_text
from passes.engine import Declined, Pass, Rewriter
from passes.ir import Graph, Node, NodeId, Tensor, is_known
from passes.ops.structure import FAN_OUT_ORDER
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import absorb
from passes.transforms.operators._folding import has_folding_kernel
from passes.transforms.operators._reporting import Fault, layout_text, several
from passes.transforms.operators._twins import Traits, Twins, attributes, control_predecessors, sources
from passes.transforms.operators._vocabulary import NO_NEED_TO_FOLD, draws_at_random


class CommonSubexpressionElimination(Pass):
    """Merges nodes that apply the same op to the same inputs, so that the work is done once.

    They must agree in their inputs, in order (a + b is not b + a), in the descriptions of those, in their
    control predecessors and in every attribute. Only ops with a folding kernel take part, which keeps
    stateful and unknown ones out. Candidates wait in a queue, and the first of them survives. Its consumers
    then join the queue, so merges cascade.
    """

    aliases = ("cse",)
    faults = (
        read_in_source(
            "The outputs are not compared, so nodes that store their results differently are merged."
        ),
        read_in_source(
            "Having a folding kernel is taken to mean having no state, which fails for a Dropout in training."
        ),
    )

    def run(self, edit: Rewriter) -> None:
        twins, queue = Twins(edit), deque(_with_siblings(edit.graph))
        queued = set(queue)
        for node in edit.graph.nodes:
            if node.id not in queued and any(node.connected()):
                edit.decline(
                    node, _why_kept_out(node) or Declined(f"no other {node.op} reads the same output")
                )
        survivors: set[NodeId] = set()
        while queue:
            queued.remove(node_id := queue.popleft())
            edit.visit(node := edit.graph.node(node_id))
            family = node.op, next(source for _, source in node.connected())
            if refusal := _why_kept_out(node):
                edit.decline(node, refusal)
            elif twin := twins.earlier(node, family, _traits(node, edit.graph)):
                # The survivor's own consumers need to be queued only once.
                readers = [*(() if twin.id in survivors else edit.graph.uses(twin)), *edit.graph.uses(node)]
                if self._merge(node, twin, edit):
                    survivors.add(twin.id)
                    fresh = dict.fromkeys(use.node for use in readers if use.node not in queued)
                    queue.extend(fresh)
                    queued.update(fresh)

    def _merge(self, node: Node, twin: Node, edit: Rewriter) -> bool:
        if fault := _different_draws(node, twin, edit.graph) or _different_result(node, twin):
            if self.corrected:
                edit.decline(node, Declined(fault.cause, at=twin, met=6))
                return False
            fault.report(edit, twin)
        read = several(edit.graph.producers(node))
        absorb(edit, twin, node)
        return edit.step(f"Merge {node.name} into {twin.name}", f"Both compute the same {node.op} of {read}.")


def _with_siblings(graph: Graph) -> list[NodeId]:
    """The nodes that read an output together with another node of their op."""
    reads = {node.id: {(node.op, source) for _, source in node.connected()} for node in graph.nodes}
    readers = Counter(each for own in reads.values() for each in own)
    return [node for node, own in reads.items() if any(readers[each] > 1 for each in own)]


def _why_kept_out(node: Node) -> Declined | None:
    if not has_folding_kernel(node.op):
        return Declined(f"{node.op} has no folding kernel, so it may have a state")
    return Declined(f"it has the attribute {NO_NEED_TO_FOLD}") if NO_NEED_TO_FOLD in node.attrs else None


def _traits(node: Node, graph: Graph) -> Traits:
    return {
        "inputs": sources(node, graph),
        "input descriptions": ", ".join(_described(each.tensor) for each in node.inputs),
        "control predecessors": control_predecessors(node, graph),
        "attributes": attributes({name: each for name, each in node.attrs.items() if name != FAN_OUT_ORDER}),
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
