"""onnxruntime's NCHWc tensors are read as NC1HWC0, and written back as they were."""

import numpy as np
import onnx
import onnxruntime
import pytest

import passes
from passes.files import onnx_model

NCHWC = "com.microsoft.nchwc"


def model_of(filters, channels, between="active = Relu (made)"):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21, "{NCHWC}" : 1]>
        g (float[n,20,5,5] x) => (float[n,{channels},5,5] y) <int64[4] dims = {{0, -1, 5, 5}}> {{
            blocked = {NCHWC}.ReorderInput (x)
            made = {NCHWC}.Conv (blocked, w)
            {between}
            y = {NCHWC}.ReorderOutput <channels = {channels}> (active)
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((*filters, 1, 1), np.float32), "w"))
    return model


def tensors_after(pipeline, model):
    run = passes.run(onnx_model.read(model.SerializeToString(), "model"), pipeline)
    assert run.error is None and not run.findings
    return {each.name: each for node in run.graph.nodes for each in node.tensors}


@pytest.mark.parametrize(
    ("filters", "channels", "blocked", "active", "remark"),
    [
        ((8, 24), 5, (-1, 3, 5, 5, 8), (-1, 1, 5, 5, 8), "blocks of 8, as"),
        ((16, 32), 5, (-1, 2, 5, 5, 16), (-1, 1, 5, 5, 16), "blocks of 16, as"),
        ((32, 32), 32, (-1, 2, 5, 5, 16), (-1, 2, 5, 5, 16), "blocks of 16 are assumed"),
    ],
)
def test_the_filters_tell_the_block_size(filters, channels, blocked, active, remark):
    tensors = tensors_after("infer-shape", model_of(filters, channels))
    assert [tensors[name].format for name in ("x", "blocked", "made", "active", "y")] == [
        *("ND", "NC1HWC0", "NC1HWC0", "NC1HWC0", "ND")
    ]
    assert (tensors["blocked"].shape, tensors["active"].shape) == (blocked, active)
    assert tensors["active"].attrs["nchwc"].startswith(remark)


def test_symbols_pass_through_blocked_tensors():
    tensors = tensors_after("infer-symbolic", model_of((16, 32), 5))
    assert [str(tensors[name].symbolic_shape) for name in ("blocked", "y")] == [
        "(n, 32, 5, 5)",
        "(n, 5, 5, 5)",
    ]


def test_a_tensor_that_a_reshape_looks_into_stays_plain():
    tensors = tensors_after(
        "infer-shape", model_of((16, 32), 5, "r = Relu (made) active = Reshape (r, dims)")
    )
    assert [name for name, each in tensors.items() if each.format != "ND"] == ["blocked"]


def test_it_is_written_as_it_was_read():
    model = model_of((16, 32), 5)
    graph = passes.run(onnx_model.read(model.SerializeToString(), "model"), "infer-shape").graph
    written = onnx.ModelProto.FromString(passes.to_bytes(graph, "model.onnx"))
    assert [(each.op_type, each.input, each.attribute) for each in written.graph.node] == [
        (each.op_type, each.input, each.attribute) for each in model.graph.node
    ]


def test_blocked_values_are_those_of_the_plain_convolution(tmp_path):
    """onnxruntime blocks the model for this processor."""
    rng = np.random.default_rng(0)
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[1,32,4,4] x) => (float[1,64,4,4] y) {
            a = Conv (x, w) b = Conv (a, w) y = Concat <axis = 1> (a, b)
        }
    """)
    model.graph.initializer.append(onnx.numpy_helper.from_array(rng.random((32, 32, 1, 1), np.float32), "w"))
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "blocked.onnx"), 4
    feed = {"x": rng.random((1, 32, 4, 4), np.float32)}
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)
    graph = passes.load(tmp_path / "blocked.onnx")
    np.testing.assert_allclose(passes.evaluate(graph, feed)[0], expected, rtol=1e-5)


@pytest.mark.parametrize("block", [8, 16])
def test_a_model_runs_whatever_processor_it_was_blocked_for(block):
    channels, rng = 20, np.random.default_rng(0)
    x, weights = rng.normal(size=(2, channels, 5, 5)), rng.normal(size=(5, channels))
    padded = np.zeros((block, -(-channels // block) * block), np.float32)
    padded[:5, :channels] = weights
    model = model_of(padded.shape, 5)
    model.graph.initializer[-1].raw_data = padded.T.tobytes()
    (y,) = passes.evaluate(onnx_model.read(model.SerializeToString(), "model"), {"x": x.astype(np.float32)})
    np.testing.assert_allclose(y, np.einsum("oc,nchw->nohw", weights, x).clip(0), atol=1e-4)


def test_each_blocked_op_gives_what_onnxruntime_gives(tmp_path):
    """The filters are padded so that they tell either block size."""
    rng = np.random.default_rng(0)
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[1,3,6,6] x, float[1,6,6,32] v) => (float[?,?,?,?] y, float[?,?,?,?] z, float[?,?,?,?] m)
        <float[4] two = {1, 1, 2, 2}> {
            a = Conv <pads = [1, 1, 1, 1]> (x, first) b = LeakyRelu <alpha = 0.2> (a)
            c = Conv <group = 32, pads = [1, 1, 1, 1]> (b, depthwise)
            t = Transpose <perm = [0, 3, 1, 2]> (v) d = Conv <group = 2> (t, grouped, bias) e = Add (c, d)
            f = MaxPool <kernel_shape = [2, 2]> (e) g = AveragePool <kernel_shape = [2, 2]> (f)
            h = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (g, , two)
            i = Resize <mode = "linear"> (h, , two) j = Conv (i, last) y = Transpose <perm = [0, 2, 3, 1]> (j)
            z = GlobalAveragePool (e) m = GlobalMaxPool (e)
        }
    """)
    shapes = {"first": (32, 3, 3, 3), "depthwise": (32, 1, 3, 3), "grouped": (32, 16, 1, 1), "bias": (32,)}
    for name, shape in (shapes | {"last": (5, 32, 1, 1)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.random(shape, np.float32), name))
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "blocked.onnx"), 4
    feed = {"x": rng.random((1, 3, 6, 6), np.float32) - 0.5, "v": rng.random((1, 6, 6, 32), np.float32)}
    expected = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)
    results = passes.evaluate(passes.load(tmp_path / "blocked.onnx"), feed)
    for actual, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, strict=True)
