"""Corners of ONNX ops, and whole exported models, against what onnxruntime gives."""

import numpy as np
import onnx
import pytest

import passes
from passes.files import onnx_model
from tests.ops.oracle import compare, inferred, real_tensors, undeclared
from tests.support.samples import minilm, sample

CORNERS = {
    "a backward slice from far before the start": (
        "Slice (x, a, b, axis, step)",
        "int64[1] a = {-99}, int64[1] b = {-9223372036854775807}, int64[1] axis = {1}, int64[1] step = {-1}",
        (2, 5),
        (2, 1),
    ),
    "a range whose float step rounds": (
        "Range (a, b, c)",
        "float a = {0}, float b = {0.3}, float c = {0.1}",
        (1,),
        (4,),
    ),
    "a pool that rounds up without padding": (
        'MaxPool <auto_pad = "VALID", ceil_mode = 1, kernel_shape = [3, 3], strides = [2, 2]> (x)',
        "",
        (1, 2, 8, 8),
        (1, 2, 4, 4),
    ),
    "a scale of 0.7": (
        'Resize (x, "", s)',
        "float[4] s = {1, 1, 0.7, 0.33333334}",
        (1, 1, 10, 9),
        (1, 1, 7, 3),
    ),
    "a batch norm of a vector": (
        "BatchNormalization (x, one, zero, zero, one)",
        "float[1] one = {1}, float[1] zero = {0}",
        (10,),
        (10,),
    ),
    "a computed 0 in a shape": (
        "Reshape (x, t) s = Shape <end = 1> (x) d = Sub (s, one) t = Concat <axis = 0> (d, rest)",
        "int64[1] one = {1}, int64[1] rest = {-1}",
        (1, 6),
        (1, 6),
    ),
}


def parsed(text, opset=19):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> g {text}')


@pytest.mark.parametrize(("nodes", "constants", "given", "expected"), CORNERS.values(), ids=CORNERS)
def test_shape_and_value(nodes, constants, given, expected):
    model = parsed(f"(float{list(given)} x) => (y) <{constants}> {{ y = {nodes} }}")
    feeds = {"x": np.random.default_rng(0).random(given, np.float32)}
    real = real_tensors(model, feeds)
    assert real["y"].shape == expected
    for symbolic in ((), feeds):
        bare, sizes = undeclared(model, feeds, symbolic=symbolic)
        assert compare(inferred(bare, sizes), real, sizes) == ([], [])
    (result,) = passes.evaluate(onnx_model.read(model.SerializeToString(), "model"), feeds)
    np.testing.assert_allclose(result, real["y"], rtol=1e-5, strict=True)


def test_the_early_layer_norm_of_onnxruntime_has_the_dtype_of_its_scale():
    model = parsed("(float16[2,3] x, float[3] scale) => (y) { y = LayerNormalization (x, scale) }", opset=12)
    real = real_tensors(model, {"x": np.ones((2, 3), np.float16), "scale": np.ones(3, np.float32)})
    graph = passes.run(onnx_model.read(model.SerializeToString(), "model"), "infer-shape").graph
    assert graph.node("y").tensors[0].dtype == real["y"].dtype.name == "float32"


MODELS = (
    "gpt2_ext gpt2_ts llama_dynamo llama_ext llama_ts lstm_ts unet_basic unet_qdq unet_qop unet_ts vit_ts"
)


@pytest.mark.parametrize("name", [*MODELS.split(), "quantized MiniLM"])
def test_every_tensor_of_an_exported_model_has_its_true_shape(name):
    model = onnx.load(sample(f"onnx/{name}.onnx") if name in MODELS else minilm("model_quantized.onnx"))
    feeds, sizes = {}, {}
    for info in model.graph.input:
        kind = info.type.tensor_type
        shape = [
            dim.dim_value or sizes.setdefault(dim.dim_param, 16 if sizes else 2) for dim in kind.shape.dim
        ]
        feeds[info.name] = np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type))
    graph = inferred(undeclared(model, feeds)[0])
    assert compare(graph, real_tensors(model, feeds), sizes) == ([], [])
