"""Collects the ONNX nodes that stand for one node of ours."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto

from passes._support.lazy import cached_property
from passes.files.onnx_writer.schemas import LATEST_OPSET, OpsetTooLow, Signature, signature, type_code
from passes.ir import UNKNOWN_RANK, Constant, Node, Tensor, dtypes
from passes.ops.cautious import CautiousSolver
from passes.ops.onnx_nodes import attribute_protos, opset_of, schema_of
from passes.ops.registry import Call, Operand, Unsupported

_MAX_ARGUMENT_SIZE = 1024
"""A larger constant is a weight, whose values no translation looks at."""
_AS_ATTRIBUTE = {"constant_value": "value", "K": "k"}
_NEGATIVE_AXES_SINCE = 11
_BROADCASTS_SINCE = {"Max": 8, "Min": 8, "Sum": 8}
"""The others broadcast as NumPy does from opset 7 on, which is the least that is written."""


class Ref(NamedTuple):
    """A tensor of the model that is being written."""

    name: str
    dtype: str
    constant: Constant | None = None


class Emitter:
    def __init__(
        self, node: Node, inputs: Sequence[Ref | None], opset: int, fresh_name: Callable[[str], str]
    ) -> None:
        self.node, self.inputs, self.opset = node, list(inputs), opset
        self.protos: list[NodeProto] = []
        self.constants: dict[str, Constant] = {}
        self._fresh_name = fresh_name

    @cached_property
    def call(self) -> Call:
        """The node as the op's rules see it, so that their ways of reading attributes serve here too."""
        solver = CautiousSolver()

        def operand(tensor: Tensor | None, ref: Ref) -> Operand:
            tensor = tensor or Tensor.plain(ref.dtype, UNKNOWN_RANK)
            shape = ref.constant.shape if ref.constant else tensor.model_shape
            value = ref.constant.array() if ref.constant and _is_argument(ref) else None
            return Operand(ref.dtype, solver.open(shape), value, tensor.origin_format)

        ends = zip(self.node.inputs, self.inputs, strict=True)
        inputs = tuple(operand(each.tensor, ref) if ref else None for each, ref in ends)
        outputs = tuple(operand(each, Ref("", each.dtype)) for each in self.node.tensors)
        return Call(self.node.op, self.node.attrs, inputs, outputs, solver, opset_of(self.node))

    def needs(self, opset: int) -> None:
        if self.opset < opset:
            raise OpsetTooLow(opset)

    def optional(self, index: int) -> Ref | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def input(self, index: int) -> Ref:
        if (ref := self.optional(index)) is None:
            raise Unsupported(f"input {index} is not connected")
        return ref

    def all_inputs(self) -> list[Ref]:
        return [self.input(index) for index in range(len(self.inputs))]

    def rank(self, index: int) -> int | None:
        shape = self.call.input(index).shape
        return None if shape is None else len(shape)

    def name(self, role: str) -> str:
        return self._fresh_name(f"{self.node.name}/{role}")

    def constant(self, values: Any, dtype: str = "int64") -> Ref:
        type_code(dtype)
        ref = Ref(self.name("constant"), dtype, constant := Constant.of(values, dtype))
        self.constants[ref.name] = constant
        return ref

    def integers(self, index: int, attribute: str = "") -> Ref:
        """An input as a vector of int64, or the attribute that the op's twin ending in D has in its place."""
        if attribute and self.node.op.endswith("D"):
            return self.constant(np.ravel(self.call.attr(attribute)))
        ref, rank = self.input(index), self.rank(index)
        if _is_argument(ref) and (rank != 1 or ref.dtype != "int64"):
            return self.constant(self.call.integers(index))
        return self.cast(ref if rank in (1, None) else self.reshape(ref, [-1]), "int64")

    def scalar(self, index: int) -> Ref:
        """An input of one element, with rank 0."""
        ref = self.input(index)
        if self.rank(index) in (0, None):
            return ref
        if _is_argument(ref):
            return self.constant(self.call.value(index).reshape(()), ref.dtype)
        return self.reshape(ref, [])

    def cast(self, x: Ref, dtype: str) -> Ref:
        if x.dtype == dtype or dtypes.UNDEFINED in (x.dtype, dtype):
            return x
        return self.add("Cast", x, dtype=dtype, to=type_code(dtype))

    def reshape(self, x: Ref, shape: Sequence[int]) -> Ref:
        return self.add("Reshape", x, self.constant(shape))

    def transpose(self, x: Ref, order: Sequence[int]) -> Ref:
        return x if list(order) == sorted(order) else self.add("Transpose", x, perm=tuple(order))

    def add(self, op: str, *inputs: Ref | float | None, dtype: str = "", **arguments: Any) -> Ref:
        """A standard op with one output, of `dtype` or else of the first input's. See `add_many`."""
        return self.add_many(op, inputs, 1, arguments, dtype)[0]

    def add_many(
        self,
        op: str,
        inputs: Sequence[Ref | float | None],
        outputs: int,
        arguments: Mapping[str, Any],
        dtype: str = "",
    ) -> list[Ref]:
        """A number among the inputs becomes a constant of the other inputs' dtype.

        Each argument that is not None becomes the attribute or the input of its name, whichever the opset
        has. Raises `OpsetTooLow` if only a later opset can say it.
        """
        like = next((each.dtype for each in inputs if isinstance(each, Ref)), dtypes.UNDEFINED)
        refs = [
            each if each is None or isinstance(each, Ref) else self.constant(each, like) for each in inputs
        ]
        arguments = {name: value for name, value in arguments.items() if value is not None}
        found, refs, attrs = self._fitted(op, refs, arguments)
        refs = self._of_one_dtype(found, refs)
        results = [Ref(self.name(op), dtype or like) for _ in range(outputs)]
        proto = NodeProto(
            op_type=op,
            input=[each.name if each else "" for each in refs],
            output=[each.name for each in results],
            attribute=attribute_protos(attrs, schema_of(op, self.opset)),
        )
        self.protos.append(proto)
        return results

    def _fitted(
        self, op: str, inputs: list[Ref | None], arguments: Mapping[str, Any]
    ) -> tuple[Signature, list[Ref | None], dict[str, Any]]:
        obstacle = Unsupported(f"ONNX has no op {op}")
        for opset in range(self.opset, max(LATEST_OPSET, self.opset) + 1):
            if found := signature(op, opset):
                try:
                    placed, attrs = self._placed(op, found, inputs, arguments)
                except Unsupported as error:
                    obstacle = error
                    continue
                self.needs(max(opset, _BROADCASTS_SINCE.get(op, 7)))
                if any(np.min(attrs[name], initial=0) < 0 for name in attrs.keys() & {"axis", "axes"}):
                    self.needs(_NEGATIVE_AXES_SINCE)
                return found, placed, attrs
        raise obstacle

    def _placed(
        self, op: str, found: Signature, inputs: list[Ref | None], arguments: Mapping[str, Any]
    ) -> tuple[list[Ref | None], dict[str, Any]]:
        placed, attrs = dict(enumerate(inputs)), {}
        positions = {formal.name: index for index, formal in enumerate(found.inputs)}
        for name, value in arguments.items():
            if name in positions:
                placed[positions[name]] = value if isinstance(value, Ref) else self.constant(value)
            elif kind := found.attributes.get(key := _AS_ATTRIBUTE.get(name, name)):
                attrs[key] = _attribute(name, value, kind)
            else:
                raise Unsupported(f"ONNX's {op} has no {name}")
        refs = [placed.get(index) for index in range(max((i + 1 for i in placed if placed[i]), default=0))]
        if len(refs) > found.max_inputs:
            raise Unsupported(f"ONNX's {op} does not take {len(refs)} inputs")
        found.require_inputs(refs)
        for index, ref in enumerate(refs):
            if ref and ref.dtype != dtypes.UNDEFINED and ref.dtype not in found.formal(index).dtypes:
                raise Unsupported(f"ONNX's {op} does not take {ref.dtype}")
        return refs, attrs

    def _of_one_dtype(self, found: Signature, refs: list[Ref | None]) -> list[Ref | None]:
        """The original lets a float16 op have a float32 bias, for one. ONNX wants a Cast."""
        first: dict[str, str] = {}
        for index, ref in enumerate(refs):
            if ref and ref.dtype != dtypes.UNDEFINED and (variable := found.formal(index).variable):
                wanted = first.setdefault(variable, ref.dtype)
                if dtypes.describe(ref.dtype).is_float and not dtypes.describe(wanted).is_float:
                    raise Unsupported(f"it mixes {wanted} with {ref.dtype}")
                refs[index] = self.cast(ref, wanted)
        return refs

    def finish(self, results: Sequence[Ref | None], names: Sequence[str]) -> None:
        """Give the results the names of the node's outputs. An empty name means that nothing reads it."""
        made = {name for proto in self.protos for name in proto.output}
        renamed: dict[str, str] = {}
        for index, name in enumerate(names):
            result = results[index] if index < len(results) else None
            if name and result is None:
                raise Unsupported(f"ONNX has no counterpart of its output {index}")
            if name and result and result.name in made and result.name not in renamed:
                renamed[result.name] = name
            elif name and result:
                self.protos.append(NodeProto(op_type="Identity", input=[result.name], output=[name]))
        for proto in self.protos:
            for listed in (proto.input, proto.output):
                listed[:] = [renamed.get(name, name) for name in listed]


def _is_argument(ref: Ref) -> bool:
    return ref.constant is not None and ref.constant.size <= _MAX_ARGUMENT_SIZE


def _attribute(name: str, value: Any, kind: str) -> Any:
    if not isinstance(value, Ref):
        return value
    if value.constant is None or (array := value.constant.array()) is None:
        raise Unsupported(f"its {name} is not constant")
    return tuple(array.ravel().tolist()) if kind.endswith("S") else array.item()
