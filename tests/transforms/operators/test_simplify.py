"""The preset simplify: what it removes, what it must leave, and that onnxruntime agrees afterwards."""

import numpy as np
import onnx
import pytest

import passes
from tests.support.onnx_text import computing_ops, floats, loaded, parsed, results
from tests.support.samples import minilm


def simplified(text, *feeds):
    run = passes.run(loaded(text), "simplify", check=True)
    assert (run.error, run.first_bad_step) == (None, None)
    saved = passes.to_bytes(run.graph, "model.onnx")
    for feed in feeds:
        for got, expected in zip(results(saved, feed), results(parsed(text), feed), strict=True):
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
            np.testing.assert_allclose(got, expected, rtol=1e-6)
    return run.graph


def reshaped(entries, attrs=""):
    return f"""g (float[B,S,8] x) => (float[] y) <int64[1] two = {{2}}, int64[1] four = {{4}},
        int64[1] eight = {{8}}, int64[1] rest = {{-1}}> {{
        b = Shape<end=1>(x)  s = Shape<start=1, end=2>(x)  rows = Mul(b, s)
        target = Concat<axis=0>({entries})
        y = Reshape{attrs}(x, target)
    }}"""


SIZES = [{"x": floats(2, 3, 8)}, {"x": floats(1, 5, 8)}]


@pytest.mark.parametrize(
    ("entries", "attrs", "constant"),
    [
        ("b, s, two, four", "", [0, 0, 2, 4]),
        ("b, s, rest, four", "", [0, 0, 2, 4]),
        ("b, s, two, four", "<allowzero=1>", [0, 0, 2, 4]),
        ("rows, eight", "", [-1, 8]),
        ("b, rest", "", [0, -1]),
        ("b, two, s, four", "", [0, 2, -1, 4]),
    ],
)
def test_a_reshape_gets_a_constant_shape_that_suits_every_size(entries, attrs, constant):
    graph = simplified(reshaped(entries, attrs), *SIZES)
    assert computing_ops(graph) == ["Reshape"]
    assert graph.producer(graph.node("y"), 1).attrs["value"].array().tolist() == constant


def test_two_dynamic_dims_that_move_keep_their_arithmetic():
    assert "ConcatD" in computing_ops(simplified(reshaped("s, b, eight"), *SIZES))


def test_a_dim_that_the_data_may_make_0_is_not_put_beside_a_rest():
    text = """g (float[N,4] x, bool[N] keep, float[M] other) => (float[] y) {
        kept = Compress<axis=0>(x, keep)
        n = Shape<end=1>(kept)  m = Shape(other)  four = Constant<value_ints=[4]>()  k = Div(four, m)
        target = Concat<axis=0>(n, m, k)
        y = Reshape(kept, target)
    }"""
    simplified(text, {"x": floats(3, 4), "keep": np.zeros(3, bool), "other": floats(2)})


def test_a_static_dim_of_a_dynamic_tensor_folds():
    text = "g (float[B,6] x) => (int64[1] y, int64[1] z) { y = Shape<start=1>(x)  z = Shape<end=1>(x) }"
    graph = simplified(text, {"x": floats(2, 6)}, {"x": floats(5, 6)})
    assert [each.op == "Const" for each in graph.producers(graph.node("Node_Output"))] == [True, False]


@pytest.mark.parametrize(
    ("node", "goes"),
    [
        ("Identity(r)", True),
        ("Dropout(r)", True),
        ("Cast<to=1>(r)", True),
        ("Reshape(r, same)", True),
        ("Expand(r, ones)", True),
        ("Tile(r, ones)", True),
        ("Transpose<perm=[0,1]>(r)", True),
        ("Slice(r, zero, far, one)", True),
        ("Pad(r, none)", True),
        ("Mul(unit, r)", True),
        ("Sub(r, nought)", True),
        ("Sub(nought, r)", False),
        ("Div(unit, r)", False),
        ("Mul(r, wide)", False),
        ("Transpose<perm=[1,0]>(r)", False),
        ("Transpose(r)", False),
        ("Slice(r, back, before, one, back)", False),
        ("Slice(r, zero, one, zero)", False),
        ("Pad(r, shift)", False),
    ],
)
def test_only_what_does_nothing_is_removed(node, goes):
    text = f"""g (float[N,3] x) => (float[] y) <int64[2] same = {{0, 3}}, int64[2] ones = {{1, 1}},
        int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] far = {{99}}, int64[1] back = {{-1}},
        int64[1] before = {{-99}}, int64[4] none = {{0, 0, 0, 0}}, int64[4] shift = {{0, 1, 0, -1}},
        float unit = {{1}}, float nought = {{0}}, float[1,1,3] wide = {{1, 1, 1}}> {{
        r = Exp(x)  t = {node}  y = Neg(t)
    }}"""
    graph = simplified(text, {"x": floats(3, 3)}, {"x": floats(1, 3)})
    assert (computing_ops(graph) == ["Exp", "Neg"]) == goes


def test_results_keep_their_names_and_order():
    text = """g (float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] d) {
        r = Relu(x)  a = Identity(r)  b = Identity(r)  c = Identity(x)  d = Relu(x)
    }"""
    saved = passes.to_bytes(simplified(text, {"x": floats(2)}), "model.onnx")
    assert [each.name for each in onnx.ModelProto.FromString(saved).graph.output] == ["a", "b", "c", "d"]


def test_nodes_that_read_equal_constants_merge():
    text = """g (float[N] x) => (float[] y)
        <float p = {2}, float q = {2}, float z = {0.0}, float m = {-0.0}> {
        a = Mul(x, p)  b = Mul(x, q)  c = Div(x, z)  d = Div(x, m)  y = Concat<axis=0>(a, b, c, d)
    }"""
    assert computing_ops(simplified(text, {"x": floats(3)})) == ["Mul", "Div", "Div", "ConcatD"]


def test_quantized_weights_and_large_fills_stay():
    text = """g (float[4] x) => (float[] y)
        <int8[4] q = {1, 2, 3, 4}, float s = {0.5}, int64[2] big = {9000, 4}> {
        w = DequantizeLinear(q, s)  z = ConstantOfShape<value=float[1] {2}>(big)  y = Sum(x, w, z)
    }"""
    assert len(computing_ops(simplified(text, {"x": floats(4)}))) == 3
    (note,) = passes.run(loaded(text), "lower").findings
    assert (note.severity, note.node) == ("note", "w")


def test_the_default_of_an_input_can_still_be_replaced():
    text = """g (float[1,4] x, float[P,4] past, float gain) => (float[] y, int64[2] n)
        <float[1,4] past = {1, 2, 3, 4}, float gain = {1}> {
        all = Concat<axis=0>(past, x)  n = Shape(all)  twice = Add(gain, gain)  t = Mul(all, gain)
        y = Mul(t, twice)
    }"""
    given = {"x": floats(1, 4), "past": floats(3, 4), "gain": np.array(3, np.float32)}
    simplified(text, {"x": floats(1, 4)}, given)


def test_subgraphs_are_simplified_without_folding_what_a_loop_changes():
    text = """g (float[2] x) => (float[] y, int64[] z) <int64 trips = {3}, bool yes = {1}> {
        y, z = Loop(trips, yes, x) <body = body (int64 i, bool go, float[2] v)
            => (bool more, float[] next, int64[] seen) {
            more = Identity(go)  same = Identity(v)  next = Concat<axis=0>(same, v)  seen = Shape(v)
        }>
    }"""
    assert computing_ops(simplified(text)) == ["onnx.Loop", "ConcatD", "Shape"]


def test_minilm_loses_its_shape_arithmetic_and_stays_dynamic():
    graph = passes.run(passes.load(minilm()), "simplify").graph
    assert len(computing_ops(graph)) <= 325
    assert {graph.producer(node, 1).op for node in graph.nodes if node.op == "Reshape"} == {"Const"}
    saved = passes.to_bytes(graph, "model.onnx")
    ids = np.arange(100, 121).reshape(3, 7)
    feed = {"input_ids": ids, "attention_mask": ids % 5 > 0, "token_type_ids": ids % 2}
    feed = {name: each.astype(np.int64) for name, each in feed.items()}
    np.testing.assert_array_equal(results(saved, feed)[0], results(minilm().read_bytes(), feed)[0])
