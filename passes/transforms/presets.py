"""Names that stand for whole pipelines."""

from passes.engine import Preset

_SHAPE_INFERENCE = "(infer-shape,split-shape-n,dimension-compute,constant-folding)"

PRESETS: tuple[Preset, ...] = (
    Preset(
        "o1",
        "operator",
        f"{_SHAPE_INFERENCE},(reshape-remove,dimension-compute,constant-folding)",
        "The passes that the original runs at its lower optimization level, in its order. It runs many "
        "others between them.",
    ),
    Preset(
        "o3",
        "operator",
        f"{_SHAPE_INFERENCE},(no-use-reshape-remove,unchanged-transpose-remove,identity),prune,cse,cse,"
        "same-transdata-breadth-fusion,transop-breadth-fusion,merge-unknown-shape-n,"
        "(cast-remove,transpose-transdata,reshape-remove,transop-symmetry-elimination,dimension-compute,"
        "constant-folding),prune,identity",
        "The passes that the original runs at its default optimization level, in its order. It runs many "
        "others between them.",
    ),
    Preset(
        "lower",
        "operator",
        "(infer-shape{corrected=true},split-shape-n{corrected=true},dimension-compute{corrected=true},"
        "constant-folding{corrected=true}),"
        "(no-use-reshape-remove{corrected=true},unchanged-transpose-remove{corrected=true},"
        "identity{corrected=true}),assign-formats,"
        "(cast-remove{corrected=true},transpose-transdata{corrected=true},"
        "transop-symmetry-elimination{corrected=true}),"
        "same-transdata-breadth-fusion{corrected=true},transop-breadth-fusion{corrected=true},"
        "constant-folding{corrected=true},prune",
        "From a framework's shapes to the chip's formats: infer and fold, assign blocked formats, cancel the "
        "conversions between neighbours, and fold those of the weights. The original's faults are corrected.",
    ),
    Preset(
        "fuse",
        "operator",
        "fold-batch-norm,fuse-layer-norm,fuse-rms-norm,fuse-gelu",
        "Common fusions, each written as a pattern. They are this project's own, and not the original's.",
    ),
    Preset(
        "autofuse",
        "operator",
        "(infer-shape{corrected=true},constant-folding{corrected=true}),cse{corrected=true},prune,"
        "infer-symbolic{corrected=true},lower-to-kernels{reduce=true slice=true transpose=true},"
        "fuse-kernels,lift-kernels,"
        "kernels(hand-over,raise-precision,kernel-v1{corrected=true},merge-contiguous-axes,auto-schedule)",
        "From operators to scheduled kernels: infer symbolic shapes, lower, fuse, lift what stays too "
        "small, and in each kernel run the kernel passes and one automatic schedule. Reduces, slices and "
        "transposes are switched on, and the original's faults are corrected.",
    ),
    Preset(
        "simplify",
        "operator",
        "(constant-folding{corrected=true for_saving=true},fold-shape-arithmetic,remove-no-ops),"
        "merge-constants,cse{corrected=true},prune,infer-shape{corrected=true}",
        "The clean-up for ONNX models: fold constants and arithmetic on shapes, remove what does nothing, "
        "merge what is computed twice, prune, and infer shapes. Dynamic dims stay dynamic, and the result "
        "can be saved as ONNX. The original has no such list.",
    ),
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
