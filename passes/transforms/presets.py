"""Names that stand for whole pipelines."""

from passes.engine import Preset

PRESETS: tuple[Preset, ...] = (
    Preset(
        "kernel-v1",
        "kernel",
        "pow-equiv-substitution,broadcast-const-to-store,scalar-to-1d-tensor,scalar-broadcast-optimization,"
        "masked-fill-input-reorder,expand-dims-for-all-reduce",
        "The original's list of kernel passes for the first chip generation. Unlike its runner, this stops "
        "at a pass that fails.",
        aliases=("RunnerV1",),
    ),
)
