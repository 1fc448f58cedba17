"""Shapes across the border of a subgraph, which no edge crosses.

The walk meets a node with subgraphs twice: before its subgraphs, when there are inputs to pass in, and
after them, when there are results to take out.
"""

from collections.abc import Iterator
from functools import reduce

from passes.engine import Applied, Declined, Outcome, Rewriter
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Graph, Node, Shape, Tensor
from passes.ir.dtypes import UNDEFINED
from passes.ops import Operand
from passes.ops.constants import CAPTURED, PARENT_INDEX, parameters_of
from passes.ops.structure import CASES, IFS, LOOPS, ONNX_LOOP, ONNX_SCAN, is_call
from passes.transforms.operators._descriptions import reshape_outputs
from passes.transforms.operators.infer_shape.completion import completed, derives

_DERIVED = (ONNX_LOOP, ONNX_SCAN)
"""Their bodies take other shapes than they are given, and the original never sees them."""
_UNKNOWN = Operand(UNDEFINED, None)


def flow_through_subgraphs(owner: Node, edit: Rewriter, corrected: bool) -> Outcome:
    """Pass the owner's inputs in if they are not there yet; otherwise take the results out."""
    if _pass_in(owner, edit, corrected):
        return Applied(
            f"Pass the input shapes of {owner.name} into its subgraphs",
            "Each inner Data node stands for an input of the node that owns the subgraph.",
        )
    if not _is_understood(owner) and owner.op not in _DERIVED:
        return Declined(f"there is no rule for what {owner.op} makes of its subgraphs' results")
    if owner.op in LOOPS and _widen_loop(owner, edit, corrected):
        edit.revisit(owner, immediately=True)
        return Applied(
            f"Widen the loop variables of {owner.name}",
            "The body returns another shape than it takes, so the dims that differ are unknown.",
        )
    found = dict(_outputs(owner, edit.graph)) if _is_understood(owner) else {}
    outputs = {
        index: completed(owner, index, found.get(index, _UNKNOWN), edit, corrected)
        for index in range(len(owner.outputs))
        if index in found or derives(edit, corrected)
    }
    if reshape_outputs(owner, outputs, edit, corrected):
        return Applied(
            f"Take the output shapes of {owner.name} from its subgraphs",
            "A dim is known only if it is the same on every path.",
        )
    return Declined("its subgraphs give no new shape", met=2)


def common_shape(first: Shape, second: Shape) -> Shape:
    """The most exact shape that describes both."""
    if len(first) != len(second) or UNKNOWN_RANK in (first, second):
        return UNKNOWN_RANK
    return tuple(one if one == other else UNKNOWN_DIM for one, other in zip(first, second, strict=True))


def _is_understood(owner: Node) -> bool:
    """Of any other op's subgraphs, only the values that they capture from outside are known."""
    return is_call(owner) or owner.op in LOOPS | IFS | CASES


def _parameters(owner: Node, graph: Graph) -> Iterator[tuple[Node, int, Tensor]]:
    """Each inner Data node, with the index and description of the input that it stands for."""
    for scope in owner.subgraphs:
        for node in graph.nodes_in(scope):
            index = node.attrs.get(PARENT_INDEX, -1)
            if node.op != "Data" or not node.outputs or index not in range(len(owner.inputs)):
                continue
            given = owner.inputs[int(index)].tensor
            if given and given.dtype != UNDEFINED and (_is_understood(owner) or node.attrs.get(CAPTURED)):
                yield node, int(index), given


def _results(scope: str, graph: Graph) -> dict[int, Tensor]:
    """What a subgraph returns, by the owner's output index, as far as it has been inferred."""
    sinks = (node for node in graph.nodes_in(scope) if node.op == "NetOutput")
    returned = [(position, each.tensor) for sink in sinks for position, each in enumerate(sink.inputs)]
    return {
        tensor.attrs.get(PARENT_INDEX, position): tensor
        for position, tensor in returned
        if tensor and tensor.dtype != UNDEFINED
    }


def _pass_in(owner: Node, edit: Rewriter, corrected: bool) -> bool:
    changed = False
    for data in parameters_of(edit.graph, owner.subgraphs[0]) if owner.op in _DERIVED else ():
        if data.outputs:
            described = completed(data, 0, _UNKNOWN, edit, corrected=True)
            changed |= reshape_outputs(data, {0: described}, edit, corrected)
    for data, _, given in list(_parameters(owner, edit.graph)):
        held = data.tensors[0]
        # A loop variable that has been widened still describes its first value, and must stay wide.
        covers = common_shape(held.model_shape, given.model_shape) == held.model_shape
        if not (owner.op in LOOPS and covers and held.dtype == given.dtype):
            changed |= reshape_outputs(data, {0: (given.model_shape, given.dtype)}, edit, corrected)
    return changed


def _widen_loop(owner: Node, edit: Rewriter, corrected: bool) -> bool:
    returned, changed = _results(owner.subgraphs[-1], edit.graph), False
    for data, index, given in list(_parameters(owner, edit.graph)):
        if index in returned:
            shape = common_shape(data.tensors[0].model_shape, returned[index].model_shape)
            changed |= reshape_outputs(data, {0: (shape, given.dtype)}, edit, corrected)
    return changed


def _outputs(owner: Node, graph: Graph) -> Iterator[tuple[int, Operand]]:
    if owner.op in LOOPS:
        # The body may run no time at all.
        unchanged = {index: each.tensor for index, each in enumerate(owner.inputs) if each.tensor}
        paths = [_results(owner.subgraphs[-1], graph), unchanged]
    else:
        paths = [_results(scope, graph) for scope in owner.subgraphs]
    for index in range(len(owner.outputs)):
        if all(index in path for path in paths):
            shape = reduce(common_shape, (path[index].model_shape for path in paths))
            yield index, Operand(paths[0][index].dtype, None if shape == UNKNOWN_RANK else shape)
