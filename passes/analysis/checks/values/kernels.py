"""Comparing a kernel before and after a step. Kernels are small, so the whole of it is run."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from passes.analysis.checks.values.comparing import Mismatch, Tally, first_difference
from passes.analysis.checks.values.kernel_insides import Tensors, lasting_difference
from passes.analysis.checks.values.trials import DIVISIBLE, Trial, trials_for
from passes.engine import Counterexample, StepCheck
from passes.evaluation import kernels as kernel_interpreter
from passes.evaluation.kernels import InconsistentGraph, InputBuffer, KernelError
from passes.evaluation.kernels.memory import is_input
from passes.ir import Array, Graph, Node, NodeChange, NodeId
from passes.ir.expressions import symbols_in
from passes.ops.kernel import compute_type

NODE_LIMIT = 1000
_MOVES = ("none", "load", "store", "broadcast", "transpose", "concat", "split", "gather")


class _Outcome(NamedTuple):
    graph: Graph
    stored: Mapping[str, tuple[Node, Array]]
    tensors: Tensors


def compare(before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange]) -> StepCheck:
    if max(len(before), len(after)) > NODE_LIMIT:
        return StepCheck("not checked", reason=f"the kernel has more than {NODE_LIMIT:,} nodes")
    tally = Tally()
    for trial in trials_for(changes.values()):
        if not tally.mismatches:
            _try(before, after, trial, tally)
    if not (tally.agreed or tally.mismatches):
        _try(before, after, DIVISIBLE, tally)
    return tally.verdict()


def _try(before: Graph, after: Graph, trial: Trial, tally: Tally) -> None:
    try:
        sizes = _sizes(before, after, trial)
        inputs = _inputs(before, after, sizes, trial)
        old = _run(before, sizes, inputs)
    except KernelError as error:
        tally.obstacles.append(f"the kernel cannot be run before the step ({error})")
        return
    try:
        new = _run(after, sizes, inputs)
    except InconsistentGraph as error:
        node = error.node or after.nodes[-1]
        example = Counterexample(sizes, node.name, None, "computable", f"impossible: {error.reason}")
        tally.mismatches.append(Mismatch(node, example, trial))
    except KernelError as error:
        tally.obstacles.append(f"the kernel cannot be run after the step ({error})")
    else:
        if found := _difference(old, new, sizes):
            tally.mismatches.append(Mismatch(*found, trial))
        elif results := [values for _, values in old.stored.values()] or _loose_ends(old, new):
            tally.record_agreement(trial, results)
        else:
            tally.obstacles.append("the kernel has no Output, and no last node that outlives the step")


def _difference(old: _Outcome, new: _Outcome, sizes: Mapping[str, int]) -> tuple[Node, Counterexample] | None:
    computes = any(compute_type(node.op) not in _MOVES and node.op != "Cast" for node in old.graph.nodes)
    differ = partial(first_difference, sizes, computes=computes)
    for key, (node, values) in old.stored.items():
        if example := differ(node.name, values, new.stored[key][1] if key in new.stored else values[:0]):
            return node, example
    return lasting_difference(old.graph, old.tensors, new.graph, new.tensors, differ)


def _loose_ends(old: _Outcome, new: _Outcome) -> list[Array]:
    """The results of a kernel that stores nothing, as far as both sides have them."""
    ends = (port for port in old.tensors if port in new.tensors and not old.graph.uses(port.node))
    pairs = ((old.tensors[port].values, new.tensors[port].values) for port in ends)
    return [was for was, now in pairs if was.size == now.size]


def _sizes(before: Graph, after: Graph, trial: Trial) -> dict[str, int]:
    symbols = {name for graph in (before, after) for name in kernel_interpreter.size_symbols(graph)}
    inner = (axis for axis in (*before.axes, *after.axes) if axis.type in ("TILE_IN", "BLOCK_IN"))
    pieces = {name for axis in inner for name in symbols_in(axis.size)}
    return {
        **{name: trial.size(turn) for turn, name in enumerate(sorted(symbols - pieces))},
        **{name: trial.piece(turn) for turn, name in enumerate(sorted(pieces))},
    }


def _key(node: Node) -> str:
    """What a buffer is known by on both sides: callers go by its index."""
    if node.op == "IndexExpr" and "expr" in node.attrs:
        return f"IndexExpr {node.attrs['expr']}"
    return f"{node.op} {node.attrs['index']}" if "index" in node.attrs else f"node {node.id}"


def _inputs(before: Graph, after: Graph, sizes: Mapping[str, int], trial: Trial) -> dict[str, Array]:
    """Long enough for both sides, so that a wrong stride shows as a wrong value."""
    needs = _needs(before, sizes)
    with suppress(KernelError):  # Running the kernel meets the same error, and reports it.
        needs += _needs(after, sizes)
    inputs: dict[str, Array] = {}
    for key, buffer in needs:
        if key not in inputs:
            shape = (max(each.length for other, each in needs if other == key),)
            if buffer.index_limit is None:
                inputs[key] = trial.elements(key, shape, buffer.dtype)
            else:
                inputs[key] = trial.random(key).integers(buffer.index_limit, size=shape).astype(buffer.dtype)
    return inputs


def _needs(graph: Graph, sizes: Mapping[str, int]) -> list[tuple[str, InputBuffer]]:
    buffers = kernel_interpreter.input_buffers(graph, sizes)
    return [(_key(node), buffers[node.name]) for node in graph.nodes if is_input(node)]


def _run(graph: Graph, sizes: Mapping[str, int], inputs: Mapping[str, Array]) -> _Outcome:
    named = {node.name: inputs[_key(node)] for node in graph.nodes if is_input(node) and _key(node) in inputs}
    results, tensors = kernel_interpreter.trace(graph, sizes, named)
    stored = {_key(graph.node(name)): (graph.node(name), values) for name, values in results.items()}
    return _Outcome(graph, stored, tensors)
