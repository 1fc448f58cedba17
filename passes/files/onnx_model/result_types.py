"""Works out the dtypes of a node's outputs, which most files leave unsaid, from the op's schema."""

from collections.abc import Sequence
from functools import lru_cache

import onnx
from onnx.defs import OpSchema

from passes.files.onnx_model.draft import Draft
from passes.files.onnx_model.values import dtype_name
from passes.ir import Constant, dtypes

_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
_TYPE_OF_INPUT = {
    "DequantizeLinear": 1,
    "EyeLike": 0,
    "RandomNormalLike": 0,
    "RandomUniformLike": 0,
    "Bernoulli": 0,
}
_DEFAULT_TYPES = {"QuantizeLinear": "uint8", "Multinomial": "int32"}


@lru_cache(maxsize=1024)
def _schema(name: str, opset: int, domain: str) -> OpSchema | None:
    try:
        return onnx.defs.get_schema(name, min(max(opset, 1), 2**31 - 1), domain)
    except (onnx.defs.SchemaError, TypeError):
        return None


def result_dtype(name: str, domain: str, draft: Draft, index: int) -> str:
    """Undefined if neither the op's inputs nor its attributes tell."""
    schema = _schema(name, draft.opset, domain)
    if schema is None or not schema.outputs:
        return dtypes.UNDEFINED
    variable = _variable(schema.outputs, index)
    allowed = next(
        (c.allowed_type_strs for c in schema.type_constraints if c.type_param_str == variable), [variable]
    )
    if len(allowed) == 1 or not any(each.startswith("tensor(") for each in allowed):
        return _spelled(allowed[0])
    tied = [i for i in range(len(draft.inputs)) if draft.input(i) and _variable(schema.inputs, i) == variable]
    if tied:
        return next((draft.dtype(i) for i in tied if draft.dtype(i) != dtypes.UNDEFINED), dtypes.UNDEFINED)
    return _chosen_by_attribute(name, draft)


def _variable(parameters: Sequence[OpSchema.FormalParameter], index: int) -> str:
    """The type variable of a port. The last parameter stands for all further ports."""
    return parameters[min(index, len(parameters) - 1)].type_str if parameters else ""


def _spelled(kind: str) -> str:
    """The dtype that ``tensor(float)`` means."""
    if not kind.startswith("tensor("):
        return "variant"
    return dtype_name(onnx.TensorProto.DataType.Value(kind.removeprefix("tensor(").removesuffix(")").upper()))


def _chosen_by_attribute(name: str, draft: Draft) -> str:
    for attribute in _TYPE_ATTRIBUTES:
        if (code := draft.attrs.get(attribute)) and isinstance(code, int):
            return dtype_name(code)
    if isinstance(value := draft.attrs.get("value"), Constant):
        return value.dtype
    if name in _TYPE_OF_INPUT:
        return draft.dtype(_TYPE_OF_INPUT[name])
    if any(draft.dtype(index) == "variant" for index in range(len(draft.inputs))):
        return dtypes.UNDEFINED
    return _DEFAULT_TYPES.get(name, "float32")
