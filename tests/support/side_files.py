"""A model whose two weights lie outside its file."""

import numpy as np
import onnx

from tests.support.onnx_text import parsed


def write_model(folder, name="model.onnx", scale=1.0, *, one_file=True, location=None):
    """Returns the model's path. The weights are called w and b."""
    folder.mkdir(parents=True, exist_ok=True)
    model = parsed("g (float[8] x) => (float[8] y) { m = Mul(x, w)\n y = Add(m, b) }")
    for weight, values in weights(scale).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, weight))
    side = folder / (location or f"{name}.data")
    side.parent.mkdir(exist_ok=True)
    side.unlink(missing_ok=True)
    options = {"all_tensors_to_one_file": one_file, "size_threshold": 0}
    onnx.save(model, folder / name, save_as_external_data=True, location=location or side.name, **options)
    return folder / name


def weights(scale=1.0):
    return {"w": np.arange(8, dtype=np.float32) * scale, "b": np.ones(8, np.float32)}


def first_weight(graph):
    """None if it is unknown."""
    values = graph.node("w").attrs["value"].array()
    return None if values is None else values.tolist()
