"""Vectors of which some elements are known, such as a shape joined from a run-time number and constants."""

from contextlib import suppress
from dataclasses import replace
from math import prod

from passes.ir import Expr
from passes.ops.registry import Call, Operand, Unsupported
from passes.ops.symbolic.values import MAX_INPUT_ELEMENTS, elements

_JOINS = ("ConcatD", "ConcatV2D", "Pack")
_SIZE_DTYPES = ("int32", "int64")


def with_known_elements(call: Call, outputs: list[Operand]) -> list[Operand]:
    """The results of a node that has no value, with what is known of it all the same."""
    if call.op == "Identity" or (call.op == "Cast" and {call.dtype(0), outputs[0].dtype} <= {*_SIZE_DTYPES}):
        return [replace(each, partial=call.input(0).partial) for each in outputs]
    if call.op not in _JOINS or not outputs or len(shape := outputs[0].shape or ()) != 1:
        return outputs
    if not isinstance(shape[0], int) or shape[0] > MAX_INPUT_ELEMENTS:
        return outputs
    known = tuple(each for index in range(len(call.inputs)) for each in _known(call, index))
    return [replace(outputs[0], partial=known if len(known) == shape[0] else None)]


def _known(call: Call, index: int) -> tuple[Expr | None, ...]:
    operand = call.input(index)
    if operand.value is not None:
        with suppress(Unsupported):
            return tuple(elements(operand.value))
    length = prod(operand.shape or ())
    return operand.partial or (None,) * (length if isinstance(length, int) else 0)
