from collections.abc import Sequence
from dataclasses import replace

from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Graph, Node
from passes.ir.dtypes import UNDEFINED
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import isolate_and_delete
from passes.transforms.operators._reporting import Fault, name_of_new_node, several
from passes.transforms.operators._trans_ops import NO_DATA, TRANS_OPS, TransOp, narrowing, reblocking


class CastRemove(NodePass):
    """Removes a Cast to the same dtype, and Casts that together end on the dtype they began with.

    The second rule follows an unbranched chain of trans ops from the node that feeds it. Ops that only move
    elements do not care about their dtype, so they stay and take the chain's. A chain with a lossy Cast
    (to bool, or from a float to int32 or int64) is left alone.
    """

    faults = (
        "Narrowing does not count as lossy, so float32 → int8 → float32 is removed as if it changed nothing.",
        read_in_source(
            "A TransData in the chain keeps its shape, though the block size depends on the dtype."
        ),
        read_in_source("The new names are not checked to be free."),
    )

    def looks_at(self, node: Node) -> bool:
        return super().looks_at(node) and (node.op == "Cast" or node.op not in TRANS_OPS)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if node.op == "Cast":
            return _remove_if_idle(node, edit)
        if (edges := len(edit.graph.uses(node))) != 1:
            return Declined(f"it has {count(edges, 'outgoing data edge')}, and a chain starts from just one")
        chain = _chain_after(node, edit.graph)
        casts = [each.node for each in chain if each.node.op == "Cast"]
        if not casts:
            return Declined("no Cast follows it in a chain of trans ops")
        dtype = chain[0].before.dtype
        trip = " → ".join([dtype, *(each.after.dtype for each in chain if each.node.op == "Cast")])
        if chain[-1].after.dtype != dtype or dtype == UNDEFINED:
            return Declined(f"the chain after it goes {trip}, which is no round trip", at=casts[-1], met=1)
        if lossy := next((each for each in chain if each.is_lossy), None):
            step = f"{lossy.before.dtype} → {lossy.after.dtype}"
            return Declined(f"{step} in {lossy.node.name} is lossy", at=lossy.node, met=2)
        if fault := _fault(chain, dtype):
            if self.corrected:
                return Declined(fault.cause, at=casts[0], met=3)
            fault.report(edit, casts[0])
        for each in chain:
            if each.node.op == "Cast":
                isolate_and_delete(edit, each.node, [0])
            else:
                self._retype(each, dtype, casts[-1].name + each.node.name, edit)
        return Applied(f"Remove {several(casts)}", f"{trip} ends on the dtype that it began with.")

    def _retype(self, conversion: TransOp, dtype: str, name: str, edit: Rewriter) -> None:
        node, _, before, after = conversion
        edit.set_input_tensor(node, 0, replace(before, dtype=dtype))
        edit.set_output(node, 0, replace(after, dtype=dtype))
        edit.update(node, name=name_of_new_node(edit, name, node, self.corrected))
        edit.explain(node, f"with the Casts gone it works on {dtype}")


def _remove_if_idle(node: Node, edit: Rewriter) -> Outcome:
    if (cast := TransOp.of(node)) is None:
        return Declined(NO_DATA)
    if cast.before.dtype != cast.after.dtype:
        return Declined(f"it does change the dtype: {cast.before.dtype} → {cast.after.dtype}")
    if cast.before.dtype == UNDEFINED:
        return Declined("its dtypes are not known; infer-shape may find them")
    isolate_and_delete(edit, node, [0])
    return Applied(f"Remove {node.name}", f"Its input is {cast.before.dtype} already.")


def _chain_after(node: Node, graph: Graph) -> list[TransOp]:
    chain = []
    while len(uses := graph.uses(node)) == 1 and uses[0].input == 0:
        node = graph.node(uses[0].node)
        if (conversion := TransOp.of(node)) is None:
            break
        chain.append(conversion)
    return chain


def _fault(chain: Sequence[TransOp], dtype: str) -> Fault | None:
    reblocked = (reblocking(each, dtype) for each in chain if each.node.op == "TransData")
    return narrowing(dtype, [each.after.dtype for each in chain]) or next(filter(None, reblocked), None)
