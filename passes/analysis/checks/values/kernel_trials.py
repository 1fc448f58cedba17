"""The sizes and inputs that two versions of a kernel are tried on."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from passes.analysis.checks.values.kernel_insides import Tensors
from passes.evaluation import kernels as kernel_interpreter
from passes.evaluation import seeding
from passes.evaluation.kernels import InputBuffer, KernelError
from passes.evaluation.kernels.memory import is_input
from passes.ir import Array, Graph, Node
from passes.ir.expressions import symbols_in


class KernelTrial(NamedTuple):
    sizes: tuple[int, ...]
    """Handed out to the symbols in turn."""
    pieces: tuple[int, ...]
    """The same for the sizes of tiles and blocks."""
    spread: seeding.Spread


USUAL = (
    KernelTrial((7, 5, 3, 11), (4, 2), "signed"),
    # Equal sizes suit symbols that must match, and positive elements suit roots and logarithms.
    KernelTrial((6,), (5, 4), "positive"),
    KernelTrial((1,), (1,), "signed"),
)
WIDE = KernelTrial((7,), (2, 3), "wide")
DIVISIBLE = KernelTrial((16,), (2,), "positive")
"""For kernels that need their sizes to divide, and so can be run on none of the usual trials."""
TRIALS = (*USUAL, WIDE, DIVISIBLE)


class KernelValues(NamedTuple):
    graph: Graph
    stored: Mapping[str, tuple[Node, Array]]
    tensors: Tensors
    buffers: Mapping[str, Array]
    """Those read and those stored, by the names of their nodes."""


def sizes_for(before: Graph, after: Graph, trial: KernelTrial) -> dict[str, int]:
    symbols = {name for graph in (before, after) for name in kernel_interpreter.size_symbols(graph)}
    inner = (axis for axis in (*before.axes, *after.axes) if axis.type in ("TILE_IN", "BLOCK_IN"))
    pieces = {name for axis in inner for name in symbols_in(axis.size)}
    return {
        **{name: trial.sizes[turn % len(trial.sizes)] for turn, name in enumerate(sorted(symbols - pieces))},
        **{name: trial.pieces[turn % len(trial.pieces)] for turn, name in enumerate(sorted(pieces))},
    }


def _key(node: Node) -> str:
    """What a buffer is known by on both sides: callers go by its index."""
    if node.op == "IndexExpr" and "expr" in node.attrs:
        return f"IndexExpr {node.attrs['expr']}"
    return f"{node.op} {node.attrs['index']}" if "index" in node.attrs else f"node {node.id}"


def inputs_for(before: Graph, after: Graph, sizes: Mapping[str, int], trial: KernelTrial) -> dict[str, Array]:
    """Long enough for both sides, so that a wrong stride shows as a wrong value."""
    needs = _needs(before, sizes)
    with suppress(KernelError):  # Running the kernel meets the same error, and reports it.
        needs += _needs(after, sizes)
    inputs: dict[str, Array] = {}
    for key, buffer in needs:
        if key not in inputs:
            shape = (max(each.length for other, each in needs if other == key),)
            if buffer.index_limit is None:
                inputs[key] = seeding.elements((key, trial), shape, buffer.dtype, trial.spread)
            else:
                inputs[key] = seeding.indices((key, trial), shape, buffer.dtype, buffer.index_limit)
    return inputs


def _needs(graph: Graph, sizes: Mapping[str, int]) -> list[tuple[str, InputBuffer]]:
    buffers = kernel_interpreter.input_buffers(graph, sizes)
    return [(_key(node), buffers[node.name]) for node in graph.nodes if is_input(node)]


def run_kernel(graph: Graph, sizes: Mapping[str, int], inputs: Mapping[str, Array]) -> KernelValues:
    named = {node.name: inputs[_key(node)] for node in graph.nodes if is_input(node) and _key(node) in inputs}
    results, tensors = kernel_interpreter.trace(graph, sizes, named)
    stored = {_key(graph.node(name)): (graph.node(name), values) for name, values in results.items()}
    return KernelValues(graph, stored, tensors, named | results)
