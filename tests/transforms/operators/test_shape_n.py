"""Splitting a ShapeN, and merging its halves again."""

import pytest

from passes import examples
from passes.ir import Input, Tensor
from tests.support.operator_graphs import Sketch, applied, failure, names, reads, refusal, severities, value

SPLIT, MERGE = "split-shape-n", "merge-unknown-shape-n"
ORIGIN = "_split_shapen_origin_name"


def shape_n(shapes=([2, 3], [-1, 8]), result="int32", extra_outputs=0, **attrs):
    g = Sketch()
    inputs = [g.data(f"x{index}", shape) for index, shape in enumerate(shapes)]
    outputs = [Tensor.plain(result, [2])] * (len(shapes) + extra_outputs)
    node = g.edit.add("n", "ShapeN", inputs, outputs, attrs)
    g.outputs(*map(node.port, range(len(outputs))))
    return g


def test_the_phases_are_the_two_halves_and_the_delete():
    (step,) = applied(shape_n().graph, SPLIT).steps
    assert [each.title for each in step.phases] == [
        "Build the known half",
        "Build the unknown half",
        "Delete n",
    ]
    halfway = step.phases[0].after
    assert (reads(halfway, "n"), reads(halfway, "out")) == ([None, "x1"], ["n_known", "n"])
    assert names(step.after) == ["x0", "x1", "n_unknown", "n_known", "out"]
    half = step.after.node("n_known")
    assert (half.input_names, half.output_names) == (("x0",), ("__output0",))


@pytest.mark.parametrize(
    ("shapes", "reason"),
    [([[2], []], "is known ([2] and [])"), ([[-1], [-2]], "is unknown ([-1] and [-2])"), ([], "no input")],
)
def test_one_kind_of_input_is_left_alone(shapes, reason):
    assert reason in refusal(shape_n(shapes).graph, SPLIT, "n")


def test_the_nodes_own_input_description_decides():
    g = shape_n()
    g.edit.set_input_tensor(g.graph.node("n"), 1, Tensor.plain("float32", [4, 8]))
    assert "is known" in refusal(g.graph, SPLIT, "n")


def test_bad_ports_fail_even_if_no_split_is_due():
    assert failure(shape_n([[1], [2]], extra_outputs=-1).graph, SPLIT) == "input 1 has no matching output"
    g = shape_n([[1], [2]])
    node = g.graph.node("n")
    g.edit.update(node, inputs=(node.inputs[0], Input(None)))
    assert failure(g.graph, SPLIT) == "input 1 has no description"


def test_a_half_can_be_split_again():
    g = Sketch()
    g.edit.graph = applied(shape_n([[1], [-1], [-1]]).graph, SPLIT).graph
    g.edit.set_input_tensor(g.graph.node("n_unknown"), 0, Tensor.plain("float32", [7]))
    graph = applied(g.graph, SPLIT).graph
    assert reads(graph, "out") == ["n_known", "n_unknown_known", "n_unknown_unknown"]
    assert graph.node("n_unknown_known").attrs == {ORIGIN: "n_unknown"}


@pytest.mark.parametrize(
    ("attrs", "severity"),
    [
        ({"dtype": 9}, "warning"),
        ({"no_need_constant_folding": False}, "warning"),
        ({"_do_not_constant_folding": True}, "warning"),
        ({"_stream_label": "side"}, "note"),
    ],
)
def test_lost_attributes_are_reported_or_kept(attrs, severity):
    graph = shape_n(result="int64", **attrs).graph
    faithful, corrected = applied(graph, SPLIT), applied(graph, SPLIT + "{corrected=true}")
    assert (faithful.graph.node("n_known").attrs, severities(faithful)) == ({ORIGIN: "n"}, [severity])
    assert (corrected.graph.node("n_known").attrs, severities(corrected)) == ({ORIGIN: "n", **attrs}, [])


def test_a_name_that_is_taken():
    g = shape_n()
    g.no_op("n_known")
    run = applied(g.graph, SPLIT)
    assert (names(run.graph).count("n_known"), severities(run)) == (2, ["error"])
    assert reads(applied(g.graph, SPLIT + "{corrected=true}").graph, "out") == ["n_known_1", "n_unknown"]


def test_the_reader_of_an_extra_output():
    graph = shape_n(extra_outputs=1).graph
    run = applied(graph, SPLIT)
    assert (reads(run.graph, "out"), severities(run)) == (["n_known", "n_unknown", None], ["error"])
    assert "out would lose an input" in refusal(graph, SPLIT + "{corrected=true}", "n")


def test_in_a_subgraph_the_known_half_is_made_and_folded_on_one_walk():
    g = Sketch()
    _, a, b = g.call("call", g.data("a", [2, 3]), g.data("b", [-1, 3]))
    node = g.op("ShapeN", a, b, name="n", outputs=[Tensor.plain("int32", [2])] * 2)
    graph = applied(g.outputs(node.port(0), node.port(1)), f"({SPLIT},dimension-compute)").graph
    assert reads(graph, "out") == ["n_known_const0", "n_unknown"]
    assert {each.scope for each in graph.producers(graph.node("out"))} == {"call_body"}


def test_the_example_folds_the_known_half():
    example = examples.find("split-shape-n")
    graph = applied(example.build(), example.pipeline).graph
    assert [value(graph, name) for name in reads(graph, "out")[::2]] == [[2, 3], [5]]


def test_merging_puts_the_unknown_half_first():
    graph = applied(shape_n().graph, f"{SPLIT},{MERGE}").graph
    assert (names(graph), reads(graph, "n_merged")) == (["x0", "x1", "n_merged", "out"], ["x1", "x0"])
    assert [each.source.output for each in graph.node("out").inputs] == [1, 0]


def test_merging_loses_the_dtype():
    halves = applied(shape_n(result="int64").graph, SPLIT).graph
    assert severities(applied(halves, MERGE)) == ["warning"]
    assert applied(halves, MERGE + "{corrected=true}").graph.node("n_merged").attrs == {"dtype": 9}


def test_merging_declines_a_whole_node_and_a_lone_half():
    assert "not a half" in refusal(shape_n().graph, MERGE, "n")
    assert "all that is left of m" in refusal(shape_n(**{ORIGIN: "m"}).graph, MERGE, "n")


def test_merging_members_that_depend_on_each_other():
    g = shape_n([[-1]], **{ORIGIN: "m"})
    g.like("ShapeN", "later", g.like("Neg", "neg", g.graph.node("n")), **{ORIGIN: "m"})
    assert severities(applied(g.graph, MERGE)) == ["error"]
    assert "makes a cycle" in refusal(g.graph, MERGE + "{corrected=true}", "n")
