"""What ONNX's schemas allow at each opset, in a form that is quick to ask."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import onnx

from passes.files.onnx_model.values import domain_name
from passes.ir import Graph, Node, dtypes
from passes.ops.onnx_nodes import dtype_name, opset_of, record_of, schema_of
from passes.ops.registry import Unsupported

LATEST_OPSET = onnx.defs.onnx_opset_version()
_DEFAULT_OPSET = 18
"""For a graph that did not come from ONNX."""
_CODES = {dtype_name(code): code for code in onnx.TensorProto.DataType.values() if code}


class OpsetTooLow(Exception):
    """The model must be written again, with at least this version of the standard domain."""

    def __init__(self, opset: int) -> None:
        self.opset = opset


class Formal(NamedTuple):
    name: str
    variable: str
    """Inputs of one type variable must have one dtype. Empty where they need not."""
    dtypes: frozenset[str]
    is_required: bool


class Signature(NamedTuple):
    since: int
    inputs: tuple[Formal, ...]
    max_inputs: int
    attributes: dict[str, str]
    """The type of each, such as ``INTS``."""

    def formal(self, index: int) -> Formal:
        """The last one stands for all further inputs."""
        return self.inputs[min(index, len(self.inputs) - 1)]

    def require_inputs(self, given: Sequence[object]) -> None:
        for index, formal in enumerate(self.inputs):
            if formal.is_required and not any(given[index : index + 1]):
                raise Unsupported(f"its input {formal.name} is not connected")


def recorded_opset(node: Node, domain: str = "") -> int | None:
    """The version that the node was read under, if it was of this domain."""
    return opset_of(node) if domain_name(record_of(node).get("domain", "")) == domain else None


def standard_opset(graph: Graph, node: Node | None = None) -> int:
    """The version of the standard domain that the node, or else the graph, was read under."""
    opset = (node and recorded_opset(node)) or graph.header.attrs.get("onnx_opset")
    return opset if isinstance(opset, int) and opset > 0 else _DEFAULT_OPSET


def ir_version_for(opsets: Mapping[str, int]) -> int:
    """The earliest that has these opsets, and initializers that are no inputs."""
    imports = [onnx.helper.make_opsetid(*each) for each in opsets.items()]
    return max(onnx.helper.find_min_ir_version_for(imports, ignore_unknown=True), 4)


def type_code(dtype: str) -> int:
    if dtype not in _CODES:
        raise Unsupported(
            "its dtype is not known" if dtype == dtypes.UNDEFINED else f"ONNX has no dtype {dtype}"
        )
    return int(_CODES[dtype])


@lru_cache(maxsize=4096)
def signature(op: str, opset: int, domain: str = "") -> Signature | None:
    schema: Any = schema_of(op, opset, domain)
    if schema is None:
        return None
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    inputs = tuple(
        Formal(
            each.name,
            each.type_str if each.is_homogeneous else "",
            frozenset(map(_dtype, allowed.get(each.type_str, [each.type_str]))),
            each.option.name == "Single",
        )
        for each in schema.inputs
    )
    attributes = {name: each.type.name for name, each in schema.attributes.items()}
    return Signature(schema.since_version, inputs, schema.max_input, attributes)


def is_same_op(op: str, one: int, other: int) -> bool:
    """Whether two opsets have the same definition of the op, or onnx knows none in either."""
    first, second = signature(op, one), signature(op, other)
    return (first and first.since) == (second and second.since)


def _dtype(kind: str) -> str:
    if not kind.startswith("tensor("):
        return "variant"
    return dtype_name(onnx.TensorProto.DataType.Value(kind.removeprefix("tensor(").removesuffix(")").upper()))
