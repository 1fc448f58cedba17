"""Two kernels on the same buffers."""

from collections.abc import Mapping, Sequence
from functools import cache

from passes.analysis.checks.comparison import Side
from passes.analysis.checks.comparison.pairing import TensorPair
from passes.analysis.checks.values import kernel_trials
from passes.analysis.checks.values.kernel_insides import by_name
from passes.analysis.checks.values.kernel_trials import TRIALS, KernelValues, run_kernel
from passes.analysis.checks.values.outcomes import ALL_NAN
from passes.analysis.checks.values.tolerance import Deviation, Tolerance, mismatch_in_kind
from passes.evaluation.kernels import KernelError
from passes.evaluation.kernels.nested import in_float64
from passes.evaluation.seeding import trial_text
from passes.evaluation.values import NoValue, blank_of
from passes.ir import Array, Graph, Port


class KernelSides:
    def __init__(self, before: Graph, after: Graph, trial: int, tolerance: Tolerance) -> None:
        sizes = [kernel_trials.sizes_for(before, after, each) for each in TRIALS]
        self.trials: Sequence[str] = [trial_text(sizes[at], each.spread) for at, each in enumerate(TRIALS)]
        self.trial = trial if trial in range(len(TRIALS)) else 0
        self.sizes: Mapping[str, int] = sizes[self.trial]
        self.inputs: Mapping[str, Array] = {}
        self._graphs, self._tolerance = {"before": before, "after": after}, tolerance
        self._run = cache(self._run_once)

    def elements(self, side: Side, port: Port) -> Array:
        run = self._values(side)
        buffer = _buffer(run, port)
        return run.tensors[port].values if buffer is None else buffer

    def paired_elements(self, pair: TensorPair) -> tuple[Array, Array]:
        return self.elements("before", pair.before), self.elements("after", pair.after)

    def seeded_because(self, side: Side, port: Port) -> str:
        return ""

    def deviation(self, pair: TensorPair) -> Deviation | None:
        axes, old = _comparable(self._values("before"), pair.before)
        new_axes, new = _comparable(self._values("after"), pair.after)
        if not pair.is_result and (axes, old.shape) != (new_axes, new.shape):
            raise NoValue("the two lie over other axes; what the kernel stores is compared")
        if in_kind := mismatch_in_kind(old, new):
            return Deviation(in_kind, is_too_far=True)
        if old.tobytes() != new.tobytes():
            precise = _comparable(self._values("float64"), pair.before)[1]
            return self._tolerance.measure(old, new, precise, is_result=True)
        if blank_of(old) == "NaN":
            raise NoValue(ALL_NAN)
        return None

    def _values(self, which: str) -> KernelValues:
        if isinstance(run := self._run(which), str):
            raise NoValue(run)
        return run

    def _run_once(self, which: str) -> KernelValues | str:
        before, after = self._graphs.values()
        try:
            inputs = kernel_trials.inputs_for(before, after, self.sizes, TRIALS[self.trial])
            return run_kernel(
                in_float64(before, keep_scalars=True) if which == "float64" else self._graphs[which],
                self.sizes,
                inputs,
            )
        except KernelError as error:
            return f"the kernel cannot be run ({error})"


def _buffer(run: KernelValues, port: Port) -> Array | None:
    """What an input or an Output holds, flat. None for a tensor over axes."""
    node = run.graph.node(port.node)
    if node.name in run.buffers:
        return run.buffers[node.name]
    if port not in run.tensors:
        raise NoValue(f"{node.name} gives no tensor")
    return None


def _comparable(run: KernelValues, port: Port) -> tuple[list[str], Array]:
    buffer = _buffer(run, port)
    return by_name(run.graph, run.tensors[port]) if buffer is None else ([], buffer)
