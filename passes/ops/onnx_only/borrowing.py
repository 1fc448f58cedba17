"""Names for ops of other domains, and rules that borrow the rule of a plainer op."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from passes.ops.registry import Call, Dims, Operand, shape_rule


def microsoft(*names: str) -> tuple[str, ...]:
    return tuple(f"onnx.com.microsoft.{name}" for name in names)


def nchwc(*names: str) -> tuple[str, ...]:
    return microsoft(*(f"nchwc.{name}" for name in names))


def shape_as(call: Call, op: str, inputs: Iterable[int | Operand | None], **attrs: Any) -> Dims | None:
    """The shape that `op` gives for these inputs, which are the call's own or others."""
    operands = tuple(call.optional(each) if isinstance(each, int) else each for each in inputs)
    borrowed = replace(call, op=op, inputs=operands, attrs={**call.attrs, **attrs})
    return shape_rule.by_op[op](borrowed)[0].shape
