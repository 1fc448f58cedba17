"""Graphs of shapes that a transformer does not have. Each function writes one, and gives its path."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_IMAGE = [1, 16, 4, 4]
_CONTROL_EDGES = 10


class _Model:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[TensorProto] = []
        self.rng = np.random.default_rng(0)

    def op(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = f"{op}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, inputs, [f"{name}_out"], name, **attrs))
        return f"{name}_out"

    def const(self, array: NDArray[Any]) -> str:
        self._weights.append(numpy_helper.from_array(array, f"w{len(self._weights)}"))
        return self._weights[-1].name

    def conv(self, source: str, channels: int = _IMAGE[1]) -> str:
        return self.op(
            "Conv", source, self.const(self.rng.random((channels, channels, 1, 1), np.float32) / 10 - 0.05)
        )

    def save(self, path: Path, shape: list[int], results: Sequence[str], *, external: bool = False) -> Path:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
        outputs = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in results]
        graph = helper.make_graph(self._nodes, path.stem, [x], outputs, self._weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        side_file = path.with_name(f"{path.name}.data")
        side_file.unlink(missing_ok=True)  # onnx would append to it.
        onnx.save(model, path, save_as_external_data=external, location=side_file.name)
        return path


def concat(size: int, path: Path) -> Path:
    """Convolutions of one tensor, joined."""
    model = _Model()
    return model.save(path, _IMAGE, [model.op("Concat", *[model.conv("x") for _ in range(size)], axis=1)])


def fan(size: int, path: Path) -> Path:
    """Readers of one tensor, each a result."""
    model = _Model()
    results = [
        model.op("Add", "x", model.const(model.rng.random(1, np.float32))) if at % 5 else model.conv("x")
        for at in range(size)
    ]
    return model.save(path, _IMAGE, results)


def fold(size: int, path: Path, side: int = 4096) -> Path:
    """A tiny file of constant additions, each of which makes 64 MiB."""
    model = _Model()
    one, last = (
        model.const(np.ones((), np.float32)),
        model.op("ConstantOfShape", model.const(np.full(2, side))),
    )
    for _ in range(size):
        last = model.op("Add", last, one)
    return model.save(path, [side, side], [model.op("Add", "x", last)])


def weights(size: int, path: Path, channels: int = 2048) -> Path:
    """A chain of convolutions with 16 MiB of weights each, in a side file."""
    model, last = _Model(), "x"
    for _ in range(size):
        last = model.op("Relu", model.conv(last, channels))
    return model.save(path, [1, channels, 1, 1], [last], external=True)


def control(size: int, path: Path) -> Path:
    """Graph JSON of a chain in which each node waits for ten earlier ones, and a third are Identity."""
    rng = random.Random(1)
    nodes: list[dict[str, Any]] = [{"name": "x", "op": "Data", "outputs": [{"shape": _IMAGE}]}]
    for at in range(size):
        waits_for = [f"n{each}" for each in rng.sample(range(at), min(at, _CONTROL_EDGES))]
        edges = {"inputs": [nodes[-1]["name"]], "control_inputs": waits_for}
        nodes.append(
            {"name": f"n{at}", "op": rng.choice(["Relu", "Identity", "Abs"]), "outputs": [{}], **edges}
        )
    nodes.append({"name": "out", "op": "NetOutput", "inputs": [nodes[-1]["name"]]})
    path.write_text(json.dumps({"nodes": nodes}))
    return path
