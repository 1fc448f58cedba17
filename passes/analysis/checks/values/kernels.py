"""Comparing a kernel before and after a step. Kernels are small, so the whole of it is run."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from passes.analysis.checks.values.kernel_insides import lasting_difference
from passes.analysis.checks.values.kernel_trials import (
    DIVISIBLE,
    TRIALS,
    USUAL,
    WIDE,
    KernelTrial,
    KernelValues,
    inputs_for,
    run_kernel,
    sizes_for,
)
from passes.analysis.checks.values.outcomes import Agreed, Differed, NoEvidence, Outcome, verdict
from passes.analysis.checks.values.tolerance import (
    Mismatch,
    Tolerance,
    mismatch_in_kind,
)
from passes.analysis.checks.values.trials import limits_range
from passes.engine import Counterexample, StepCheck
from passes.evaluation.kernels import InconsistentGraph, KernelError
from passes.evaluation.kernels.nested import in_float64
from passes.evaluation.values import is_float
from passes.ir import Array, Graph, Node, NodeChange, NodeId

NODE_LIMIT = 1000


def compare(
    before: Graph, after: Graph, changes: Mapping[NodeId, NodeChange], tolerance: Tolerance
) -> StepCheck:
    if max(len(before), len(after)) > NODE_LIMIT:
        return StepCheck("not checked", reason=f"the kernel has more than {NODE_LIMIT:,} nodes")
    outcomes: list[Outcome] = []
    for trial in (*USUAL, WIDE) if limits_range(changes) else USUAL:
        outcomes.append(_try(before, after, trial, tolerance))
        if isinstance(outcomes[-1], Differed):
            return replace(verdict(outcomes), trial=TRIALS.index(trial))
    if all(isinstance(each, NoEvidence) for each in outcomes):
        outcomes.append(_try(before, after, DIVISIBLE, tolerance))
        return replace(verdict(outcomes), trial=TRIALS.index(DIVISIBLE))
    return verdict(outcomes)


def _try(before: Graph, after: Graph, trial: KernelTrial, tolerance: Tolerance) -> Outcome:
    try:
        sizes = sizes_for(before, after, trial)
        inputs = inputs_for(before, after, sizes, trial)
        old = run_kernel(before, sizes, inputs)
    except KernelError as error:
        return NoEvidence(f"the kernel cannot be run before the step ({error})")
    try:
        new = run_kernel(after, sizes, inputs)
    except InconsistentGraph as error:
        node = error.node or after.nodes[-1]
        return Differed(
            node, Counterexample(sizes, node.name, None, "computable", f"impossible: {error.reason}")
        )
    except KernelError as error:
        return NoEvidence(f"the kernel cannot be run after the step ({error})")
    precise = cache(lambda: run_kernel(in_float64(before, keep_scalars=True), sizes, inputs))
    if found := _difference(old, new, precise, tolerance):
        node, name, mismatch = found
        return Differed(node, Counterexample(sizes, name, *mismatch))
    if not (results := [values for _, values in old.stored.values()] or _loose_ends(old, new)):
        return NoEvidence("the kernel has no Output, and no last node that outlives the step")
    if all(is_float(each) and each.size and np.isnan(each).all() for each in results):
        return NoEvidence("every result is NaN on the inputs that were tried")
    return Agreed(trial)


def _difference(
    old: KernelValues, new: KernelValues, precise: Callable[[], KernelValues], tolerance: Tolerance
) -> tuple[Node, str, Mismatch] | None:
    def differ(before: Array, after: Array, reference: Callable[[], Array]) -> Mismatch | None:
        if (mismatch := mismatch_in_kind(before, after)) or before.tobytes() == after.tobytes():
            return mismatch
        return tolerance.measure(before, after, reference(), is_result=True).mismatch

    for key, (node, values) in old.stored.items():
        stored = new.stored[key][1] if key in new.stored else values[:0]
        if mismatch := differ(values, stored, lambda key=key: precise().stored[key][1]):  # type: ignore[misc]
            return node, node.name, mismatch
    return lasting_difference(
        old.graph, old.tensors, new.graph, new.tensors, lambda: precise().tensors, differ
    )


def _loose_ends(old: KernelValues, new: KernelValues) -> list[Array]:
    """The results of a kernel that stores nothing, as far as both sides have them."""
    ends = (port for port in old.tensors if port in new.tensors and not old.graph.uses(port.node))
    pairs = ((old.tensors[port].values, new.tensors[port].values) for port in ends)
    return [was for was, now in pairs if was.size == now.size]
