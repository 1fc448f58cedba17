from dataclasses import replace

import pytest

from passes.ir import Tensor
from tests.support.operator_graphs import (
    Sketch,
    applied,
    blocked,
    failure,
    names,
    plain,
    reads,
    refusal,
    severities,
    value,
    waits,
)

PASS, CORRECTED = "dimension-compute", "dimension-compute{corrected=true}"


def asking(op, tensor, dtype="int32", shape=(-1,), **attrs):
    g = Sketch()
    tensor = tensor if isinstance(tensor, Tensor) else Tensor.plain("float32", tensor)
    return g.outputs(g.op(op, g.input("x", tensor), name="n", shape=shape, dtype=dtype, format="ND", **attrs))


@pytest.mark.parametrize(
    ("op", "shape", "expected"),
    [("Size", [], 1), ("Size", [0, 3], 0), ("Rank", [-1, -1], 2), ("Shape", [2**31 - 2], [2**31 - 2])],
)
def test_values(op, shape, expected):
    graph = applied(asking(op, shape), PASS).graph
    assert value(graph, "n_const0") == expected
    assert graph.node("out").inputs[0].tensor == graph.node("n_const0").tensors[0]


@pytest.mark.parametrize(
    ("op", "in_storage", "in_origin"),
    [("ShapeN", [1, 1, 4, 4, 16], [1, 3, 4, 4]), ("Size", 256, 48), ("Rank", 5, 4)],
)
def test_a_padded_format_gives_the_stored_dims_unless_corrected(op, in_storage, in_origin):
    faithful, corrected = (applied(asking(op, blocked()), each) for each in (PASS, CORRECTED))
    assert (value(faithful.graph, "n_const0"), severities(faithful)) == (in_storage, ["error"])
    assert (value(corrected.graph, "n_const0"), severities(corrected)) == (in_origin, [])


def test_rank_writes_32_bits_unless_corrected():
    faithful, corrected = (applied(asking("Rank", [3], "int64", ()), each) for each in (PASS, CORRECTED))
    assert (faithful.graph.node("n_const0").attrs["value"].dtype, severities(faithful)) == (
        "int32",
        ["warning"],
    )
    assert corrected.graph.node("n_const0").attrs["value"].dtype == "int64"


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (asking("Rank", [-2]), "[-2], with an unknown rank"),
        (asking("Shape", [2, -1]), "[2,-1], with an unknown dim"),
        (asking("Shape", replace(plain(), origin_shape=(-1, 3, 4, 4))), "[-1,3,4,4], with an unknown dim"),
        (asking("Shape", [2], "undefined"), "dtype of its result is not known"),
        (asking("Shape", [], shape=[0]), "its result is empty"),
        (asking("Shape", [2], no_need_constant_folding=False), "forbids folding"),
        (asking("Shape", [2], _do_not_constant_folding=True), "forbids folding"),
        (asking("ShapeN", [2], outputs=[Tensor.plain("int32", [1])] * 2), "1 input but 2 outputs"),
    ],
)
def test_declines(graph, reason):
    assert reason in refusal(graph, PASS, "n")


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (asking("Shape", [2], "int16"), "must be int32 or int64"),
        (asking("ShapeN", [2**31 - 1]), "too large"),
        (asking("Size", [2**16, 2**15]), "too large"),
        (asking("Size", [2**32, 2**31], "int64"), "too large"),
    ],
)
def test_failures(graph, cause):
    assert cause in failure(graph, PASS)


def test_the_constant_inherits_the_stream_label():
    graph = applied(asking("Shape", [2], _stream_label="side", _do_not_constant_folding=False), PASS).graph
    attrs = graph.node("n_const0").attrs
    assert (attrs["_stream_label"], attrs["_is_from_constant_folding"]) == ("side", True)


def shape_after(*op_types):
    g = Sketch()
    node = g.data("x", [2])
    for op in op_types:
        node = g.like(op, op.lower(), node)
    return g.outputs(g.op("Shape", node, name="n", shape=[1], dtype="int32"))


def test_idle_producers_are_removed_one_step_back():
    graph = applied(shape_after("Exp", "Relu"), PASS).graph
    assert (names(graph), waits(graph, "n_const0")) == (["n_const0", "x", "exp", "out"], ["exp"])
    assert waits(applied(shape_after("Enter"), PASS).graph, "n_const0") == ["enter"]


def test_a_producer_that_writes_is_removed_unless_corrected():
    assert severities(applied(shape_after("AssignAdd"), PASS)) == ["error"]
    assert waits(applied(shape_after("AssignAdd"), CORRECTED).graph, "n_const0") == ["assignadd"]


def test_after_a_switch_the_constant_stays_conditional():
    graph = applied(shape_after("Switch"), PASS).graph
    assert waits(graph, "n_const0") == ["n_ctrl_identity_0"]
    assert reads(graph, "n_ctrl_identity_0") == ["switch"]


def test_in_a_loop_only_a_shape_that_has_settled_is_folded():
    g = Sketch()
    start = g.data("x", [2])
    _, growing, steady = g.call("loop", start, start, op="While", outputs=start.outputs * 2)
    for name, data in (("of_growing", growing), ("of_steady", steady)):
        g.like("Print", f"print_{name}", g.op("Shape", data, name=name, dtype="int32"))
    graph = g.outputs(g.op("ConcatD", growing, growing, concat_dim=0), steady)
    graph = applied(graph, f"(infer-shape,{PASS})").graph
    assert reads(graph, "print_of_growing") == ["of_growing"]
    assert value(graph, reads(graph, "print_of_steady")[0]) == [2]
