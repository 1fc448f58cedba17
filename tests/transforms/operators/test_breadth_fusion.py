"""The two passes that convert a tensor once for several consumers."""

import numpy as np
import pytest

import passes
from tests.support.operator_graphs import (
    IMAGE,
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

TRANSOP, SAME = "transop-breadth-fusion", "same-transdata-breadth-fusion"
CORRECTED = "{corrected=true}"
FILTER = (16, 4, 1, 1)


def branches(op, first, second, source=None):
    g = Sketch()
    x = g.input("x", source or plain())
    b = g.op(op, x, name="b", **second)  # The sort puts the later consumer first.
    g.outputs(g.op(op, x, name="a", **first), b)
    return g


def test_merges_cascade():
    g = Sketch()
    x = g.input("x", plain("float32"))
    ends = [g.transdata(f"t{index}", g.cast(f"c{index}", x, "float16"), blocked()) for index in range(3)]
    assert names(applied(g.outputs(*ends), TRANSOP).graph) == ["x", "c2", "t2", "out"]


@pytest.mark.parametrize(
    ("op", "first", "second", "reason"),
    [
        ("Cast", {"dtype": "int8"}, {"dtype": "bool"}, "dtype: float16 → bool against float16 → int8"),
        ("Cast", {}, {"_stream_label": "side"}, "stream label: side against none"),
        ("TransData", {"format": "NHWC"}, {"format": "HWCN"}, "in format"),
        ("ReFormat", {"format": "NHWC"}, {"format": "ND"}, "in format"),
        ("Squeeze", {"shape": [3, 4, 4]}, {"shape": IMAGE}, "in shape"),
        ("TransposeD", {"perm": [0, 1, 3, 2]}, {"perm": [0, 1, 2, 3]}, "in permutation"),
        ("Transpose", {}, {}, "permutation is not known"),
    ],
)
def test_trans_ops_that_differ_stay(op, first, second, reason):
    assert reason in refusal(branches(op, first, second).graph, TRANSOP, "b")


def test_only_identity_nodes_count_among_control_predecessors():
    g = branches("Cast", {}, {})
    g.edit.add_control(g.no_op("gate"), g.graph.node("b"))
    assert waits(applied(g.graph, TRANSOP).graph, "out") == ["gate", "x"]
    g.edit.add_control(g.like("Identity", "branch", g.graph.node("x")), g.graph.node("b"))
    assert "Identity nodes: branch against none" in refusal(g.graph, TRANSOP, "b")


def test_other_inputs_must_be_constants():
    g = branches("Reshape", {}, {})
    g.edit.connect(g.data("shape", [4], "int32"), g.graph.node("b"), 1)
    assert "input 1 comes from shape" in refusal(g.graph, TRANSOP, "b")


def dynamic_reshapes():
    g = Sketch()
    x = g.data("x", [-1, -1])
    g.outputs(g.reshape("a", x, [0, -1], [-1, -1]), g.reshape("b", x, [-1, 0], [-1, -1]))
    return g


def grouped_filters():
    targets = ({"outputs": [blocked(shape=FILTER, format="FRACTAL_Z", groups=groups)]} for groups in (1, 2))
    return branches("TransData", *targets, plain(shape=FILTER))


@pytest.mark.parametrize(
    ("g", "pipeline", "severity"),
    [
        (branches("UnsqueezeV2", {"axis": [0]}, {"axis": [2]}), TRANSOP, "error"),
        (dynamic_reshapes(), TRANSOP, "warning"),
    ],
)
def test_what_is_not_compared_is_merged_unless_corrected(g, pipeline, severity):
    run = applied(g.graph, pipeline)
    assert (reads(run.graph, "out"), severities(run)) == (["a", "a"], [severity])
    assert "differs from a" in refusal(g.graph, pipeline + CORRECTED, "b")


@pytest.mark.parametrize(("pipeline", "second"), [(TRANSOP, "b"), (SAME, "a")])
def test_groups_are_part_of_the_format(pipeline, second):
    assert "groups=2" in refusal(grouped_filters().graph, pipeline, second)


@pytest.mark.parametrize("pipeline", [TRANSOP, SAME])
def test_the_sort_is_no_step(pipeline):
    run = passes.run(grouped_filters().graph, pipeline)
    assert (names(run.graph), list(run.steps)) == (["x", "a", "b", "out"], [])


def through_a_cast(dtype="float16"):
    g = Sketch()
    x = g.input("x", plain("float32"))
    b = g.transdata("b", x, blocked("float32"))
    g.outputs(g.transdata("a", g.cast("cast", x, dtype), blocked(dtype)), b)
    return g


def test_the_transdata_moves_above_the_cast_and_values_stay():
    before = through_a_cast().graph
    after = applied(before, SAME).graph
    assert (names(after), reads(after, "out")) == (["x", "cast", "a", "out"], ["cast", "a"])
    assert (after.node("a").tensors, after.node("cast").tensors) == ((blocked("float32"),), (blocked(),))
    x = np.random.default_rng(0).normal(size=IMAGE).astype(np.float32)
    assert results(after, x=x) == results(before, x=x)


def test_each_moved_transdata_stays_the_same_node():
    g, ends = Sketch(), []
    for name in "xy":
        source = g.input(name, plain("float32"))
        casts = [g.cast(f"{name}_cast{index}", source, "float16") for index in range(2)]
        ends += [g.transdata(f"{name}_trans{index}", cast, blocked()) for index, cast in enumerate(casts)]
    before = g.outputs(*ends)
    run = passes.run(before, SAME, check=True)
    assert (run.findings, [step.subject.name for step in run.steps]) == ([], ["x", "y"])
    assert [name for name in names(run.graph) if "trans" in name] == ["x_trans1", "y_trans1"]
    assert all(run.graph.node(name).id == before.node(name).id for name in names(run.graph))


def test_control_edges_go_to_the_first_consumer_and_the_producer():
    g = through_a_cast()
    gate = g.no_op("gate")
    for name in "ab":
        g.edit.add_control(gate, g.graph.node(name))
        g.no_op(f"after_{name}", g.graph.node(name))
    graph = applied(g.graph, SAME).graph
    assert [waits(graph, name) for name in ("b", "out", "after_a", "after_b")] == [
        ["gate"],
        ["gate"],
        ["cast"],
        ["b"],
    ]


def test_a_cast_with_another_reader_keeps_its_format():
    g = through_a_cast()
    g.like("Relu", "relu", g.graph.node("cast"))
    assert "relu also reads" in refusal(g.graph, SAME, "a")


def test_an_identity_that_controls_a_cast_counts():
    g = through_a_cast()
    g.edit.add_control(g.like("Identity", "branch", g.data("flag", [])), g.graph.node("cast"))
    assert "control predecessors" in refusal(g.graph, SAME, "a")


def test_a_lone_transdata_stays():
    g = Sketch()
    assert "only TransData" in refusal(
        g.outputs(g.transdata("a", g.input("x", plain()), blocked())), SAME, "a"
    )


def test_blocks_that_depend_on_the_dtype():
    graph = through_a_cast("int8").graph
    assert set(severities(applied(graph, SAME))) == {"error"}
    assert "other blocks for float32 than for int8" in refusal(graph, SAME + CORRECTED, "a")


def test_a_path_into_a_subgraph():
    g = Sketch()
    x = g.input("x", plain())
    call, inner = g.call("call", x, outputs=[blocked()])
    outer = g.transdata("outer", x, blocked())
    g.outputs(g.transdata("inner", inner, blocked()), name="inner_out")
    graph = applied(g.outputs(outer, call), SAME).graph
    assert (reads(graph, "call"), reads(graph, "inner_out")) == (["outer"], ["call_in0"])
    assert graph.node("call").inputs[0].tensor == graph.node("call_in0").tensors[0] == blocked()


def test_a_path_out_of_a_subgraph():
    g = Sketch()
    call, data = g.call("call", g.input("x", plain()), outputs=[plain(), blocked()])
    relu = g.like("Relu", "relu", data)
    outer = g.transdata("outer", call, blocked())
    g.outputs(relu, g.transdata("inner", relu, blocked()), name="inner_out")
    graph = applied(g.outputs(outer, call.port(1)), SAME).graph
    assert (reads(graph, "out"), reads(graph, "inner_out")) == (["call", "call"], ["inner", "inner"])
    assert (graph.node("inner").scope, graph.node("call").tensors[0]) == ("call_body", blocked())


def test_a_result_that_others_read_leaves_a_subgraph_in_both_formats():
    g = Sketch()
    call, data = g.call("call", g.input("x", plain()), outputs=[plain(), blocked()])
    relu = g.like("Relu", "relu", data)
    g.outputs(relu, g.transdata("inner", relu, blocked()), name="inner_out")
    before = g.outputs(g.transdata("outer", call, blocked()), call.port(1), g.like("Abs", "other", call))
    run = passes.run(before, SAME, check=True)
    assert (run.findings, run.graph.node("call").tensors) == ([], (plain(), blocked(), blocked()))
    assert [each.source.output for each in run.graph.node("out").inputs] == [2, 1, 0]
    assert reads(run.graph, "inner_out") == ["relu", "inner", "inner"]


def test_a_result_changes_its_format_unless_corrected():
    g = Sketch()
    x = g.input("x", plain("float32"))
    cast = g.cast("cast", x, "float16")
    graph = g.outputs(g.transdata("a", cast, blocked()), g.transdata("b", x, blocked("float32")), cast)
    assert severities(applied(graph, SAME)) == ["error"]
    assert "out also reads" in refusal(graph, SAME + CORRECTED, "a")


def test_a_transdata_that_waits_for_a_cast_makes_a_cycle_unless_corrected():
    g = Sketch()
    x = g.input("x", plain("float32"))
    cast = g.cast("cast", x, "float16")
    ends = g.transdata("a", cast, blocked()), g.transdata("b", x, blocked("float32"))
    for each in ends:
        g.edit.add_control(cast, each)
    graph = g.outputs(*ends)
    assert severities(applied(graph, SAME)) == ["error"]
    assert passes.run(graph, SAME + CORRECTED, check=True).findings == []
