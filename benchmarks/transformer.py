"""Synthetic transformers of any size, as ONNX and as ``ge_proto`` text.

A residual block has 46 nodes, of which 16 are constants. One mask feeds every block: those long edges are
what stalls a layered layout. The weights are tiny, so a file's cost is that of its structure.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

import passes

BLOCK_NODES = 46
_TOKENS, _HEADS, _WIDTH = 16, 2, 8
_OPSET = 17


def transformer(nodes: int, *, mask: bool = True, unknown_shapes: int | None = None) -> onnx.ModelProto:
    """A model of about so many nodes, initializers included.

    As in most exports, no shape between the inputs and the output is declared. With `unknown_shapes`, all
    are but those of that many operators at the end, so `infer-shape` takes that many steps.
    """
    builder, value = _Builder(), "tokens"
    for number in range(max(1, round(nodes / BLOCK_NODES))):
        value = builder.block(f"layer{number}", value, mask)
    inputs = [_declared("tokens", 1, _TOKENS, _WIDTH), *([_declared("mask", _TOKENS, _TOKENS)] * mask)]
    output = _declared(value, 1, _TOKENS, _WIDTH)
    graph = helper.make_graph(builder.nodes, "transformer", inputs, [output], builder.weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)])
    if unknown_shapes is not None:
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
        del model.graph.value_info[max(0, len(model.graph.value_info) - unknown_shapes) :]
    return model


def _declared(name: str, *shape: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT16, shape)


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self._random = np.random.default_rng(0)

    def block(self, name: str, value: str, mask: bool) -> str:
        value = self._residual(f"{name}/attention", value, self._attention(f"{name}/attention", value, mask))
        return self._residual(f"{name}/mlp", value, self._perceptron(f"{name}/mlp", value))

    def _attention(self, name: str, value: str, mask: bool) -> str:
        value = self._norm(name, value)
        query = self._heads(f"{name}/query", value, [0, 2, 1, 3])
        key = self._heads(f"{name}/key", value, [0, 2, 3, 1])
        content = self._heads(f"{name}/value", value, [0, 2, 1, 3])
        scores = self._op(f"{name}/scores", "MatMul", query, key)
        scores = self._op(name, "Div", scores, self._weight(f"{name}/scale"))
        # Without the mask the node stays, so that both variants have the same size.
        scores = self._op(f"{name}/masked", "Add", scores, "mask" if mask else scores)
        shares = self._op(f"{name}/shares", "Identity", self._op(name, "Softmax", scores))
        mixed = self._op(name, "Transpose", self._op(name, "MatMul", shares, content), perm=[0, 2, 1, 3])
        output = self._dense(f"{name}/output", self._reshape(name, mixed, _WIDTH), _WIDTH, _WIDTH)
        return self._op(f"{name}/output", "Add", output, self._weight(f"{name}/output/bias", _WIDTH))

    def _heads(self, name: str, value: str, order: list[int]) -> str:
        split = self._reshape(name, self._dense(name, value, _WIDTH, _WIDTH), _HEADS, _WIDTH // _HEADS)
        return self._op(name, "Transpose", split, perm=order)

    def _perceptron(self, name: str, value: str) -> str:
        wide = self._dense(f"{name}/up", self._norm(name, value), _WIDTH, 2 * _WIDTH)
        gated = self._op(f"{name}/gelu", "Mul", wide, self._op(f"{name}/gelu", "Erf", wide))
        return self._dense(f"{name}/down", self._op(f"{name}/gelu", "Add", wide, gated), 2 * _WIDTH, _WIDTH)

    def _residual(self, name: str, value: str, branch: str) -> str:
        return self._op(name, "Add", value, self._op(name, "Identity", branch))

    def _norm(self, name: str, value: str) -> str:
        weights = (self._weight(f"{name}/{role}", _WIDTH) for role in ("gamma", "beta"))
        return self._op(name, "LayerNormalization", value, *weights)

    def _dense(self, name: str, value: str, rows: int, columns: int) -> str:
        return self._op(name, "MatMul", value, self._weight(f"{name}/weight", rows, columns))

    def _reshape(self, name: str, value: str, *features: int) -> str:
        shape = self._constant(f"{name}/shape", np.array([1, _TOKENS, *features], np.int64))
        return self._op(name, "Reshape", value, shape)

    def _weight(self, name: str, *shape: int) -> str:
        return self._constant(name, self._random.uniform(0.1, 1, shape).astype(np.float16))

    def _constant(self, name: str, array: NDArray[Any]) -> str:
        self.weights.append(numpy_helper.from_array(array, name))
        return name

    def _op(self, scope: str, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{scope}/{op}"
        self.nodes.append(helper.make_node(op, inputs, [f"{name}_output"], name, **attributes))
        return f"{name}_output"


@dataclass(frozen=True)
class Models:
    """A folder of transformers, each written when it is first wanted."""

    folder: Path

    def onnx(self, nodes: int, *, mask: bool = True, unknown_shapes: int | None = None) -> Path:
        variant = ("" if mask else "-no-mask") + ("" if unknown_shapes is None else f"-{unknown_shapes}")
        path = self.folder / f"transformer-{nodes}{variant}.onnx"
        if not path.exists():
            onnx.save(transformer(nodes, mask=mask, unknown_shapes=unknown_shapes), path)
        return path

    def ge_proto(self, nodes: int) -> Path:
        """With every shape filled in, as in a real dump."""
        path = self.folder / f"ge_proto_transformer-{nodes}.txt"
        if not path.exists():
            passes.save(passes.load(self.onnx(nodes, unknown_shapes=0)), path)
        return path
