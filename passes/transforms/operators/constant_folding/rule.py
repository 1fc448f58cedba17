from collections.abc import Sequence
from math import prod
from typing import cast
from weakref import WeakKeyDictionary

from passes import ops
from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter, option
from passes.formats import Layout, UnknownElementOrder
from passes.formats.names import has_own_format
from passes.ir import Constant, Graph, Node, Shape, dtypes, is_known
from passes.ops.constants import MAX_VALUE_ELEMENTS, small_array
from passes.transforms.operators._folding import (
    FOLDING_DEPARTURES,
    has_folding_kernel,
    refusal_to_fold,
    replace_by_constants,
)
from passes.transforms.operators._reporting import several
from passes.transforms.operators._trust import default_on, warn_of_default
from passes.transforms.operators._vocabulary import came_from_onnx
from passes.transforms.operators.constant_folding.faulty_kernels import FAULTY_KERNELS, value_text
from passes.transforms.operators.constant_folding.lazy_values import MAX_KEPT_BYTES, PendingValue, arrays_of
from passes.transforms.operators.dimension_compute import DimensionCompute, fold_dimensions

MAX_GROWTH = 16 * 1024
"""The bytes that one fold may add to a model that is to be saved."""

_CANNOT_FAIL_LATE = frozenset({
    "BroadcastTo", "Cast", "Expand", "ExpandDims", "Fill", "Flatten", "Identity", "Reshape", "Squeeze",
    "SqueezeV3", "TransData", "Transpose", "TransposeD", "Unsqueeze", "UnsqueezeV3",
})  # fmt: skip
"""Ops that have a result whenever their shape rule does, so that computing it can be put off."""

_HELD: WeakKeyDictionary[Rewriter, int] = WeakKeyDictionary()
"""The bytes of the large results of each stage so far. Its steps keep them all, also those folded further."""

Inputs = Sequence[Constant | None]


class ConstantFolding(NodePass):
    """Computes a node whose inputs are all constants, and puts the result in its place.

    The node's consumers then have a constant input themselves, so whole chains fold. This is also how a
    filter gets into its blocked format before the model runs. An op with no NumPy evaluation stays, and so
    does a node with an input or a result of more than max_elements. Large weights that are only filled,
    cast or rearranged are not computed until their values are asked for. Other large results stay in
    memory, and once they come to max_mib, the pass warns and folds only small ones.
    """

    faults = (
        "ReduceProd uses only the first of several axes, and keeps its declared origin shape. Graphs that "
        "came from ONNX are spared this.",
        "FloorDiv of floats uses a formula for integers, so -2 / 0.5 gives -3.",
        *DimensionCompute.faults,
    )
    departures = (
        "Every op with a NumPy evaluation folds; in the original that depends on the operator package.",
        "Tensors of more than max_elements are not folded, nor large ones beyond max_mib in all.",
        *FOLDING_DEPARTURES,
    )

    max_elements: int = option("the most elements that an input or a result may have", 2**24)
    max_mib: int = option("the most memory, in MiB, that the large results may take together", 256)
    for_saving: bool = option(
        "leave quantized weights, the defaults of inputs, and nodes whose result would swell the file", False
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        inputs = _constant_inputs(node, edit.graph)
        if isinstance(inputs, Declined):
            return inputs
        if refusal := refusal_to_fold(node):
            return Declined(refusal.reason, met=2)
        defaults = [each for at in range(len(inputs)) if (each := default_on(edit.graph, node, at))]
        if self.for_saving and (reason := _reason_to_leave(node, inputs, defaults)):
            return Declined(f"its inputs are constants, but {reason}", met=2)
        if node.op in DimensionCompute.ops:
            return fold_dimensions(node, edit, self.corrected)
        if not has_folding_kernel(node.op):
            return Declined(f"its inputs are constants, but {node.op} has no folding kernel", met=3)
        try:
            values = self._values(node, inputs, edit)
        except (ops.Unsupported, ops.Invalid, UnknownElementOrder) as why:
            return Declined(f"its inputs are constants, but {why}", met=4)
        sources, results = several(edit.graph.producers(node)), several(map(value_text, values))
        for default in defaults:
            warn_of_default(edit, node, default, "value")
        if _is_quantization(node) and "Dequant" in node.op:
            edit.report(
                "note", node, f"The quantized weights become {values[0].dtype}. simplify leaves them."
            )
        replace_by_constants(edit, node, values, self.corrected, in_order=not self.for_saving)
        return Applied(
            f"Fold {node.name} to a constant",
            f"It reads only constants ({sources}), so its result is known now: {results}.",
        )

    def _values(self, node: Node, inputs: Inputs, edit: Rewriter) -> list[Constant]:
        for index, each in enumerate(inputs):
            if each and each.fetch is None:
                raise ops.Unsupported(f"the file does not hold the elements of input {index}")
            if each:
                self._require_within_limit(f"input {index}", each.shape)
        results = _foreseen(node, inputs)
        for result in results:
            self._require_within_limit("the result", cast(Shape, result.shape or ()))
        sizes = [cast(Shape, each.shape or ()) for each in results]
        needed = sum(_bits(each.dtype, shape) for each, shape in zip(results, sizes, strict=True)) // 8
        pending = PendingValue(node, inputs, needed) if _can_wait(node, results) else None
        # What is cheap to compute again is never refused: a model may have thousands of such weights.
        is_counted = not (pending and pending.held_bytes <= MAX_KEPT_BYTES)
        if is_counted and any(prod(shape) > MAX_VALUE_ELEMENTS for shape in sizes):
            self._require_room(needed, edit)
        if pending:
            pending.shorten_chain()
            values = [Constant(node.tensors[0].dtype, node.tensors[0].shape, pending)]
        else:
            values = self._computed(node, inputs, edit)
        if is_counted:
            _HELD[edit] = _HELD.get(edit, 0) + sum(
                each.held_bytes for each in values if each.size > MAX_VALUE_ELEMENTS
            )
        return values

    def _require_room(self, needed: int, edit: Rewriter) -> None:
        if _HELD.get(edit, 0) + needed > self.max_mib * 2**20:
            limit = f"the folded values would take more than {self.max_mib:,} MiB"
            edit.report(
                "warning",
                None,
                f"Some nodes are not folded, because {limit}. constant-folding{{max_mib=...}} raises that.",
            )
            raise ops.Unsupported(f"{limit}, which is max_mib")

    def _computed(self, node: Node, inputs: Inputs, edit: Rewriter) -> list[Constant]:
        arrays = arrays_of(inputs)
        values = ops.evaluate(node, arrays)
        if node.op in FAULTY_KERNELS and not self.corrected and not came_from_onnx(edit.graph):
            values = [FAULTY_KERNELS[node.op](node, arrays, values[0], edit)]
        return [Constant.of(each) for each in values]

    def _require_within_limit(self, what: str, shape: Shape) -> None:
        if is_known(shape) and prod(shape) > self.max_elements:
            size = count(prod(shape), "element")
            raise ops.Unsupported(f"{what} has {size}, and max_elements is {self.max_elements:,}")


def _constant_inputs(node: Node, graph: Graph) -> Inputs | Declined:
    """The constant on each input; None where an optional input is not supplied."""
    if not any(node.connected()):
        return Declined("it has no input")
    inputs = [ops.constant_of(graph, node, index) for index in range(len(node.inputs))]
    for index, source in node.connected():
        if inputs[index] is None:
            producer = graph.node(source.node)
            reason = f"input {index} comes from {producer.name} ({producer.op}), which is not a constant"
            return Declined(reason, at=producer, met=int(any(inputs)))
    return inputs


def _is_quantization(node: Node) -> bool:
    return node.op.endswith(("QuantizeLinear", "DequantizeLinear"))


def _reason_to_leave(node: Node, inputs: Inputs, defaults: Sequence[Node]) -> str:
    if defaults:
        return f"{defaults[0].name} is only the default of a model input"
    if _is_quantization(node):
        return "a runtime finds the quantized ops by it"
    try:
        made = sum(_bits(each.dtype, cast(Shape, each.shape or ())) for each in _foreseen(node, inputs))
    except ops.Invalid as why:
        return str(why)
    growth = (made - sum(_bits(each.dtype, each.shape) for each in inputs if each)) // 8
    return f"its result would add {growth:,} bytes to the file" if growth > MAX_GROWTH else ""


def _bits(dtype: str, shape: Shape) -> int:
    return (dtypes.describe(dtype).bits or 8) * prod(shape) if is_known(shape) else 0


def _foreseen(node: Node, inputs: Inputs) -> list[ops.Operand]:
    """What the shape rule says of the results, without reading any weight; empty if it cannot say."""
    try:
        return ops.infer(ops.sized_by(node, inputs), list(map(small_array, inputs)))
    except ops.Unsupported:
        return []


def _can_wait(node: Node, results: Sequence[ops.Operand]) -> bool:
    """Whether the result is large, and nothing can go wrong if it is computed only on demand."""
    declared = node.tensors[0]
    if node.op not in _CANNOT_FAIL_LATE or len(results) != 1 or not is_known(declared.shape):
        return False
    if (results[0].dtype, results[0].shape) != (declared.dtype, declared.model_shape):
        return False
    if prod(declared.shape) <= MAX_VALUE_ELEMENTS:
        return False
    for tensor in (declared, *(port.tensor for port in node.inputs if port.source and port.tensor)):
        if has_own_format(tensor):
            Layout(tensor)  # Raises if the order of its elements is not established.
    return True
