"""`passes.evaluate` against onnxruntime, and the inputs that it takes."""

import io
import sys

import ml_dtypes
import numpy as np
import pytest

import passes
from passes.evaluation import onnx_runtime, store
from passes.evaluation.graphs import Evaluation, results_of
from passes.evaluation.inputs import given_feed
from tests.support.onnx_text import floats, loaded, parsed, results

MODELS = {
    "If, which reads from outside": """g (float[n,3] x) => (y) {
        s = ReduceSum<keepdims=0>(x)  zero = Constant<value_float=0.0>()  c = Greater(s, zero)
        y = If(c) <then_branch = a () => (p) { p = Exp(x) }, else_branch = b () => (q) { q = Neg(x) }> }""",
    "Loop with a state that grows and a scan output": """g (float[n,3] x) => (y, z) {
        trips = Constant<value_int=3>()
        y, z = Loop(trips, "", x) <body = b (int64 i, bool c, float[?,3] s) => (bool d, t, u) {
            d = Identity(c)  t = Concat<axis=0>(s, x)  u = ReduceSum(t) }> }""",
    "Loop that its condition ends": """g (float[n,3] x) => (y) {
        go = Constant<value=bool {1}>()
        y = Loop("", go, x) <body = b (int64 i, bool c, float[?,3] s) => (bool d, t) {
            last = Constant<value_int=4>()  d = Less(i, last)  t = Add(s, s) }> }""",
    "Scan, backwards along axis 1": """g (float[n,3] x) => (y, z) {
        axes = Constant<value_ints=[1]>()  first = ReduceSum<keepdims=0>(x, axes)
        y, z = Scan(first, x) <num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],
            scan_output_axes=[1],
            body = b (float[?] s, float[?] e) => (t, u) { t = Mul(s, e)  u = Tanh(t) }> }""",
    "a function that calls another": """g (float[n,3] x) => (y) { h = own.Outer(x)  y = own.Outer(h) }
        <domain: "own", opset_import: ["": 18, "own": 1]> Outer (a) => (b) { c = own.Inner(a)  b = Sub(c, a) }
        <domain: "own", opset_import: ["": 18]> Inner (a) => (b) { b = Sigmoid(a) }""",
    "ops that onnxruntime computes": """g (float[n,3] x) => (y, z) {
        y = com.microsoft.QuickGelu(x)  z = Hardmax(x) }""",
    "a declared shape that is wrong": """g (float[2,3] x) => (float[2,3] y) <float[2,3] t> {
        t = Transpose(x)  y = Softmax(t) }""",
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", MODELS)
def test_the_results_are_those_of_onnxruntime(name, sign):
    feed = {"x": sign * floats(2, 3)}
    expected = results(parsed(MODELS[name]), feed)
    for actual, wanted in zip(passes.evaluate(loaded(MODELS[name]), feed), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6, strict=True)


def test_an_input_with_a_default_may_be_given():
    graph = loaded("g (float[2] x, float[2] k) => (y) <float[2] k = {1, 2}> { y = Add(x, k) }")
    assert passes.evaluate(graph, {"x": [0, 0]})[0].tolist() == [1, 2]
    assert passes.evaluate(graph, {"x": [0, 0], "k": [5, 6]})[0].tolist() == [5, 6]


def test_a_result_that_would_be_made_up_is_refused():
    with pytest.raises(passes.Error, match=r"no evaluation for the op onnx\.Mystery"):
        passes.evaluate(loaded("g (float[2] x) => (float[2] y) { y = own.Mystery(x) }"), {"x": [1, 2]})


def test_a_loop_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("passes.evaluation.control_flow.MAX_ITERATIONS", 3)
    with pytest.raises(passes.Error, match="loops more than 3 times"):
        passes.evaluate(loaded(MODELS["Loop that its condition ends"]), {"x": floats(2, 3)})


def test_a_crash_of_onnxruntime_ends_only_its_own_process(monkeypatch):
    graph, feed = loaded(MODELS["ops that onnxruntime computes"]), {"x": floats(2, 3)}
    monkeypatch.setattr(onnx_runtime, "_WORKER", onnx_runtime._Worker())
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", "false")
        with pytest.raises(passes.Error, match="onnxruntime crashed"):
            passes.evaluate(graph, feed)
    assert len(passes.evaluate(graph, feed)) == 2


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": floats(2, 3)}, r"The input 'y' is missing. It takes float32 \[n\]"),
        ({"x": floats(2, 3), "y": floats(5)}, r"has the shape \[5\], but n is 2 elsewhere"),
        ({"x": floats(2, 3), "y": np.zeros(2)}, "'y' is float64, but the graph takes float32"),
        ({"x": floats(2, 3), "y": ["a", "b"]}, "'y' holds no numbers"),
        ({"arr_0": floats(2, 3)}, "no input 'arr_0'. It takes x and y"),
    ],
)
def test_inputs_that_do_not_fit(inputs, message):
    with pytest.raises(passes.Error, match=message):
        passes.evaluate(loaded("g (float[n,3] x, float[n] y) => (z) { z = Neg(x) }"), inputs)


def test_inputs_come_back_from_a_file_whatever_their_names_and_dtypes(tmp_path):
    graph = loaded("g (bfloat16[2] file) => (y) { y = Identity(file) }")
    passes.save_inputs({"file": np.array([1.5, -2], ml_dtypes.bfloat16)}, tmp_path / "a.npz")
    assert passes.evaluate(graph, passes.load_inputs(tmp_path / "a.npz"))[0].tolist() == [1.5, -2]


def test_a_compressed_big_endian_file_in_column_order_gives_the_same():
    x = floats(2, 3)
    np.savez_compressed(file := io.BytesIO(), x=np.asfortranarray(x.astype(">f4")))
    inputs = passes.load_inputs(io.BytesIO(file.getvalue()))
    assert (passes.evaluate(loaded("g (float[2,3] x) => (y) { y = Neg(x) }"), inputs)[0] == -x).all()


@pytest.mark.parametrize(("cut", "message"), [(0, "no .npz file"), (100, "damaged"), (None, "an .npy file")])
def test_a_file_that_is_no_archive(cut, message):
    (np.save if cut is None else np.savez)(file := io.BytesIO(), floats(9))
    with pytest.raises(passes.Error, match=message):
        passes.load_inputs(io.BytesIO(file.getvalue()[:cut]))


def test_values_that_made_way_are_computed_again():
    chain = " ".join(f"t{at + 1} = Sin(t{at})" for at in range(30))
    graph, feed = loaded(f"g (float[100] t0) => (y) {{ {chain} y = Add(t30, t3) }}"), {"t0": floats(100)}
    small = store.Store(1200)
    evaluation = Evaluation(graph, given_feed(graph, feed), small)
    actual = evaluation.elements(evaluation.value(results_of(graph)[0][0]), None)
    np.testing.assert_array_equal(actual, passes.evaluate(graph, feed)[0])
    assert small.held_bytes <= 1200


def test_a_value_that_is_still_to_be_read_outlasts_those_that_are_not(monkeypatch):
    chain = " ".join(f"t{at + 1} = Sin(t{at})" for at in range(30))
    graph, feed = loaded(f"g (float[100] t0) => (y) {{ {chain} y = Add(t30, t3) }}"), {"t0": floats(100)}
    monkeypatch.delattr(store.Store, "_compute_again")
    evaluation = Evaluation(graph, given_feed(graph, feed), store.Store(1200))
    assert evaluation.value(results_of(graph)[0][0]).origin_shape == (100,)


def test_trials_that_take_turns_each_go_on_from_where_they_were(monkeypatch):
    chain = " ".join(f"t{at + 1} = Sin(t{at})" for at in range(300))
    graph, shared = loaded(f"g (float[100] t0) => (t300) {{ {chain} }}"), store.Store(48 * 400)
    trials = [Evaluation(graph, given_feed(graph, {"t0": floats(100) + each}), shared) for each in range(4)]
    sines = [node for node in graph.nodes if node.op == "Sin"]
    for trial in trials:
        trial.outputs(sines[-1].id)
    computed = []
    monkeypatch.setattr(store, "checkpoint", lambda: computed.append(1))
    for node in sines[19::20]:
        for trial in trials:
            shared.read(trial.value(node.port(0)))
    assert 0 < len(computed) <= len(trials) * (len(sines) + 1)


def test_a_quantized_product_does_not_saturate_on_any_processor():
    graph = loaded("""g (uint8[2,64] x, int8[64,2] w) => (int32[2,2] y) <uint8 a = {0}, int8 b = {-1}> {
        y = MatMulInteger(x, w, a, b) }""")
    feed = {"x": np.full((2, 64), 255, np.uint8), "w": np.tile(np.int8([127, -128]), (64, 1))}
    assert passes.evaluate(graph, feed)[0].tolist() == [[64 * 255 * 128, 64 * 255 * -127]] * 2
