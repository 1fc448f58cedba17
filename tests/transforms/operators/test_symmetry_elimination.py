from dataclasses import replace

import pytest

from passes import examples
from tests.support.operator_graphs import (
    Sketch,
    applied,
    blocked,
    names,
    plain,
    reads,
    refusal,
    severities,
    waits,
)

PASS, CORRECTED = "transop-symmetry-elimination", "transop-symmetry-elimination{corrected=true}"


def pair(op, start, middle, end, read_as=None, second_op=None, attrs=({}, {})):
    g = Sketch()
    first = g.op(op, g.input("x", start), name="first", outputs=[middle], **attrs[0])
    second = g.op(second_op or op, first, name="second", outputs=[end], **attrs[1])
    g.edit.set_input_tensor(second, 0, read_as or middle)
    g.outputs(second)
    return g


def nd(*shape):
    return plain(shape=shape, format="ND")


def casts(start, middle):
    return pair("Cast", plain(start), plain(middle), plain(start))


def mirrored(one, two):
    return pair("TransData", plain(shape=one), blocked(shape=one), plain(shape=two), blocked(shape=two))


def squeezes(axis, back):
    attrs = ({"axis": axis}, {"axis": back})
    return pair("SqueezeV2", nd(1, 1, 3), nd(1, 3), nd(1, 1, 3), second_op="UnsqueezeV2", attrs=attrs)


def transposes(there, back):
    return pair("TransposeD", *[nd(2, 2, 2)] * 3, attrs=({"perm": there}, {"perm": back}))


def regrouped():
    one, two = (blocked(shape=(16, 4, 1, 1), format="FRACTAL_Z", groups=groups) for groups in (1, 2))
    return pair("TransData", one, plain(shape=(16, 4, 1, 1)), two)


@pytest.mark.parametrize(
    "g",
    [
        casts("float16", "float32"),
        casts("bfloat16", "float32"),
        casts("int8", "float16"),
        casts("int8", "uint8"),
        casts("int32", "float64"),
        casts("bool", "int8"),
        pair("Cast", plain(), plain("float32"), plain(format="ND")),
        pair("ReFormat", plain(), plain(format="ND"), plain()),
        pair("Reshape", nd(-1, 6), nd(-1), nd(-1, 6)),
        squeezes([0], [0]),
        transposes([1, 2, 0], [2, 0, 1]),
    ],
)
def test_pairs_that_cancel(g):
    run = applied(g.graph, CORRECTED)
    assert (names(run.graph), run.findings) == (["x", "out"], [])


@pytest.mark.parametrize(
    ("g", "reason"),
    [
        (casts("int8", "bool"), "int8 → bool is lossy"),
        (pair("Cast", plain(), plain("float32"), plain("int8")), "ends on int8"),
        (pair("Cast", plain(), plain("float32"), plain(format="NHWC")), "ends in NHWC"),
        (pair("TransData", plain(), blocked(), plain(), second_op="Relu"), "no TransData reads it"),
        (pair("TransData", plain(), blocked(), plain(format="NHWC")), "ends on NHWC"),
        (pair("TransData", plain(), blocked(), plain(), blocked(format="FRACTAL_Z")), "reads FRACTAL_Z"),
        (
            pair("TransData", blocked(), plain(), replace(blocked(), origin_shape=(1, 4, 4, 4))),
            "origin shape",
        ),
        (pair("Reshape", nd(-2), nd(4), nd(-2)), "rank of its input is unknown"),
        (pair("Reshape", nd(-1, -1), nd(-1), nd(-1, -1)), "several unknown dims"),
        (squeezes([0], [1]), "its axis is"),
        (transposes([1, 2, 0], [1, 2, 0]), "does not undo"),
        (transposes([1, 2, 0], None), "has no perm"),
        (mirrored((1, 16, 4, 4), (4, 16, 2, 2)), "ends on NCHW [4,16,2,2]"),
        (mirrored((2, 12, 4, 4), (1, 24, 4, 4)), "ends on NCHW [1,24,4,4]"),
    ],
)
def test_pairs_that_stay(g, reason):
    assert reason in refusal(g.graph, PASS, "first")


@pytest.mark.parametrize(
    ("g", "severity", "reason"),
    [
        (casts("float32", "float16"), "error", "float16 cannot hold every float32"),
        (casts("float32", "int8"), "error", "cannot hold"),
        (casts("int64", "int32"), "error", "cannot hold"),
        (casts("int32", "float32"), "error", "cannot hold"),
        (casts("float16", "bfloat16"), "error", "cannot hold"),
        (mirrored((2, 16, 4, 4), (1, 32, 2, 8)), "warning", "the bytes agree"),
        (mirrored((1, 3, 4, 4), (1, 3, 2, 8)), "warning", "the bytes agree"),
    ],
)
def test_faults(g, severity, reason):
    run = applied(g.graph, PASS)
    assert (names(run.graph), severities(run)) == (["x", "out"], [severity])
    assert reason in refusal(g.graph, CORRECTED, "first")


def test_groups_are_part_of_the_format():
    assert "groups=2" in refusal(regrouped().graph, PASS, "first")


def test_the_first_stays_for_another_reader():
    g = casts("float16", "float32")
    g.like("Relu", "relu", g.graph.node("first"))
    graph = applied(g.graph, PASS).graph
    assert (reads(graph, "out"), reads(graph, "relu")) == (["x"], ["first"])


def test_control_edges_of_the_first_are_handed_on():
    g = casts("float16", "float32")
    g.edit.add_control(g.no_op("gate"), g.graph.node("first"))
    g.no_op("after", g.graph.node("first"))
    graph = applied(g.graph, PASS).graph
    assert (waits(graph, "out"), waits(graph, "after")) == (["gate"], ["gate", "x"])


def test_nested_pairs_cancel_from_the_inside():
    example = examples.find("cancelling-conversions")
    run = applied(example.build(), example.pipeline)
    assert (len(run.steps), reads(run.graph, "tanh"), run.findings) == (2, ["relu"], [])
