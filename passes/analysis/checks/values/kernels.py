"""Comparing a kernel before and after a step. Kernels are small, so the whole of it is run."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from passes.analysis.checks.values.kernel_insides import Tensors, lasting_difference
from passes.analysis.checks.values.outcomes import Agreed, Differed, NoEvidence, Outcome, verdict
from passes.analysis.checks.values.tolerance import (
    Mismatch,
    Tolerance,
    mismatch_in_kind,
)
from passes.analysis.checks.values.trials import limits_range
from passes.engine import Counterexample, StepCheck
from passes.evaluation import kernels as kernel_interpreter
from passes.evaluation import seeding
from passes.evaluation.kernels import InconsistentGraph, InputBuffer, KernelError
from passes.evaluation.kernels.memory import is_input
from passes.evaluation.values import is_float
from passes.ir import Array, Graph, Node, NodeChange, NodeId
from passes.ir.expressions import symbols_in

NODE_LIMIT = 1000


class _Trial(NamedTuple):
    sizes: tuple[int, ...]
    """Handed out to the symbols in turn."""
    pieces: tuple[int, ...]
    """The same for the sizes of tiles and blocks."""
    spread: seeding.Spread


_USUAL = (
    _Trial((7, 5, 3, 11), (4, 2), "signed"),
    # Equal sizes suit symbols that must match, and positive elements suit roots and logarithms.
    _Trial((6,), (5, 4), "positive"),
    _Trial((1,), (1,), "signed"),
)
_WIDE = _Trial((7,), (2, 3), "wide")
_DIVISIBLE = _Trial((16,), (2,), "positive")
"""For kernels that need their sizes to divide, and so can be run on none of the usual trials."""


class _Outcome(NamedTuple):
    graph: Graph
    stored: Mapping[str, tuple[Node, Array]]
    tensors: Tensors


def compare(
    before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange], tolerance: Tolerance
) -> StepCheck:
    if max(len(before), len(after)) > NODE_LIMIT:
        return StepCheck("not checked", reason=f"the kernel has more than {NODE_LIMIT:,} nodes")
    outcomes: list[Outcome] = []
    for trial in (*_USUAL, _WIDE) if limits_range(changes) else _USUAL:
        outcomes.append(_try(before, after, trial, tolerance))
        if isinstance(outcomes[-1], Differed):
            break
    if all(isinstance(each, NoEvidence) for each in outcomes):
        outcomes.append(_try(before, after, _DIVISIBLE, tolerance))
    return verdict(outcomes)


def _try(before: Graph, after: Graph, trial: _Trial, tolerance: Tolerance) -> Outcome:
    try:
        sizes = _sizes(before, after, trial)
        inputs = _inputs(before, after, sizes, trial)
        old = _run(before, sizes, inputs)
    except KernelError as error:
        return NoEvidence(f"the kernel cannot be run before the step ({error})")
    try:
        new = _run(after, sizes, inputs)
    except InconsistentGraph as error:
        node = error.node or after.nodes[-1]
        return Differed(
            node, Counterexample(sizes, node.name, None, "computable", f"impossible: {error.reason}")
        )
    except KernelError as error:
        return NoEvidence(f"the kernel cannot be run after the step ({error})")
    if found := _difference(old, new, cache(lambda: _run(_in_float64(before), sizes, inputs)), tolerance):
        node, name, mismatch = found
        return Differed(node, Counterexample(sizes, name, *mismatch))
    if not (results := [values for _, values in old.stored.values()] or _loose_ends(old, new)):
        return NoEvidence("the kernel has no Output, and no last node that outlives the step")
    if all(is_float(each) and each.size and np.isnan(each).all() for each in results):
        return NoEvidence("every result is NaN on the inputs that were tried")
    return Agreed(trial)


def _difference(
    old: _Outcome, new: _Outcome, precise: Callable[[], _Outcome], tolerance: Tolerance
) -> tuple[Node, str, Mismatch] | None:
    def differ(
        before: Array, after: Array, reference: Callable[[], Array], is_result: bool
    ) -> Mismatch | None:
        if (mismatch := mismatch_in_kind(before, after)) or before.tobytes() == after.tobytes():
            return mismatch
        return tolerance.measure(before, after, reference(), is_result=is_result).mismatch

    for key, (node, values) in old.stored.items():
        stored = new.stored[key][1] if key in new.stored else values[:0]
        if mismatch := differ(values, stored, lambda key=key: precise().stored[key][1], True):  # type: ignore[misc]
            return node, node.name, mismatch
    return lasting_difference(
        old.graph,
        old.tensors,
        new.graph,
        new.tensors,
        lambda: precise().tensors,
        partial(differ, is_result=True),
    )


def _in_float64(graph: Graph) -> Graph:
    """A Cast still rounds, because that is what it means."""

    def widened(node: Node) -> Node:
        views = (replace(each, dtype="float64") if "float" in each.dtype else each for each in node.views)
        return node if node.op in ("Cast", "Scalar") else replace(node, outputs=tuple(views))

    return Graph.of(map(widened, graph.nodes), graph.header)


def _loose_ends(old: _Outcome, new: _Outcome) -> list[Array]:
    """The results of a kernel that stores nothing, as far as both sides have them."""
    ends = (port for port in old.tensors if port in new.tensors and not old.graph.uses(port.node))
    pairs = ((old.tensors[port].values, new.tensors[port].values) for port in ends)
    return [was for was, now in pairs if was.size == now.size]


def _sizes(before: Graph, after: Graph, trial: _Trial) -> dict[str, int]:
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


def _inputs(before: Graph, after: Graph, sizes: Mapping[str, int], trial: _Trial) -> dict[str, Array]:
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


def _run(graph: Graph, sizes: Mapping[str, int], inputs: Mapping[str, Array]) -> _Outcome:
    named = {node.name: inputs[_key(node)] for node in graph.nodes if is_input(node) and _key(node) in inputs}
    results, tensors = kernel_interpreter.trace(graph, sizes, named)
    stored = {_key(graph.node(name)): (graph.node(name), values) for name, values in results.items()}
    return _Outcome(graph, stored, tensors)
