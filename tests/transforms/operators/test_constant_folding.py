import numpy as np
import pytest

from passes.formats import pack
from passes.ir import Constant
from tests.original.answers import by_family, graph_of
from tests.support.operator_graphs import (
    Sketch,
    applied,
    blocked,
    names,
    plain,
    reads,
    refusal,
    severities,
    value,
    waits,
)

PASS = "constant-folding"


def weight(g, tensor, fetch):
    return g.edit.add("w", "Const", (), [tensor], {"value": Constant(tensor.dtype, tensor.shape, fetch)})


def never():
    raise AssertionError("the weight was read")


def test_a_chain_folds_whole_though_nothing_was_inferred():
    g = Sketch()
    total = g.op("Add", g.const("a", [1, 2]), g.const("b", [3, 4]))
    graph = applied(g.outputs(g.op("Mul", total, total, name="square")), PASS).graph
    assert (names(graph), value(graph, "square_const0")) == (["square_const0", "out"], [16, 36])
    assert graph.node("square_const0").tensors[0].shape == (2,)


def test_a_chain_folds_whole_though_its_results_are_described_as_scalars():
    g = Sketch()
    total = g.op("Add", g.const("a", [1, 2]), g.const("b", [3, 4]), shape=[])
    column = g.op("Reshape", total, g.const("dims", [2, 1]), name="column", shape=[])
    graph = applied(g.outputs(column), PASS).graph
    assert value(graph, "column_const0") == [[4], [6]]
    assert graph.node("out").inputs[0].tensor.shape == (2, 1)


@pytest.mark.parametrize("op", ["Div", "FloorDiv", "Mod", "FloorMod"])
def test_an_integer_division_by_zero_stays(op):
    g = Sketch()
    graph = g.outputs(g.op(op, g.const("a", [1, 2]), g.const("b", [1, 0]), name="y"))
    assert "divided by 0" in refusal(graph, PASS, "y")


def test_only_outputs_that_are_read_get_a_constant():
    g = Sketch()
    parts = g.op("Unpack", g.const("c", [7, 8]), name="parts", outputs=[plain("int64", (), "ND")] * 2, num=2)
    graph = applied(g.outputs(parts.port(1)), PASS).graph
    assert (names(graph), value(graph, "parts_const1")) == (["parts_const1", "out"], 8)


@pytest.mark.parametrize(("op", "folds"), [("PartitionedCall", True), ("While", False)])
def test_a_constant_is_seen_through_a_subgraph_input_unless_a_loop_varies_it(op, folds):
    g = Sketch()
    _, inner = g.call("call", g.const("c", [1, 2]), op=op)
    graph = applied(g.outputs(g.like("Neg", "neg", inner)), PASS).graph
    assert reads(graph, "out") == ["neg_const0" if folds else "neg"]


@pytest.mark.parametrize(
    ("op", "attrs", "options", "reason"),
    [
        ("RandomUniform", {}, "", "RandomUniform has no folding kernel"),
        ("Neg", {"no_need_constant_folding": True}, "", "forbids folding"),
        ("Neg", {}, "{max_elements=1}", "input 0 has 2 elements, and max_elements is 1"),
        ("Fill", {}, "{max_elements=5}", "the result has 6 elements"),
        ("TransposeD", {"perm": [1, 0]}, "", "its inputs are constants, but"),
    ],
)
def test_declines(op, attrs, options, reason):
    g = Sketch()
    inputs = [g.const("c", [2, 3]), *([g.const("one", 1)] if op == "Fill" else [])]
    assert reason in refusal(g.outputs(g.op(op, *inputs, name="n", **attrs)), PASS + options, "n")


def test_the_input_that_is_not_constant_is_named():
    g = Sketch()
    graph = g.outputs(g.like("Add", "n", g.const("c", [1.0]), g.data("x", [1])))
    assert refusal(graph, PASS, "n") == "input 1 comes from x (Data), which is not a constant"


@pytest.mark.parametrize(
    ("shape", "fetch", "reason"),
    [((2,), None, "does not hold the elements"), ((2**20, 2**20), never, "max_elements")],
)
def test_absent_and_huge_weights_are_not_read(shape, fetch, reason):
    g = Sketch()
    assert reason in refusal(g.outputs(g.like("Neg", "n", weight(g, plain(shape=shape), fetch))), PASS, "n")


def test_a_filter_is_packed_only_when_asked_for():
    shape, fetched = (32, 24, 3, 3), []
    elements = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    g = Sketch()
    filters = weight(g, plain("float32", shape), lambda: fetched.append(1) or elements)
    target = blocked(shape=shape, format="FRACTAL_Z")
    graph = applied(g.outputs(g.transdata("fz", g.cast("half", filters, "float16"), target)), PASS).graph
    assert (names(graph), fetched) == (["fz_const0", "out"], [])
    assert value(graph, "fz_const0") == pack(elements.astype(np.float16), target).tolist()


def test_a_long_chain_of_weights_does_not_recurse():
    g = Sketch()
    node = g.const("c", np.arange(5000))
    for index in range(400):
        node = g.like("Identity", f"n{index}", node)
    assert value(applied(g.outputs(node), PASS).graph, "n399_const0") == list(range(5000))


def test_control_edges_do_not_pile_up_along_a_chain():
    g = Sketch()
    terms = [g.const(f"c{index}", [index]) for index in range(150)]
    node = terms[0]
    for index, term in enumerate(terms):
        node = g.like("Add", f"sum{index}", node, term)
    run = applied(g.outputs(node, *terms), PASS)
    assert (value(run.graph, "sum149_const0"), run.findings) == ([11175], [])
    assert len(waits(run.graph, "sum149_const0")) <= 66


def product(shape=(2, 2), **header):
    g = Sketch()
    g.edit.update_header(**header)
    x = g.const("x", np.arange(1, np.prod(shape) + 1).reshape(shape), "int32")
    return g.outputs(g.op("ReduceProd", x, g.const("axes", [0, 1], "int32"), name="n", shape=[]))


@pytest.mark.parametrize(
    ("pipeline", "quotient", "found"), [(PASS, -3, ["error"]), (PASS + "{corrected=true}", -4, [])]
)
def test_a_floor_div_of_floats_uses_the_formula_for_integers_unless_corrected(pipeline, quotient, found):
    case = next(each for each in by_family()["minimal"] if each["name"] == "minimal/floordiv-float")
    run = applied(graph_of(case["graph"]), pipeline)
    assert (value(run.graph, "d_const0"), severities(run)) == ([quotient], found)


def test_reduce_prod_uses_only_its_first_axis():
    run = applied(product(), PASS)
    assert (value(run.graph, "n_const0"), severities(run)) == ([3, 8], ["error"])


@pytest.mark.parametrize(
    ("graph", "pipeline", "expected"),
    [
        (product(), PASS + "{corrected=true}", 24),
        (product(), "lower", 24),
        (product(attrs={"onnx_opset": 13}), PASS, 24),
    ],
)
def test_where_reduce_prod_is_right(graph, pipeline, expected):
    run = applied(graph, pipeline)
    assert (value(run.graph, "n_const0"), run.findings) == (expected, [])
