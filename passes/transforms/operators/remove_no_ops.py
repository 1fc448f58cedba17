import numpy as np

from passes import ops
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import ROOT, Graph, Node, Port
from passes.ir.dtypes import UNDEFINED
from passes.ops.constants import small_array
from passes.ops.symbolic.derivation import Derivation
from passes.transforms.operators._deletion import remove_unread
from passes.transforms.operators._trans_ops import permutation_of
from passes.transforms.operators._trust import default_on, derivation
from passes.transforms.operators._vocabulary import draws_at_random, folding_ban

_RESHAPES = ("Reshape", "Flatten", "Squeeze", "SqueezeV3", "Unsqueeze", "UnsqueezeV3", "ExpandDims")
_COPIES = ("Identity", "onnx.Dropout")
_KEEP_ALL_IF_AS_LARGE = (
    *_RESHAPES,
    "Cast",
    "Expand",
    "BroadcastTo",
    "Tile",
    "Slice",
    "ConcatD",
    "onnx.Split",
)
"""If the result of one of these has the shape and the dtype of its first input, it is that input."""
_PADS = ("Pad", "PadV2", "PadV3", "MirrorPad", "onnx.Pad")
_NEUTRAL = {"Mul": {0: 1, 1: 1}, "Add": {0: 0, 1: 0}, "Sub": {1: 0}, "Div": {1: 1}, "RealDiv": {1: 1}}
"""By op and input, the number that leaves the other input as it is."""


class RemoveNoOps(NodePass):
    """Removes nodes whose result is their input at every input size.

    Those are Identity and Dropout outside training; a Cast, Reshape, Expand, Tile, Slice or Pad that keeps
    the dtype and the shape; a Transpose that keeps the order; and x * 1, x / 1, x + 0 and x - 0. After x + 0
    is removed, a zero may keep its minus sign. The original has no such pass.
    """

    ops = (*_COPIES, *_KEEP_ALL_IF_AS_LARGE, *_PADS, *_NEUTRAL, "StridedSliceV2", "Transpose", "TransposeD")

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        graph = edit.graph
        if folding_ban(node) or node.control_inputs or graph.control_successors(node):
            return Declined("an attribute or a control edge holds it in place")
        if not node.outputs or any(graph.uses(node.port(at)) for at in range(1, len(node.outputs))):
            return Declined("more than its first output is read")
        found = _passed_on(node, graph, derivation(edit, trusts_defaults=False))
        if isinstance(found, Declined):
            return found
        index, why = found
        if (source := node.source(index)) is None or _is_needed_as_result(node, source, graph):
            return Declined("it gives a result of the graph, which needs a node of its own", met=3)
        edit.revisit(*graph.consumers(node))
        edit.replace_uses(node, source)
        remove_unread(edit, [node])
        return Applied(f"Remove {node.name}", f"Its result is its input: {why}.")


def _passed_on(node: Node, graph: Graph, derived: Derivation) -> tuple[int, str] | Declined:
    """The input that the node passes on, and why."""
    if node.op in _COPIES:
        return (
            Declined("it may be in training mode") if draws_at_random(node, graph) else (0, "it only copies")
        )
    if node.op.startswith("Transpose"):
        perm = None if default_on(graph, node, 1) else permutation_of(node, graph)
        is_in_order = perm is not None and list(perm) == sorted(perm) and min(perm, default=0) >= 0
        return (0, "it keeps the axes in order") if is_in_order else Declined("it may move an axis")
    index, why = 0, "it keeps the dtype and the shape"
    if node.op in _NEUTRAL:
        neutral = [
            (at, number) for at, number in _NEUTRAL[node.op].items() if _is_all(number, node, at, graph)
        ]
        if not neutral:
            return Declined("no input is a constant that leaves the other as it is")
        index, why = 1 - neutral[0][0], f"the other one is all {neutral[0][1]}"
    elif node.op in _PADS and not _is_all(0, node, 1, graph):
        return Declined("it may pad")
    elif node.op == "StridedSliceV2" and node.source(4) and not _is_all(1, node, 4, graph):
        return Declined("it may skip elements, or reverse them")
    given, result = derived.input(node, index), derived.output(node.port())
    if given is None or given.dtype == UNDEFINED or given.dtype != result.dtype:
        return Declined("it may change the dtype", met=1)
    if node.op != "Cast" and (given.shape is None or given.shape != result.shape):
        return Declined("it may change the shape", met=2)
    return index, why


def _is_all(number: int, node: Node, index: int, graph: Graph) -> bool:
    array = small_array(ops.constant_of(graph, node, index))
    return array is not None and not default_on(graph, node, index) and bool(np.all(array == number))


def _is_needed_as_result(node: Node, source: Port, graph: Graph) -> bool:
    """In a file, a result has one name and is made by a node, so the writer would only put one back."""
    if not any(each.op == "NetOutput" for each in graph.consumers(node)):
        return False
    producer = graph.node(source.node)
    is_result = any(each.op == "NetOutput" for each in graph.consumers(source))
    return is_result or not any(producer.connected()) or node.scope != ROOT
