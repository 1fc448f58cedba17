"""``passes diff --values``, and cutting a step out."""

import io
import json
import zipfile

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

import passes
from passes import analysis
from passes.cli.diff import diff
from tests.support.onnx_text import loaded, parsed, results
from tests.support.samples import sample

WEIGHTS = "float[3] w = {1, 2, 3}, float[3] v = {4, 5, 6}"
CHAIN = "a = Tanh(x) b = Mul(a, w) c = Sin(b) d = Add(c, v) e = Neg(d) y = Exp(e)"


def text(body=CHAIN, weights=WEIGHTS):
    return f"m (float[n,3] x) => (float[?,?] y) <{weights}> {{ {body} }}"


@pytest.fixture
def compare(tmp_path):
    def run(before, after, *flags):
        for name, each in ("a.onnx", before), ("b.onnx", after):
            onnx.save(parsed(each), tmp_path / name)
        return invoke(tmp_path / "a.onnx", tmp_path / "b.onnx", *flags)

    return run


def invoke(*words):
    result = CliRunner().invoke(diff, [*map(str, words), "--values", "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)["values"]


def causes(values):
    return {each["after"]: each["cause"] for each in values["tensors"] if each["cause"]}


def test_the_status_speaks_of_the_values(compare):
    status, values = compare(text(), text(CHAIN.replace("e = Neg(d)", "z = Sub(d, d) e = Sub(z, d)")))
    assert (status, values["agree"], values["first"]) == (0, True, None)


def test_a_second_fault_is_told_from_what_is_carried_in(compare):
    status, values = compare(text(), text(CHAIN.replace("Neg", "Cos"), WEIGHTS.replace("2", "7")))
    assert (status, values["agree"], values["first"]) == (1, False, "b")
    carried = dict.fromkeys("cdy", "carried in")
    assert causes(values) == {"b": "made here", "e": "carried in and made here", **carried}


def test_a_transposed_stretch_is_no_fault(compare):
    after = "t = Transpose(x) a = Tanh(t) b = Sin(a) u = Transpose(b) y = Exp(u)"
    status, values = compare(text("a = Tanh(x) b = Sin(a) y = Exp(b)"), text(after))
    assert (status, values["first"]) == (0, None)


def test_own_inputs_and_tolerances_decide(compare, tmp_path):
    pair = text("y = Abs(x)"), text("y = Relu(x)")
    np.savez(tmp_path / "positive.npz", x=np.ones((2, 3), np.float32))
    assert compare(*pair)[0] == 1
    assert compare(*pair, "--inputs", tmp_path / "positive.npz")[0] == 0
    assert compare(*pair, "--atol", "1e6")[0] == 0


def test_what_cannot_be_told_is_no_agreement(compare):
    status, values = compare(text("y = own.One(x)"), text("y = own.Other(x)"))
    assert (status, values["agree"]) == (1, None)


@pytest.mark.parametrize(
    "names",
    [
        ("unet_bn_ts", "unet_basic"),
        ("unet_bn_ts", "unet_all"),
        ("gpt2_ts", "gpt2_ext"),
        ("llama_dynamo", "llama_ext"),
    ],
)
def test_optimized_models_agree(names):
    status, values = invoke(*(sample(f"onnx/{name}.onnx") for name in names))
    assert (status, values["agree"], values["first"]) == (0, True, None)


@pytest.mark.parametrize("name", ["unet_qdq", "unet_qop"])
def test_each_quantized_layer_has_an_error(name):
    _, values = invoke(sample("onnx/unet_ts.onnx"), sample(f"onnx/{name}.onnx"))
    errors = [each["relative_error"] for each in values["tensors"] if "/Conv" in each["after"]]
    assert len(errors) == 7
    assert all(0 < each < 0.2 for each in errors)


BRANCHES = """y = If<
    then_branch = t () => (float[n,3] p) {{ p = {}(a) }},
    else_branch = e () => (float[n,3] q) {{ q = Abs(a) }}
>(k)"""


@pytest.mark.parametrize(
    ("before", "after", "ops"),
    [
        (text(), text(CHAIN.replace("c = Sin(b)", "s = Cos(b) c = Neg(s)")), ["Sin"]),
        (text(), text(weights=WEIGHTS.replace("2", "7")), ["Mul"]),
        (text(), text(CHAIN.replace("Add(c, v)", "Add(a, v)") + " z = Neg(c)"), None),
        (*(text(f"a = Tanh(x) {BRANCHES.format(op)}", "bool k = {1}") for op in ("Sin", "Cos")), ["If"]),
    ],
)
def test_a_step_that_is_cut_out_differs_in_onnxruntime_too(before, after, ops):
    checker = analysis.Checker()
    step = next(
        each for each in passes.diff(loaded(before), loaded(after)).steps if checker.check(each).has_error
    )
    content = analysis.cut_out(step, checker.compare(step.before, step.after)).to_zip()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        old, new = (onnx.load_from_string(archive.read(f"{side}.onnx")) for side in ("before", "after"))
        inputs = dict(np.load(io.BytesIO(archive.read("inputs.npz"))))
    assert ops in (None, [node.op_type for node in old.graph.node])
    assert not np.allclose(results(old, inputs)[0], results(new, inputs)[0])
