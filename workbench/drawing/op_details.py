"""What a compact box says beside its op: the constants that it reads, and the attributes that matter."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from passes import Node
from workbench.drawing.tensor_text import TensorText
from workbench.wording import UNKNOWN_RANK, short_name

FAMILIES = {
    "convert": "Cast|TransData|[Qq]uantize|Quant$|Dequant|Aipp|^Reorder",
    "matrix": "MatMul|Gemm|Conv(?!ert)|Deconv|FullyConnect|Einsum|Attention|LSTM|GRU|RNN",
    "reduce": "Reduce|Norm|Pool|^Arg|TopK|Cum[Ss]um|LRN",
    "activation": "[Ss]oftmax|[Rr]elu|Gelu|Sigmoid|Tanh|Erf|Elu|Selu|Swish|Softplus|Mish|Clip",
    "layout": "Reshape|Transpose|[Ss]queeze|Flatten|Concat|Split|Slice|Gather|Scatter|Pad|Expand|Tile|Resize"
    "|Broadcast|Pack|Identity|Shape|Load|Store",
    "elementwise": "^(Add|BiasAdd|Sub|Mul|(Real|Floor)?Div|Pow|Sqrt|Rsqrt|Square|Exp|Log|Neg|Abs|Sin|Cos"
    "|Eltwise|Reciprocal|Where|Select|Equal|Less|Greater|Not|And|Or$|Max|Min|Sum|Mod|Floor|Ceil)",
}
"""The first pattern that is found in an op gives its family, and so the colour of its stripe."""
_SIGNS = {"Add": "+", "BiasAdd": "+", "Sub": "−", "Mul": "×", "Div": "÷", "RealDiv": "÷", "Pow": "^"}
_SIGNS |= dict.fromkeys(("MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2"), "×")
_RESULT_SHOWN = {"Cast": "dtype", "TransData": "format"} | dict.fromkeys(
    ("Reshape", "Expand", "BroadcastTo", "Flatten", "ConstantOfShape"), "shape"
)
_AXES_AS_INPUT = re.compile("Reduce|Squeeze|Unsqueeze")
_NAMED = {"Data", "PlaceHolder", "Variable", "RefData", "Output", "Const", "Constant"}
_SHOWN_OPERANDS = 3
_KERNEL_PLUMBING = {"Data", "Load", "Scalar", "Broadcast", "Store", "Output"}
_SHOWN_KERNEL_OPS = 5


class Detail(NamedTuple):
    text: str
    covers: str = ""
    """The field of its output's text that it shows, which the edge then need not."""


@lru_cache(maxsize=1024)
def family_of(op: str) -> str:
    return next((name for name, pattern in FAMILIES.items() if re.search(pattern, op)), "other")


def detail_of(node: Node, op: str, inside: Mapping[int, TensorText], result: TensorText) -> Detail:
    """`inside` has the inputs that sit in the box, by their index."""
    if node.op in _NAMED:
        return Detail(short_name(" ".join(node.name.split()), 24))
    if node.kernel is not None:
        computing = [each.op for each in node.kernel.nodes if each.op not in _KERNEL_PLUMBING]
        return Detail(
            " ".join(
                computing
                if len(computing) <= _SHOWN_KERNEL_OPS
                else [*computing[: _SHOWN_KERNEL_OPS - 1], "…"]
            )
        )
    if node.op == "Scalar":
        return Detail(result.value)
    field = _RESULT_SHOWN.get(op, "")
    if field and (shown := getattr(result, field)) not in ("", UNKNOWN_RANK):
        return Detail(f"→ {shown}", field)
    operands = {index: each.value or each.shape for index, each in inside.items()}
    if op in _SIGNS and len(operands) == 1 and (index := min(operands)) < 2:
        is_leading = index == 0 and op not in ("Add", "Mul")
        return Detail(f"{operands[0]} {_SIGNS[op]}" if is_leading else f"{_SIGNS[op]} {operands[index]}")
    if _AXES_AS_INPUT.match(op) and 1 in inside and inside[1].value:
        return Detail(f"axis {inside[1].value.strip('[]')}")
    if node.op == "GatherV2" and 2 in operands:
        operands[2] = f"axis {operands[2]}"
    if op == "Slice" and node.op != op and all(index in inside and inside[index].value for index in (1, 2)):
        starts, ends = (operands.pop(index).strip("[]").split(",") for index in (1, 2))
        axes, steps = operands.pop(3, "").strip("[]"), operands.pop(4, "1").strip("[]")
        ranges = ",".join(f"{start}:{end}" for start, end in zip(starts, ends, strict=False))
        parts = (*operands.values(), ranges, axes and f"axis {axes}", "" if steps == "1" else f"step {steps}")
        return Detail(" ".join(filter(None, parts)))
    listed = list(operands.values())
    if len(listed) > _SHOWN_OPERANDS:
        listed[_SHOWN_OPERANDS - 1 :] = ["…"]
    return Detail(" ".join([*listed, *_attributes(node)]))


def _attributes(node: Node) -> list[str]:
    if not node.attrs:
        return []

    def numbers(*names: str) -> list[int]:
        value = next((node.attrs[name] for name in names if name in node.attrs), ())
        items = value if isinstance(value, tuple) else (value,)
        return [each for each in items if isinstance(each, int)][:8]

    def joined(values: list[int], separator: str = ",") -> str:
        return separator.join(map(str, values))

    window = numbers("kernel_shape", "window", "ksize")
    strides = [each for each in numbers("strides", "stride") if each > 1]
    axes, groups = numbers("axis", "axes", "concat_dim", "split_dim"), numbers("groups", "group")
    found = (
        joined(numbers("perm")),
        joined([each for each in window if each > 1], "×"),
        strides and f"stride {joined(strides[:1] if len(set(strides)) == 1 else strides)}",
        groups and groups[0] > 1 and f"{groups[0]} groups",
        axes and f"axis {joined(axes)}",
    )
    return [each for each in found if isinstance(each, str) and each][:2]
