import numpy as np
import pytest

import passes
from passes import OperatorBuilder
from passes.formats import stored_tensor
from tests.support import onnx_text
from tests.support.autofuse import LOWER, holders, names, ran, reduced, why_not


def one(op, *shapes, dtype="float32", **attrs):
    b = OperatorBuilder()
    inputs = [b.data(f"x{at}", shape, dtype) for at, shape in enumerate(shapes)]
    return b.outputs(b.op(op, *inputs, name="it", **attrs))


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Exp", 1, {"base": 2.0, "scale": 0.5, "shift": 1e-8}),
        ("Log", 1, {"base": 10.0, "scale": 0.1, "shift": 2.0}),
        ("Elu", 1, {"alpha": 0.3}),
        ("Elu", 1, {"alpha": 0.3, "scale": 2.0, "input_scale": 0.5}),
        ("ClipByValue", 3, {}),
        ("LeakyRelu", 1, {"negative_slope": 0.1}),
        ("onnx.Swish", 1, {"alpha": 1.7}),
        ("Gelu", 1, {}),
        ("Cast", 1, {"dst_type": 3}),
        ("SquaredDifference", 2, {}),
        ("Less", 2, {}),
        ("AddN", 3, {}),
        ("onnx.Min", 3, {}),
    ],
)
def test_a_kernel_computes_what_its_operator_did(op, inputs, attrs):
    graph = one(op, *[[3, 4], [4], [3, 1]][:inputs], **attrs)
    feed = {
        node.name: onnx_text.floats(*node.tensors[0].shape) * 3 for node in graph.nodes if node.op == "Data"
    }
    run = ran(graph, LOWER)
    assert len(holders(run.graph)) == 1
    (got,), (wanted,) = passes.evaluate(run.graph, feed), passes.evaluate(run.stages[-1].before, feed)
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (one("Sin", [4]), "there is no lowering rule for Sin"),
        (one("ConcatD", [4], [4], concat_dim=0), "ConcatD is not lowered here"),
        (one("Sqrt", [4], dtype="int32"), "a kernel's Sqrt does not take int32"),
        (one("Cast", [4], dst_type=12), "no Cast to bool"),
        (one("Gelu", [4], approximate="tanh"), "the tanh form"),
        (one("Abs", [1, 1]), "a single element"),
        (one("Abs", [0, 2]), "its result is empty"),
        (one("Abs", [4], _disable_autofuse_scope=True), "the attribute _disable_autofuse_scope"),
        (one("Unsqueeze", [4], axes=[0]), "only add or remove dims of size 1"),
        (one("Squeeze", ["n", 1]), "it names no axes"),
        (one("TileD", [2, 3], multiples=[2, 1]), "[2, 3] does not become [4, 3]"),
        (one("ReduceSumD", [64, 8], axes=[1]), "the last has 32 bytes, fewer than 64"),
        (one("TransposeD", [2, 3, 4, 5], perm=[3, 2, 1, 0]), "no kernel for the permutation [3, 2, 1, 0]"),
        (one("StridedSliceD", [8], begin=[0], end=[8], strides=[2]), "its last step is 2"),
        (one("StridedSliceD", [8, 4], begin=[7, 0], end=[0, 4], strides=[-1, 1]), "its step -1"),
    ],
)
def test_a_node_that_stays_says_why(graph, reason):
    assert reason in why_not(ran(graph, LOWER))["it"]


def test_a_blocked_tensor_is_refused():
    b = OperatorBuilder()
    blocked = [stored_tensor("NCHW", (1, 17, 2, 2), "NC1HWC0", "float16")]
    graph = b.outputs(b.op("Relu", b.op("Data", outputs=blocked, index=0), outputs=blocked))
    assert "stored as NC1HWC0" in why_not(ran(graph, "lower-to-kernels"))["relu"]


def test_a_value_with_two_reading_edges_is_stored_unless_the_threshold_allows_them():
    b = OperatorBuilder()
    y = b.op("Abs", b.data("x", [4]))
    graph = b.outputs(b.op("Mul", y, y))
    assert names(ran(graph, LOWER).graph) == ["autofuse_pointwise_0_Abs", "autofuse_pointwise_1_Mul"]
    inlined = ran(graph, "infer-shape,lower-to-kernels{recomputation_threshold=2}")
    assert names(inlined.graph) == ["autofuse_pointwise_0_Abs_Mul"]


def test_a_formula_is_cut_at_4_loads_and_at_64_ops():
    b = OperatorBuilder()
    value = b.data("x", [4])
    for number in range(4):
        value = b.op("Add", value, b.data(f"y{number}", [4]))
    for _ in range(70):
        value = b.op("Neg", value)
    kinds = [name.split("_", 3)[3] for name in names(ran(b.outputs(value), LOWER).graph)]
    assert kinds == ["3Add", "Add_63Neg", "7Neg"]


def test_control_edges_move_to_the_kernel_and_back():
    b = OperatorBuilder()
    x = b.data("x", [4])
    first, middle, last = b.op("Sin", x), b.op("Abs", x), b.op("Cos", x)
    edit = passes.ir.Editor(b.outputs(first, middle, last))
    edit.add_control(first, middle)
    edit.add_control(middle, last)
    for pipeline, name in ((LOWER, "autofuse_pointwise_0_Abs"), (f"{LOWER},lift-kernels", "abs")):
        graph = ran(edit.graph, pipeline).graph
        assert [each.name for each in graph.control_successors(first) + graph.control_predecessors(last)] == [
            name
        ] * 2


POSITIONS = """
g (float[n] x, float[2, 6] table) => (float[2, n] y) <int64[1] zero = {0}, int64[1] one = {1}> {
    length = Shape(x)
    cut = Slice(table, zero, length, one)
    y = Neg(cut)
}"""


def test_a_size_that_no_loaded_tensor_shows_comes_from_a_further_input():
    graph = ran(onnx_text.loaded(POSITIONS), "infer-symbolic{hints=n=5},lower-to-kernels{slice=true}").graph
    assert [each.name for each in graph.producers(holders(graph)[0])] == ["table", "x"]
    assert onnx_text.computing_ops(graph) == ["AscBackend"]
    table = onnx_text.floats(2, 6)
    np.testing.assert_array_equal(
        passes.evaluate(graph, {"x": onnx_text.floats(4), "table": table})[0], -table[:, :4]
    )
    with pytest.raises(passes.Error, match="made for sizes where n <= 6"):
        passes.evaluate(graph, {"x": onnx_text.floats(7), "table": table})


def test_a_kernel_is_not_run_where_a_guard_fails_on_a_size_that_it_never_sees():
    graph = ran(onnx_text.loaded(POSITIONS), "infer-symbolic{hints=n=9},lower-to-kernels{slice=true}").graph
    with pytest.raises(passes.Error, match="made for sizes where n > 6"):
        passes.evaluate(graph, {"x": onnx_text.floats(4), "table": onnx_text.floats(2, 6)})
    assert "set them before lowering" in passes.run(graph, "set-sizes{sizes=n=4}").error.cause


def test_the_checks_try_sizes_that_meet_the_guards():
    run = ran(onnx_text.loaded(POSITIONS), "autofuse", check=True)
    assert {check.status for check in run.checks.values()} == {"same"}


@pytest.mark.parametrize("then", ["autofuse", "lower", "simplify"])
def test_kernels_still_run_after_further_passes_and_after_saving(then):
    b = OperatorBuilder()
    graph = b.outputs(b.op("Sin", reduced(b, "Sum", b.op("Exp", b.data("x", ["n", 16])), [1])))
    feed = {"x": onnx_text.floats(3, 16)}
    later = ran(graph, f"autofuse,{then}").graph
    for each in (
        later,
        *(passes.from_bytes(passes.to_bytes(later, name), name) for name in ("g.json", "g.txt")),
    ):
        np.testing.assert_allclose(passes.evaluate(each, feed)[0], passes.evaluate(graph, feed)[0], atol=1e-5)
