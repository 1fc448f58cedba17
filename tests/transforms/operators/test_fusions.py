from collections import Counter
from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime
import pytest

import passes
from passes.transforms.operators import fuse_layer_norm
from tests.support.samples import minilm, sample

RANDOM = np.random.default_rng(0)
NUMBERS = {
    "half": 0.5, "one": 1, "two": 2, "three": 3, "eps": 1e-5, "root": 2**0.5, "inverse_root": 0.5**0.5,
    "cubic": 0.044715, "scale": (2 / np.pi) ** 0.5,
}  # fmt: skip


def model(body, shape="2,3,4", dtype="float", **weights):
    proto = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> g ({dtype}[{shape}] x) => ({dtype}[] y) {{ {body} }}'
    )
    arrays = NUMBERS | {
        name: RANDOM.uniform(0.5, 2, size) for name, size in ({"g": 4, "b": 4} | weights).items()
    }
    read = {name for node in proto.graph.node for name in node.input}
    for name in read & arrays.keys():
        kind = "float32" if dtype == "float" or name in NUMBERS else dtype
        proto.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(arrays[name], kind), name))
    return proto.SerializeToString()


def results(content, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options).run(None, feed)


def fused(content, feed=None, check=True):
    """The run, once the saved model is seen to give the same results."""
    graph = passes.from_bytes(content, "model.onnx")
    run = passes.run(graph, "fuse", check=check)
    assert run.error is None and not run.findings
    assert all(each.status == "same" for each in run.checks.values())
    if feed is None:
        x = graph.node("x").tensors[0]
        feed = {"x": RANDOM.normal(size=x.shape).astype(x.dtype)}
    for old, new in zip(
        results(content, feed), results(passes.to_bytes(run.graph, "model.onnx"), feed), strict=True
    ):
        np.testing.assert_allclose(new, old, atol=5e-3 if old.dtype == "float16" else 2e-5, rtol=1e-5)
    return run


def ops_of(run):
    return [node.op for node in run.graph.nodes if node.op not in ("Data", "Const", "NetOutput")]


def layer_norm(square="Pow(c, two)", normal="n = Div(c, s)", tail="t = Mul(n, g) y = Add(t, b)", axes="-1"):
    return (
        f"m = ReduceMean<axes=[{axes}]>(x) c = Sub(x, m) q = {square} v = ReduceMean<axes=[{axes}]>(q) "
        f"e = Add(v, eps) s = Sqrt(e) {normal} {tail}"
    )


@pytest.mark.parametrize(
    "spelling",
    [
        {},
        {"square": "Mul(c, c)", "axes": "2"},
        {"normal": "r = Reciprocal(s) n = Mul(r, c)"},
        {"normal": "r = Div(one, s) n = Mul(c, r)"},
        {"tail": "y = Mul(g, n)"},
        {"tail": "i = Identity(g) t = Mul(i, n) y = Add(b, t)"},
        {"tail": "y = Identity(n)"},
    ],
)
def test_spellings_of_layer_norm(spelling):
    assert set(ops_of(fused(model(layer_norm(**spelling))))) - {"Identity"} == {"LayerNorm"}


def test_an_epsilon_that_the_exporter_has_dropped():
    assert ops_of(fused(model(layer_norm().replace("e = Add(v, eps) s = Sqrt(e)", "s = Sqrt(v)")))) == [
        "LayerNorm"
    ]


def test_a_scale_of_other_axes_stays_outside():
    assert ops_of(fused(model(layer_norm(axes="1,2")))) == ["LayerNorm", "Mul", "Add"]
    assert ops_of(fused(model(layer_norm(axes="1,2"), g=(3, 4), b=(3, 4)))) == ["LayerNorm"]


def test_a_residual_is_no_beta():
    assert ops_of(fused(model(layer_norm(tail="t = Mul(n, g) y = Add(t, x)")))) == ["LayerNorm", "Add"]


def test_a_normalization_over_channels_stays():
    run = fused(model(layer_norm(axes="1")))
    assert not run.steps
    assert run.stages[1].refusals[0].why.reason == "it runs over the axes [-2], which are not the last ones"


def test_the_layer_norm_fusion_is_short():
    assert len(Path(fuse_layer_norm.__file__).read_text(encoding="utf-8").splitlines()) <= 25


def test_rms_norm_with_casts():
    body = (
        "w = Cast<to=1>(x) q = Pow(w, two) v = ReduceMean<axes=[-1]>(q) e = Add(v, eps) s = Sqrt(e) "
        "r = Div(one, s) n = Mul(w, r) h = Cast<to=10>(n) y = Mul(g, h)"
    )
    assert ops_of(fused(model(body, dtype="float16"))) == ["RmsNorm"]


@pytest.mark.parametrize(
    "product",
    ["p = Mul(x, a) y = Mul(p, half)", "p = Mul(half, x) y = Mul(p, a)", "p = Mul(half, a) y = Mul(x, p)"],
)
@pytest.mark.parametrize(
    "curve",
    [
        "d = Div(x, root) e = Erf(d)",
        "d = Mul(x, inverse_root) e = Erf(d)",
        "q = Pow(x, three) c = Mul(cubic, q) s = Add(x, c) d = Mul(scale, s) e = Tanh(d)",
        "q = Mul(x, cubic) c = Mul(q, x) s = Add(c, one) k = Mul(x, scale) d = Mul(k, s) e = Tanh(d)",
    ],
)
def test_spellings_of_gelu(curve, product):
    assert ops_of(fused(model(f"{curve} a = Add(e, one) {product}"))) == ["Gelu"]


@pytest.mark.parametrize(
    ("conv", "shape", "w"),
    [
        ("Conv(x, w, c)", "1,2,5,5", (4, 2, 3, 3)),
        ("Conv<group=2, pads=[1,0,1,0], strides=[2,1]>(x, w)", "1,2,5,5", (4, 1, 3, 3)),
        ("Conv(x, w)", "1,2,5", (4, 2, 3)),
        ("ConvTranspose<group=2>(x, w, c)", "1,6,5,5", (6, 2, 3, 3)),
    ],
)
def test_a_batch_norm_is_folded(conv, shape, w):
    body = f"v = {conv} y = BatchNormalization<epsilon=0.1>(v, g, b, mean, var)"
    (op,) = ops_of(fused(model(body, shape, w=w, c=4, mean=4, var=4)))
    assert "Conv" in op


def test_a_batch_norm_is_folded_into_a_filter_that_has_its_channels_last():
    b = passes.OperatorBuilder()
    x, w = (
        b.data("x", [1, 5, 5, 2], format="NHWC"),
        b.const("w", RANDOM.random((3, 3, 2, 3)), "float32", "HWCN"),
    )
    conv = b.op("Conv2D", x, w, shape=[1, 3, 3, 3], strides=[1] * 4, pads=[0] * 4)
    statistics = [b.const(name, RANDOM.random(3), "float32") for name in "abcd"]
    graph = b.outputs(b.op("BatchNorm", conv, *statistics, shape=[1, 3, 3, 3], is_training=False))
    run = passes.run(graph, "fuse", check=True)
    assert [each.status for each in run.checks.values()] == ["same"] and not run.findings


def test_minilm():
    ids = RANDOM.integers(0, 1000, (2, 5))
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    counts = Counter(ops_of(fused(minilm().read_bytes(), feed)))
    assert (counts["LayerNorm"], counts["Gelu"], counts["Sqrt"], counts["Erf"]) == (13, 6, 0, 0)


@pytest.mark.parametrize(
    ("name", "steps"),
    [("llama_ts", 5), ("llama_dynamo", 5), ("gpt2_ts", 2), ("vit_ts", 2), ("unet_bn_ts", 5)],
)
def test_the_samples(name, steps):
    run = passes.run(passes.load(sample(f"onnx/{name}.onnx")), "fuse", check=True)
    assert [each.status for each in run.checks.values()] == ["same"] * steps and not run.findings
    assert passes.to_bytes(run.graph, "model.onnx")
    assert not {"Sqrt", "Erf", "Tanh", "BatchNorm"} & set(ops_of(run))
