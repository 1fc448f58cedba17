"""The operator nodes that hold kernels: their names, their inputs, and what they remember."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from passes.formats.names import keeps_order
from passes.ir import Graph, Input, Node, Port, Tensor
from passes.ir.expressions import symbols_in
from passes.ir.origins import ORIGINAL_NAMES, ORIGINAL_TYPES
from passes.ops.kernel.nested import exact_shape, symbols_shown_by

KERNEL_OP = "AscBackend"
KINDS = "_autofuse_kinds"
"""What its operators do: pointwise, reduce, slice, transpose or reshape."""
PART_SIZES = "_autofuse_part_sizes"
"""How many nodes each of the kernels that were fused into it had."""

_LONGEST_NAME = 140
_NUMBER_IN_NAME = re.compile(r"autofuse_(?:[a-z]+_)?([0-9]{1,9})_")


def is_lowered(node: Node) -> bool:
    return (
        node.kernel is not None and {KINDS, PART_SIZES, ORIGINAL_NAMES, ORIGINAL_TYPES} <= node.attrs.keys()
    )


def next_number(graph: Graph) -> int:
    """The first number that no kernel has in its name."""
    matches = (_NUMBER_IN_NAME.match(node.name) for node in graph.nodes if node.kernel is not None)
    return max((int(match[1]) for match in matches if match), default=-1) + 1


def kernel_node_name(prefix: str, counted_types: Iterable[tuple[str, int]]) -> str:
    """``autofuse_reduce_0_2Abs_ReduceSum``."""
    types = (f"{number if number > 1 else ''}{op}" for op, number in counted_types)
    return "_".join(("autofuse", prefix, *types))[:_LONGEST_NAME]


def fused_attrs(first: Node, second: Node) -> dict[str, Any]:
    joined = {
        key: (*first.attrs[key], *second.attrs[key]) for key in (ORIGINAL_NAMES, ORIGINAL_TYPES, PART_SIZES)
    }
    return {**first.attrs, **joined, KINDS: tuple(Counter((*first.attrs[KINDS], *second.attrs[KINDS])))}


def is_blocked(tensor: Tensor) -> bool:
    """Whether memory holds it otherwise than densely in its origin shape, as a kernel's strides assume."""
    return not keeps_order(tensor) or (tensor.symbolic_shape is None and tensor.shape != tensor.model_shape)


def tensor_at(graph: Graph, port: Port) -> Tensor:
    return graph.node(port.node).tensors[port.output]


def kernel_inputs(
    graph: Graph,
    loaded: Sequence[Port],
    kernel: Graph,
    outputs: Sequence[Tensor],
    shown_at: Mapping[str, Port],
) -> list[Input]:
    """The tensors that are loaded, and then those that only tell the size of a symbol which the rest do not.

    `shown_at` says where each symbol can be read off.
    """
    needed = {name for each in outputs for dim in exact_shape(each) or () for name in symbols_in(dim)}
    needed.update(kernel.header.size_vars)
    needed -= {name for port in loaded for name in symbols_shown_by(tensor_at(graph, port))}
    ports = dict.fromkeys(
        (
            *loaded,
            *(shown_at[name] for name in sorted(needed) if name in shown_at and shown_at[name].node in graph),
        )
    )
    return [Input(port, replace(tensor_at(graph, port), name="")) for port in ports]
