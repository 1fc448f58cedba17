"""A kernel node's ``ir_def``. The compiler refuses a file unless each port has a name, a type and a count."""

from collections.abc import Mapping, Sequence
from typing import Any

from passes.files.protobuf import Message
from passes.files.protobuf.plain import from_plain
from passes.ir import Node
from passes.ops.kernel import compute_type

_SINGLE = 0
_LIST = {"input": 2, "output": 1}
"""The type of a port that stands for any number of tensors."""
_LIST_PORTS = {("Concat", "input"), ("Split", "output")}


def declaration(node: Node, stored: Mapping[str, Any]) -> Message:
    """What a file declared, as long as it fits the node's ports; otherwise what the op usually declares."""
    inputs, input_types = _ports(node, "input", node.input_names, len(node.inputs), stored)
    outputs, output_types = _ports(node, "output", node.output_names, len(node.outputs), stored)
    declared = Message.of(
        input_names=[name.encode() for name in inputs],
        output_names=[name.encode() for name in outputs],
        input_ir_type=input_types,
        output_ir_type=output_types,
        type=node.op.encode(),
        input_nums=_counts("input", input_types, len(node.inputs)),
        output_nums=_counts("output", output_types, len(node.outputs)),
    )
    rest = {key: value for key, value in stored.items() if key not in ("input_ir_type", "output_ir_type")}
    return Message(declared.fields | from_plain(rest).fields)


def _ports(
    node: Node, side: str, names: Sequence[str], tensors: int, stored: Mapping[str, Any]
) -> tuple[Sequence[str], Sequence[int]]:
    types = stored.get(f"{side}_ir_type", ())
    if names and len(types) == len(names) and sum(_counts(side, types, tensors)) == tensors:
        return names, types
    if (node.op, side) in _LIST_PORTS:
        return ["x" if side == "input" else "y"], [_LIST[side]]
    return names if len(names) == tensors else _usual_names(node.op, side, tensors), [_SINGLE] * tensors


def _usual_names(op: str, side: str, tensors: int) -> list[str]:
    stem = "x" if side == "input" else "y"
    names = [stem] if tensors == 1 else [f"{stem}{port + 1}" for port in range(tensors)]
    special: list[str] = []
    if side == "input" and op == "MaskedFill":
        special = ["x", "mask", "value"]
    elif side == "input" and compute_type(op) == "cube":
        special = ["x", "filter"] if op.startswith("Conv2D") else ["x1", "x2"]
        special += ["bias"] * ("Bias" in op) + ["offset_w"] * ("Offset" in op)
    return special if len(special) == tensors else names


def _counts(side: str, types: Sequence[int], tensors: int) -> list[int]:
    """A list takes the tensors that the single ports leave. Optional ports at the end may get none."""
    spare, counts = max(tensors - sum(kind != _LIST[side] for kind in types), 0), []
    for kind in types:
        if kind == _LIST[side]:
            counts.append(spare)
            spare = 0
        else:
            counts.append(int(kind == _SINGLE or sum(counts) < tensors))
    return counts
