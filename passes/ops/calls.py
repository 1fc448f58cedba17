"""Applies an op's shape rule or evaluation to a node. Only `Unsupported` and `Invalid` come out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from math import inf, prod
from operator import is_
from typing import TypeVar

import numpy as np

from passes._support.errors import Error
from passes._support.wording import count
from passes.ir import Array, Constant, Input, Node, Tensor, is_known
from passes.ir.expressions import list_text, settle
from passes.ir.records import updated
from passes.ir.tensors import MAX_DIM, MAX_RANK
from passes.ops import stored
from passes.ops.alternatives import agreed
from passes.ops.cautious import CautiousSolver
from passes.ops.numerics import numpy_type
from passes.ops.onnx_inference import inferred_by_onnx
from passes.ops.onnx_nodes import PREFIX, onnx_name, opset_of, schema_of
from passes.ops.placeholders import has_placeholder
from passes.ops.registry import (
    MISFITS,
    Call,
    Invalid,
    Operand,
    TooLarge,
    Unsupported,
    evaluation,
    misfit_text,
    shape_rule,
)

_Result = TypeVar("_Result")


def infer(node: Node, values: Sequence[Array | None] = ()) -> list[Operand]:
    """The dtype and origin shape of each output, from the node's own input descriptions.

    `values` holds the origin values of the inputs that are constant. An unknown dim comes back as -1.
    """
    solver = CautiousSolver()
    inputs = tuple(
        None if (tensor := _supplied(each)) is None else _described(tensor, solver, value)
        for each, value in zip_longest(node.inputs, values[: len(node.inputs)])
    )
    call = _call(node, inputs, solver)
    results = [stored.converted(call)] if stored.acts_on_stored(node) else apply_rule(call)
    return [Operand(each.dtype, solver.close(each.shape)) for each in results]


def sized_by(node: Node, values: Sequence[Array | Constant | None]) -> Node:
    """The node, with each input whose shape is open described by the value that arrives on it."""
    inputs = tuple(
        Input(port.source, Tensor.plain(str(value.dtype), value.shape, port.tensor.origin_format))
        if value is not None and port.tensor and not is_known(port.tensor.model_shape)
        else port
        for port, value in zip(node.inputs, values, strict=True)
    )
    return updated(node, inputs=inputs)


def rule_for(call: Call) -> Callable[[Call], list[Operand]] | None:
    """Our own rule, or else for a standard ONNX op that of the onnx package."""
    if (rule := shape_rule.get(_full_name(call))) or not call.op.startswith(PREFIX):
        return rule
    is_standard = schema_of(onnx_name(call.op), call.opset or None, call.domain)
    return inferred_by_onnx if is_standard else None


def _full_name(call: Call) -> str:
    """A node's op names its domain only where a standard op has the same name. A rule's always does."""
    return f"{PREFIX}{call.domain}.{onnx_name(call.op)}" if call.domain else call.op


def apply_rule(call: Call) -> list[Operand]:
    """All that the op's shape rule can say: one result for each output that the node has."""
    if (rule := rule_for(call)) is None:
        raise Unsupported(f"there is no shape rule for {call.op}")
    named = replace(call, op=_full_name(call)) if call.domain else call
    results = agreed(lambda each: _guarded(lambda: rule(each)), named)
    if call.domain:
        # onnxruntime adds optional outputs to its ops without raising their version.
        results += [Operand(each.dtype, None) for each in call.outputs[len(results) :]]
    if len(results) < len(call.outputs):
        raise Unsupported(f"the rule gives {count(len(results), 'output')}, but it has {len(call.outputs)}")
    return [_settled(each) for each in results[: len(call.outputs)]]


def whole_results(call: Call) -> list[Operand]:
    """The rule's results, for those who need every dim."""
    results = apply_rule(call)
    if not all(map(is_whole, results)):
        raise Unsupported("an output dim cannot be derived from the input shapes")
    return results


def is_whole(result: Operand) -> bool:
    return result.shape is not None and not any(map(has_placeholder, result.shape))


def evaluate(node: Node, stored_inputs: Sequence[Array | None]) -> list[Array]:
    """The outputs as they are stored, from the inputs as they are stored.

    Each input is unpacked by the node's own description of it, the op is computed in origin terms,
    and each output is packed by its description. Shapes that are dynamic or not yet inferred do no harm.
    """
    computed = stored.in_stored_terms(node) if stored.acts_on_stored(node) else node
    results = evaluate_in_origin_terms(computed, stored_inputs)
    return _guarded(lambda: list(map(stored.from_origin, results, computed.tensors)))


def evaluate_in_origin_terms(
    node: Node, stored_inputs: Sequence[Array | None], max_elements: float = inf
) -> list[Array]:
    """The outputs before they are packed. Raises `TooLarge` before it computes one of more elements."""
    if (compute := evaluation.get(node.op)) is None:
        raise Unsupported(f"there is no evaluation for {node.op}")
    return _guarded(lambda: _evaluate(node, compute, stored_inputs, max_elements))


def _evaluate(
    node: Node,
    compute: Callable[[Call], list[Array]],
    stored_inputs: Sequence[Array | None],
    max_elements: float,
) -> list[Array]:
    arrays = zip_longest(node.inputs, stored_inputs[: len(node.inputs)])
    inputs = tuple(_unpacked(index, each, array) for index, (each, array) in enumerate(arrays))
    call = _call(node, inputs, CautiousSolver())
    expected = whole_results(call)
    if any(prod(each.shape or ()) > max_elements for each in expected):
        raise TooLarge(f"the result has more than {max_elements:,} elements")
    with np.errstate(all="ignore"):
        results = [
            np.asarray(result).astype(numpy_type(operand.dtype), copy=False)
            for result, operand in zip(compute(call), expected, strict=False)
        ]
    if len(results) < len(expected):
        raise Unsupported(f"output {len(results)} cannot be computed")
    for result, operand in zip(results, expected, strict=True):
        if result.shape != operand.shape:
            raise Invalid(
                f"its inputs give a result of {list_text(result.shape)}, not {list_text(operand.shape or ())}"
            )
    return results


def _supplied(port: Input) -> Tensor | None:
    return None if port.source is None or port.tensor is None or port.tensor.is_absent else port.tensor


def _described(tensor: Tensor, solver: CautiousSolver, value: Array | None = None) -> Operand:
    if value is not None:
        value = stored.fitted(value, tensor.model_shape)
    return Operand(tensor.dtype, solver.open(tensor.model_shape), value, tensor.origin_format)


def _unpacked(index: int, port: Input, array: Array | None) -> Operand | None:
    if (tensor := _supplied(port)) is None:
        return None
    if array is None:
        raise Unsupported(f"the value of input {index} is not known")
    value = stored.to_origin(np.asarray(array), tensor)
    return Operand(value.dtype.name, value.shape, value, tensor.origin_format)


def _call(node: Node, inputs: tuple[Operand | None, ...], solver: CautiousSolver) -> Call:
    outputs = tuple(_described(each, solver) for each in node.tensors)
    return Call(node.op, node.attrs, inputs, outputs, solver, opset_of(node))


def _settled(result: Operand) -> Operand:
    if result.shape is None:
        return result
    if len(result.shape) > MAX_RANK:
        raise Unsupported(f"the result would have {len(result.shape):,} dims, and the limit is {MAX_RANK}")
    shape = tuple(map(settle, result.shape))
    numbers = [dim for dim in shape if isinstance(dim, int)]
    if max(numbers, default=0) > MAX_DIM:
        raise Unsupported(f"a dim of the result would be larger than {MAX_DIM:,}")
    if min(numbers, default=0) < 0:
        raise Invalid(f"the result would have the shape {list_text(shape)}")
    return result if all(map(is_, shape, result.shape)) else replace(result, shape=shape)


def _guarded(action: Callable[[], _Result]) -> _Result:
    try:
        return action()
    except Error as error:
        raise Unsupported(str(error).rstrip(".")) from error
    except MISFITS as error:
        raise Invalid(misfit_text(error)) from error
