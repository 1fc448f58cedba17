"""Works out the dtypes of a node's outputs, which most files leave unsaid, from the op's schema."""

from functools import lru_cache
from typing import NamedTuple

import onnx

from passes.files.onnx_model.draft import Draft
from passes.ir import Constant, dtypes
from passes.ops.onnx_nodes import dtype_name, schema_of

_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
_TYPE_OF_INPUT = {
    "DequantizeLinear": 1,
    "EyeLike": 0,
    "RandomNormalLike": 0,
    "RandomUniformLike": 0,
    "Bernoulli": 0,
}
_DEFAULT_TYPES = {"QuantizeLinear": "uint8", "Multinomial": "int32"}


class _Signature(NamedTuple):
    """The type variable of each port. The last one stands for all further ports."""

    inputs: list[str]
    outputs: list[str]
    fixed: dict[str, str]
    """The dtype of each variable that leaves no choice."""


@lru_cache(maxsize=1024)
def _signature(name: str, opset: int, domain: str) -> _Signature | None:
    if (schema := schema_of(name, opset, domain)) is None:
        return None
    outputs = [each.type_str for each in schema.outputs]
    allowed = {variable: [variable] for variable in outputs}
    allowed |= {each.type_param_str: list(each.allowed_type_strs) for each in schema.type_constraints}
    fixed = {
        variable: _spelled(kinds[0])
        for variable, kinds in allowed.items()
        if len(kinds) == 1 or not any(kind.startswith("tensor(") for kind in kinds)
    }
    return _Signature([each.type_str for each in schema.inputs], outputs, fixed)


def result_dtype(name: str, domain: str, draft: Draft, index: int) -> str:
    """Undefined if neither the op's inputs nor its attributes tell."""
    if (signature := _signature(name, draft.opset, domain)) is None:
        return dtypes.UNDEFINED
    variable = _variable(signature.outputs, index)
    if variable in signature.fixed:
        return signature.fixed[variable]
    supplied = (port for port in range(len(draft.inputs)) if draft.input(port))
    tied = [draft.dtype(port) for port in supplied if _variable(signature.inputs, port) == variable]
    if tied:
        return next((dtype for dtype in tied if dtype != dtypes.UNDEFINED), dtypes.UNDEFINED)
    return _chosen_by_attribute(name, draft)


def _variable(variables: list[str], port: int) -> str:
    return variables[min(port, len(variables) - 1)] if variables else ""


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
