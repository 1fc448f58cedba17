"""Ops that work element by element."""

import math
from functools import reduce

from passes.files.onnx_model.counterparts import RENAMED
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.table import writes
from passes.files.onnx_writer.schemas import LATEST_OPSET, signature, type_code
from passes.ir import dtypes
from passes.ops.elementwise import upper_limit_wins
from passes.ops.numerics import dtype_attr
from passes.ops.onnx_nodes import record_of
from passes.ops.registry import Unsupported

_SAME_MEANING = {ours: theirs for theirs, ours in RENAMED.items() if theirs not in ("Scatter", "If")} | {
    "AddV2": "Add", "AddCustom": "Add",
    "RealDiv": "Div", "TruncateDiv": "Div", "Maximum": "Max", "Minimum": "Min",
}  # fmt: skip
_DEFAULTS = {"approximate": "none", "reduction": "none"}
"""Saying these would ask for a later opset, to no purpose."""


@writes(*_SAME_MEANING)
def same_meaning(out: Emitter) -> Ref:
    """Later entries of the table replace this one for the ops that have more to them."""
    op = _SAME_MEANING[out.node.op]
    known = latest.attributes if (latest := signature(op, LATEST_OPSET)) else {}
    attrs = {key: each for key, each in out.node.attrs.items() if key in known and each != _DEFAULTS.get(key)}
    return out.add(op, *out.all_inputs(), **attrs)


@writes("Identity", "IdentityN", "StopGradient", "Snapshot", "TensorMove")
def identity(out: Emitter) -> list[Ref]:
    return [out.add("Identity", each) for each in out.all_inputs()]


@writes("Cast")
def cast(out: Emitter) -> Ref:
    dtype, as_read = dtype_attr(out.call, "dst_type"), record_of(out.node).get("attrs", {})
    # Our Cast has no attributes for how the narrowest floats round.
    rounding = {name: as_read.get(name) for name in ("saturate", "round_mode")}
    if like := next((each for each in range(out.opset, LATEST_OPSET + 1) if _casts_to(dtype, each)), None):
        out.needs(like)
    return out.add("Cast", out.input(0), dtype=dtype, to=type_code(dtype), **rounding)


def _casts_to(dtype: str, opset: int) -> bool:
    found = signature("Cast", opset)
    return found is not None and dtype in found.formal(0).dtypes


@writes("LeakyRelu")
def leaky_relu(out: Emitter) -> Ref:
    slope = out.call.attr("negative_slope", 0.0)
    return out.add("LeakyRelu", out.input(0), alpha=slope) if slope else out.add("Relu", out.input(0))


@writes("Elu")
def elu(out: Emitter) -> Ref:
    """Ours may scale the exponent and the result."""
    x = out.input(0)
    if (input_scale := out.call.attr("input_scale", 1)) == 1:
        y = out.add("Elu", x, alpha=out.call.attr("alpha", None))
    else:
        power = out.add("Exp", out.add("Mul", out.add("Min", x, 0), input_scale))
        below = out.add("Mul", out.add("Sub", power, 1), out.call.attr("alpha", 1))
        y = out.add("Add", below, out.add("Relu", x))
    return y if (scale := out.call.attr("scale", 1)) == 1 else out.add("Mul", y, scale)


@writes("Adds", "Muls")
def with_number(out: Emitter) -> Ref:
    x = out.input(0)
    return out.add(out.node.op.removesuffix("s"), x, out.constant(out.call.attr("value"), x.dtype))


@writes("Swish")
def swish(out: Emitter) -> Ref:
    x = out.input(0)
    scaled = out.add("Mul", x, out.constant(out.call.attr("scale", 1.0), x.dtype))
    return out.add("Mul", x, out.add("Sigmoid", scaled))


@writes("Relu6")
def relu6(out: Emitter) -> Ref:
    x = out.input(0)
    return out.add("Clip", x, min=out.constant(0, x.dtype), max=out.constant(6, x.dtype))


@writes("ClipByValue", "onnx.Clip")
def clip(out: Emitter) -> Ref:
    x, low, high = out.input(0), out.optional(1), out.optional(2)
    if low and high and not upper_limit_wins(out.call) and _limits_may_cross(out):
        return out.add("Max", out.add("Min", x, high), low)
    if all(out.rank(index) in (0, None) for index in (1, 2) if out.optional(index)):
        return out.add("Clip", x, min=low, max=high)
    x = out.add("Max", x, low) if low else x
    return out.add("Min", x, high) if high else x


def _limits_may_cross(out: Emitter) -> bool:
    low, high = (out.call.input(index).value for index in (1, 2))
    return low is None or high is None or bool((low > high).any())


@writes("Square", "SquaredDifference")
def square(out: Emitter) -> Ref:
    x = out.input(0) if out.node.op == "Square" else out.add("Sub", *out.all_inputs())
    return out.add("Mul", x, x)


@writes("Rsqrt")
def reciprocal_root(out: Emitter) -> Ref:
    return out.add("Reciprocal", out.add("Sqrt", out.input(0)))


@writes("Exp", "Log")
def exponential(out: Emitter) -> Ref:
    """Caffe's take ``scale * x + shift``, and another base than e."""
    x, base = out.input(0), out.call.attr("base", -1)
    if (scale := out.call.attr("scale", 1)) != 1:
        x = out.add("Mul", x, scale)
    if shift := out.call.attr("shift", 0):
        x = out.add("Add", x, shift)
    if base == -1:
        return out.add(out.node.op, x)
    if out.node.op == "Exp":
        return out.add("Exp", out.add("Mul", x, math.log(base)))
    return out.add("Div", out.add("Log", x), math.log(base))


@writes("Expm1", "Log1p")
def near_one(out: Emitter) -> Ref:
    """In float64, because adding 1 loses the digits that these ops exist to keep."""
    x = out.cast(out.input(0), "float64")
    y = (
        out.add("Sub", out.add("Exp", x), 1)
        if out.node.op == "Expm1"
        else out.add("Log", out.add("Add", x, 1))
    )
    return out.cast(y, out.input(0).dtype)


@writes("NotEqual")
def not_equal(out: Emitter) -> Ref:
    return out.add("Not", out.add("Equal", *out.all_inputs(), dtype="bool"))


@writes("Mod")
def remainder(out: Emitter) -> Ref:
    return out.add("Mod", *out.all_inputs(), fmod=1)


@writes("FloorMod")
def floor_remainder(out: Emitter) -> Ref:
    x, y = out.all_inputs()
    if not dtypes.describe(x.dtype).is_float:
        return out.add("Mod", x, y)
    rest = out.add("Mod", x, y, fmod=1)
    is_opposite = out.add("Less", out.add("Mul", out.add("Sign", rest), y), 0, dtype="bool")
    return out.add("Where", is_opposite, out.add("Add", rest, y), rest, dtype=x.dtype)


@writes("FloorDiv")
def floor_divide(out: Emitter) -> Ref:
    x, y = out.all_inputs()
    if dtypes.describe(x.dtype).is_float:
        return out.add("Floor", out.add("Div", x, y))
    return out.add("Div", out.add("Sub", x, out.add("Mod", x, y)), y)


@writes("AddN")
def total(out: Emitter) -> Ref:
    terms = out.all_inputs()
    if dtypes.describe(terms[0].dtype).is_integer:
        return reduce(lambda left, right: out.add("Add", left, right), terms)
    return out.add("Sum", *terms)


@writes("Eltwise")
def eltwise(out: Emitter) -> Ref:
    mode, terms = out.call.int_attr("mode", 1), out.all_inputs()
    if mode not in (0, 1, 2):
        raise Unsupported(f"its mode is {mode}")
    if mode == 1 and (weights := out.call.attr("coeff", ())):
        terms = [x if by == 1 else out.add("Mul", x, by) for x, by in zip(terms, weights, strict=True)]
    return reduce(lambda left, right: out.add(("Mul", "Add", "Max")[mode], left, right), terms)


@writes("Select")
def select(out: Emitter) -> Ref:
    condition, chosen, other = out.all_inputs()
    # A vector chooses whole rows.
    if len(out.call.shape(0)) == 1 and (rank := len(out.call.shape(1))) > 1:
        condition = out.reshape(condition, [-1] + [1] * (rank - 1))
    return out.add("Where", condition, chosen, other)
