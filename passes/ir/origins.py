"""The attributes in which a node that a fusion made names the model's nodes that it stands for."""

from collections.abc import Sequence

from passes.ir.node import Node

ORIGINAL_NAMES = "_datadump_original_op_names"
ORIGINAL_TYPES = "_datadump_original_op_types"


def origin_records(nodes: Sequence[Node]) -> dict[str, tuple[str, ...]]:
    """The attributes for a node that replaces these. One that is itself a replacement passes its own on."""
    ops: dict[str, str] = {}
    for node in nodes:
        names, types = node.attrs.get(ORIGINAL_NAMES), node.attrs.get(ORIGINAL_TYPES)
        if not (names and isinstance(names, tuple)):
            ops[node.name] = node.op
        else:
            is_paired = isinstance(types, tuple) and len(types) == len(names)
            ops.update(zip(names, types if types and is_paired else (node.op,) * len(names), strict=True))
    return {ORIGINAL_NAMES: tuple(ops), ORIGINAL_TYPES: tuple(ops.values())}
