"""An ONNX node on its way to becoming one of ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from passes.ir import UNKNOWN_RANK, Constant, Port, Tensor, dtypes
from passes.ir.records import updated


@dataclass(frozen=True, slots=True)
class Value:
    """A tensor that is already in the graph."""

    port: Port
    tensor: Tensor


@dataclass(slots=True)
class Draft:
    op: str
    inputs: list["Value | Extra | None"]
    outputs: list[Tensor]
    attrs: dict[str, Any]
    opset: int

    def become(self, op: str, **attrs: Any) -> None:
        """Take the op of the same meaning, with just these attributes."""
        self.op, self.attrs = op, attrs

    def input(self, index: int) -> Tensor | None:
        each = self.inputs[index] if index < len(self.inputs) else None
        return each.tensor if isinstance(each, Value) else None

    def dtype(self, index: int) -> str:
        tensor = self.input(index)
        return tensor.dtype if tensor else dtypes.UNDEFINED

    def rank(self, index: int) -> int | None:
        """None unless the file gives it."""
        tensor = self.input(index)
        return None if tensor is None or tensor.shape == UNKNOWN_RANK else len(tensor.shape)

    def take_dtypes(self, results: Sequence[Tensor]) -> None:
        """Give each output that has no dtype yet that of a body's result."""
        for index, (tensor, result) in enumerate(zip(self.outputs, results, strict=False)):
            if tensor.dtype == dtypes.UNDEFINED:
                self.outputs[index] = updated(tensor, dtype=result.dtype)

    def feed(self, index: int, role: str, values: Any, dtype: str = "int64") -> None:
        """Supply an input with a new constant."""
        constant = values if isinstance(values, Constant) else Constant.of(values, dtype)
        tensor = Tensor.plain(constant.dtype, constant.shape)
        self.inputs += [None] * (index + 1 - len(self.inputs))
        self.inputs[index] = Extra(role, Draft("Const", [], [tensor], {"value": constant}, self.opset))

    def move_to_input(self, name: str, index: int, dtype: str = "int64") -> None:
        """Turn an attribute, if it is there, into the input that later opsets have in its place."""
        if name in self.attrs:
            self.feed(index, name, self.attrs[name], dtype)
            del self.attrs[name]


@dataclass(frozen=True, slots=True)
class Extra:
    """A node that the translation adds to feed an input. It is named after its consumer and its role."""

    role: str
    draft: Draft
