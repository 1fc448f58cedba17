from dataclasses import replace

from passes._support.wording import shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.formats.names import LETTERED
from passes.ir import Graph, Input, Node, is_known
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import copy_control_successors, wait_for
from passes.transforms.operators._reporting import Fault, layout_text, name_of_new_node, several
from passes.transforms.operators._trans_ops import NO_DATA, TransOp, permutation_of


class TransposeTransdata(NodePass):
    """Folds a transpose from one format to another into the TransData that follows it.

    A TransData can start from NHWC as well as from NCHW, so transposing first is wasted work. The
    TransData reads the transpose's input and takes both names; the transpose goes if nothing else reads it.
    """

    ops = ("Transpose", "TransposeD")
    faults = (
        "The perm is never read: the transpose is trusted to do just what its two formats say.",
        read_in_source("The new name is not checked to be free."),
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (transpose := TransOp.of(node)) is None:
            return Declined(NO_DATA)
        _, source, before, after = transpose
        if not is_known(before.shape + after.shape):
            return Declined(f"{shape_text(before.shape)} → {shape_text(after.shape)} has an unknown dim")
        if before.format == after.format:
            return Declined(f"its input and output are both {before.format}, so it converts no format", met=1)
        reason = "Nothing reads it."
        if edit.graph.uses(node):
            followers = _followers(transpose, edit.graph)
            if isinstance(followers, Declined):
                return followers
            if fault := _unexpected_permutation(transpose, edit.graph):
                if self.corrected:
                    return Declined(fault.cause, met=5)
                fault.report(edit, node)
            for follower in followers:
                self._fuse(transpose, follower, edit)
            names = several(each.node for each in followers)
            reason = f"{names} can start from {before.format} directly, without going through {after.format}."
        if edit.graph.uses(node):
            return Applied(f"Bypass {node.name}", reason)
        copy_control_successors(edit, node, edit.graph.node(source.node))
        edit.revisit(*edit.graph.predecessors(node), *edit.graph.successors(node))
        edit.remove(node)
        return Applied(f"Drop {node.name}", reason)

    def _fuse(self, transpose: TransOp, transdata: TransOp, edit: Rewriter) -> None:
        node, source, before, _ = transpose
        described = replace(transdata.before, format=before.format, shape=before.shape)
        fused = edit.update(
            transdata.node,
            name=name_of_new_node(edit, node.name + transdata.node.name, transdata.node, self.corrected),
            inputs=(Input(source, described), *transdata.node.inputs[1:]),
            attrs={**transdata.node.attrs, "src_format": before.format},
        )
        perm = edit.graph.producer(node, 1)
        wait_for(edit, fused, edit.graph.control_predecessors(node) + ([perm] if perm else []))
        edit.explain(fused, f"it takes the input format and shape of {node.name}")
        edit.revisit(fused)


def _followers(transpose: TransOp, graph: Graph) -> list[TransOp] | Declined:
    node, _, before, after = transpose
    if before.format == "ND":
        return Declined("its input is ND, which does not tell a TransData where the axes are", met=2)
    readers = (graph.node(use.node) for use in graph.uses(node.port()) if use.input == 0)
    candidates = [found for each in readers if each.op == "TransData" and (found := TransOp.of(each))]
    if not candidates:
        return Declined(f"no TransData reads it; its consumers are {several(graph.consumers(node))}", met=3)
    if fitting := [each for each in candidates if layout_text(each.before) == layout_text(after)]:
        return fitting
    other = candidates[0]
    reason = f"it gives {layout_text(after)}, but {other.node.name} reads {layout_text(other.before)}"
    return Declined(reason, at=other.node, met=4)


def _unexpected_permutation(transpose: TransOp, graph: Graph) -> Fault | None:
    node, _, before, after = transpose
    formats = f"{before.format} → {after.format}"
    if (perm := permutation_of(node, graph)) is None:
        return Fault("warning", f"its perm is not known, so it may do something other than {formats}")
    rank = len(before.shape)
    if (
        before.format not in LETTERED
        or sorted(before.format) != sorted(after.format)
        or len(after.format) != rank
    ):
        return Fault("warning", f"{formats} does not say that the axes move by its perm {shape_text(perm)}")
    implied = tuple(before.format.index(letter) for letter in after.format)
    wide = {axis for axis, dim in enumerate(before.shape) if dim != 1}
    same_order = [axis % rank for axis in perm if axis % rank in wide] == [a for a in implied if a in wide]
    if same_order and tuple(before.shape[axis] for axis in implied) == after.shape:
        return None
    return Fault("error", f"its perm is {shape_text(perm)}, while {formats} means {shape_text(implied)}")
