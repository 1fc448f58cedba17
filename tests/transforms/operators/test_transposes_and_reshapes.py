"""The passes that remove a transpose or a reshape."""

import numpy as np
import pytest

from passes.formats import stored_tensor
from tests.support.operator_graphs import (
    Sketch,
    applied,
    blocked,
    names,
    plain,
    reads,
    refusal,
    results,
    severities,
    waits,
)

FUSE, UNCHANGED = "transpose-transdata", "unchanged-transpose-remove"
NO_USE, RESHAPE = "no-use-reshape-remove", "reshape-remove"
CORRECTED = "{corrected=true}"


def transposed(source, perm, result):
    g = Sketch()
    order = g.const("perm", perm, "int32") if perm else g.data("perm", [4], "int32")
    return g, g.op("Transpose", g.input("x", source), order, name="t", outputs=[result])


def before_transdata(format="NHWC", perm=(0, 3, 1, 2), batch=1, op="TransData", read_as=None):
    g, transpose = transposed(plain(shape=(batch, 4, 4, 3), format=format), perm, plain())
    follower = g.op(op, transpose, name="d", outputs=[blocked()], src_format="NCHW", dst_format="NC1HWC0")
    g.edit.set_input_tensor(follower, 0, read_as or plain())
    g.outputs(follower)
    return g


def test_the_fused_transdata_gives_the_same_values_and_takes_the_control_edges():
    g = before_transdata()
    x = np.arange(48, dtype=np.float16).reshape(1, 4, 4, 3)
    assert results(applied(g.graph, FUSE).graph, x=x) == results(g.graph, x=x)
    g.edit.add_control(g.no_op("gate"), g.graph.node("t"))
    g.no_op("after", g.graph.node("t"))
    run = applied(g.graph, FUSE)
    assert (waits(run.graph, "td"), waits(run.graph, "after"), run.findings) == (["gate", "perm"], ["x"], [])


def test_the_transpose_stays_for_another_reader():
    g = before_transdata()
    g.like("Relu", "relu", g.graph.node("t"))
    graph = applied(g.graph, FUSE).graph
    assert (reads(graph, "td"), reads(graph, "relu")) == (["x"], ["t"])


@pytest.mark.parametrize(
    ("g", "reason"),
    [
        (before_transdata(batch=-1), "unknown dim"),
        (before_transdata("NCHW"), "both NCHW"),
        (before_transdata("ND"), "its input is ND"),
        (before_transdata(op="Relu"), "no TransData reads it"),
        (before_transdata(read_as=plain(shape=(1, 3, 2, 8))), "d reads NCHW [1,3,2,8]"),
    ],
)
def test_fusing_declines(g, reason):
    assert reason in refusal(g.graph, FUSE, "t")


@pytest.mark.parametrize(
    ("perm", "severity", "reason"),
    [((0, 3, 2, 1), "error", "means [0,3,1,2]"), (None, "warning", "not known")],
)
def test_the_perm_is_read_only_when_corrected(perm, severity, reason):
    graph = before_transdata(perm=perm).graph
    run = applied(graph, FUSE)
    assert (reads(run.graph, "td"), severities(run)) == (["x"], [severity])
    assert reason in refusal(graph, FUSE + CORRECTED, "t")


@pytest.mark.parametrize(
    ("perm", "reason"),
    [
        (None, "not a constant"),
        ([0, 1], "does not have the rank"),
        ([1, 0, 2, 3], "moves axis 1 of [1,3,4,4]"),
    ],
)
def test_a_transpose_that_may_move_elements_stays(perm, reason):
    g, transpose = transposed(plain(), perm, plain())
    assert reason in refusal(g.outputs(transpose), UNCHANGED, "t")


def test_a_shared_perm_stays_and_gains_control_edges():
    g, transpose = transposed(plain(), [0, 1, 2, 3], plain())
    graph = applied(g.outputs(g.like("Relu", "relu", transpose), g.graph.node("perm")), UNCHANGED).graph
    assert (reads(graph, "relu"), waits(graph, "relu")) == (["x"], ["perm"])


def test_unit_dims_of_the_stored_shape_only():
    before, after = (blocked(shape=shape, format="NHWC") for shape in ((1, 3, 1, 4), (3, 1, 1, 4)))
    g, transpose = transposed(before, [1, 0, 2, 3], after)
    graph = g.outputs(transpose)
    assert severities(applied(graph, UNCHANGED)) == ["warning"]
    assert "of the origin" in refusal(graph, UNCHANGED + CORRECTED, "t")


def reshaped(consumer="Relu", source=(2, 6), **header):
    g = Sketch()
    g.edit.update_header(**header)
    g.outputs(g.like(consumer, "next", g.reshape("r", g.data("x", source), [3, 4])))
    return g


def test_reshape_remove_leaves_the_ends_of_the_edge_to_disagree():
    graph = applied(reshaped().graph, RESHAPE).graph
    assert (names(graph), waits(graph, "next")) == (["x", "next", "out"], [])
    assert (graph.node("x").tensors[0].shape, graph.node("next").inputs[0].tensor.shape) == ((2, 6), (3, 4))


def test_a_shape_constant_with_a_control_input_stays():
    g = reshaped()
    g.edit.add_control(g.no_op("gate"), g.graph.node("r_shape"))
    assert waits(applied(g.graph, RESHAPE).graph, "next") == ["r_shape"]


def test_every_reformat_goes():
    g = Sketch()
    graph = g.outputs(g.op("ReFormat", g.data("x", [-1]), format="NCHW"))
    assert names(applied(graph, RESHAPE).graph) == ["x", "out"]


def reshaped_in_a_subgraph():
    g = Sketch()
    _, inner = g.call("call", g.data("x", [2, 6]))
    g.outputs(g.reshape("r", inner, [3, 4]))
    return g


@pytest.mark.parametrize(
    ("g", "pipeline", "reason"),
    [
        (reshaped(), NO_USE, "does change the shape: [2,6] → [3,4]"),
        (reshaped(source=[-1, 4]), NO_USE, "unknown dim"),
        (reshaped(source=[-1, 4]), RESHAPE, "unknown dim"),
        (reshaped(attrs={"_graph_unknown_flag": True}), RESHAPE, "flagged as dynamic"),
        (reshaped("GatherNd"), RESHAPE, "a GatherNd"),
        (reshaped("GatherShapes"), RESHAPE, "a GatherShapes"),
        (reshaped_in_a_subgraph(), RESHAPE, "a result of the subgraph"),
    ],
)
def test_a_reshape_stays(g, pipeline, reason):
    assert reason in refusal(g.graph, pipeline, "r")


@pytest.mark.parametrize("pipeline", [NO_USE, RESHAPE])
def test_a_reshape_that_padding_hides(pipeline):
    before, after = (stored_tensor("ND", shape, "FRACTAL_NZ", "float16") for shape in ((2, 3), (3, 2)))
    g = Sketch()
    graph = g.outputs(
        g.op("Reshape", g.input("x", before), g.const("shape", [3, 2]), name="r", outputs=[after])
    )
    assert severities(applied(graph, pipeline)) == ["warning"]
    assert "from [2,3] to [3,2]" in refusal(graph, pipeline + CORRECTED, "r")
