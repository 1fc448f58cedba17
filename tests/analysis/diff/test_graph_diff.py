"""What counts as a difference, and a diff in the shape of a pass."""

from dataclasses import replace
from random import Random

import pytest

import passes
from passes import Constant, Graph, KernelBuilder, OperatorBuilder, Tensor
from passes.analysis import is_bookkeeping, node_differences
from passes.ir import DTypeCode, Editor
from tests.analysis.diff.random_edits import disguised, edited, random_graph


def small(shape=(4, 8), op="Relu", **attrs):
    build = OperatorBuilder()
    return build.outputs(build.op(op, build.data("x", [4, 8]), name="node", shape=shape, **attrs))


def updated(graph, name, **fields):
    edit = Editor(graph)
    edit.update(graph.node(name), **fields)
    return edit.graph


def kernel(size="s0", strides=None, schedule=None):
    build = KernelBuilder({"z0": size, "z1": 8})
    load = build.op(
        "Load", build.data("x"), name="load", repeats=["s0", 8], strides=strides, schedule=schedule
    )
    return build.output("y", build.op("Store", load, name="store"))


def branching(then_op="Exp"):
    edit = Editor(small(op="If"))
    edit.update_header(subgraphs={"then": {}, "else": {}})
    edit.update(edit.graph.node("node"), subgraphs=("then", "else"))
    tensor = Tensor.plain("float32", [4, 8])
    for scope, op in ("then", then_op), ("else", "Exp"):
        data = edit.add(f"{scope}_in", "Data", (), [tensor], scope=scope)
        edit.add(f"{scope}_out", "NetOutput", [edit.add(f"{scope}_op", op, [data], [tensor])])
    return edit.graph


def told(before, after, name="node"):
    found = node_differences(before.node(name), after.node(name), before, after)
    return [str(each) for each in found if not each.bookkeeping]


@pytest.mark.parametrize(
    "key", ["id", "stream_id", "_fe_imply_type", "tvm_magic", "node_kernelname", "src_name"]
)
def test_bookkeeping_counts_only_on_request(key):
    before, after = small(**{key: 1}), small(**{key: 2})
    assert is_bookkeeping(key, before.node("node"))
    assert not passes.diff(before, after)
    assert passes.diff(before, after, bookkeeping=True).changed == ["node"]


@pytest.mark.parametrize("key", ["src_format", "dst_type", "size", "_parent_node_index"])
def test_attributes_that_only_look_like_bookkeeping_count(key):
    assert passes.diff(small(**{key: 1}), small(**{key: 2})).changed == ["node"]


def test_a_list_of_declared_attributes_decides():
    node = small(_ir_attr_names=["id"]).node("node")
    assert [is_bookkeeping(key, node) for key in ("id", "unheard_of", "pass_name")] == [False, True, False]


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ({"fusion_scope": 1}, {"fusion_scope": 9}, False),
        ({"fusion_scope": -1}, {"fusion_scope": 9}, True),
        ({"_datadump_original_op_names": ["a", "b"]}, {"_datadump_original_op_names": ["b", "a"]}, False),
        ({"shape_range": []}, {}, False),
        ({"flag": True}, {"flag": 1}, False),
        ({"alpha": 0.1}, {"alpha": 0.10000000149011612}, False),
        ({"alpha": float("nan")}, {"alpha": float("nan")}, False),
        ({"alpha": 0.1}, {"alpha": 0.1001}, True),
        ({"mode": "a"}, {}, True),
        ({"value": Constant.of([1, 2])}, {"value": Constant.of([1, 3])}, True),
        ({"value": Constant.of([1, 2])}, {"value": Constant("int64", (2,))}, False),
        ({"value": Constant.of([1, 2])}, {}, False),
    ],
)
def test_which_values_differ(before, after, differs):
    assert passes.diff(small(op="Const", **before), small(op="Const", **after)).differs == differs


def test_a_dump_without_text_attributes_has_not_dropped_them():
    full = updated(small(mode="a", to=DTypeCode(1), axis=1), "node", fields={"id": 1, "has_out_attr": True})
    assert not passes.diff(full, updated(small(axis=1), "node", fields={"id": 1}))
    assert told(full, updated(small(), "node", fields={"id": 1})) == ["axis: 1 → none"]


def test_a_dump_of_names_and_edges_alone_equals_the_full_one():
    bare = [replace(node, attrs={}, outputs=(Tensor("undefined", ()),)) for node in small().nodes]
    assert not passes.diff(small(axis=1), Graph.of(bare))


def test_each_field_is_told_with_both_values():
    after = updated(small(op="Gelu", alpha=[1, 2]), "node", outputs=[Tensor.plain("int8", [4, 8], "NCHW")])
    assert told(small(), after) == [
        "op: Relu → Gelu",
        "output 0 dtype: float32 → int8",
        "output 0 format: ND → NCHW",
        "output 0 origin_format: ND → NCHW",
        "alpha: none → [1, 2]",
    ]


def test_a_consumer_that_only_repeats_its_producer_is_not_changed():
    found = passes.diff(small(), small(shape=(32,)))
    assert found.changed == ["node"]
    assert found.summary.shapes == {("[4, 8]", "[32]"): 1}


def test_a_consumers_own_description_counts():
    edit = Editor(small())
    edit.set_input_tensor(edit.graph.node("node"), 0, Tensor.plain("int8", [4, 8]))
    assert passes.diff(small(), edit.graph).changed == ["node"]


def test_a_control_edge_is_a_rewiring():
    after = updated(small(), "out", control_inputs=[0])
    assert told(small(), after, "out") == ["control inputs: none → x"]
    assert passes.diff(small(), after).changed == passes.diff(small(), after).rewired == ["out"]


def test_views_and_schedules_are_told_by_axis_name():
    assert told(kernel(), kernel(strides=[1, "s0"], schedule=["z1", "z0"]), "load") == [
        "output 0 strides: [8, 1] → [1, s0]",
        "schedule: [z0, z1] → [z1, z0]",
    ]


def test_an_axis_table_alone_makes_graphs_differ():
    found = passes.diff(kernel(), kernel(size="s1"))
    assert (found.differs, found.changed) == (True, [])
    assert found.as_stage("next").steps[0].reason == "axis z0: size s0 → size s1"


def test_graphs_of_two_levels_share_no_node():
    found = passes.diff(small(), kernel())
    assert (found.differs, found.matched) == (True, [])


def test_nested_kernels_are_compared():
    before = updated(small(), "node", kernel=kernel())
    assert not passes.diff(before, updated(small(), "node", kernel=disguised(kernel(), Random(0))[0]))
    found = passes.diff(before, updated(small(), "node", kernel=kernel(strides=[1, "s0"])))
    assert found.changed == ["node"]
    assert found.kernels[before.node("node").id].changed == ["load"]


def test_subgraphs_are_matched_by_their_caller_whatever_their_names():
    after, renamed = disguised(branching(then_op="Neg"), Random(0))
    found = passes.diff(branching(), after)
    assert (found.added, found.removed, found.changed) == ([], [], [renamed["then_op"]])
    assert found.as_stage("next").after.node(renamed["else_op"]).scope == "else"


def test_equal_graphs_make_no_step():
    stage = passes.diff(small(), disguised(small(), Random(0))[0]).as_stage("next")
    assert stage.steps == ()
    assert {node.id: node.op for node in stage.after.nodes} == {node.id: node.op for node in small().nodes}


@pytest.mark.parametrize("seed", range(5))
def test_a_stage_keeps_identities_and_list_order(seed):
    before = random_graph(Random(seed), 30)
    after, _ = disguised(edited(before, Random(seed)).graph, Random(seed))
    found = passes.diff(before, after)
    stage = found.as_stage("next")
    (step,) = stage.steps
    assert [node.name for node in stage.after.nodes] == [node.name for node in after.nodes]
    assert all(stage.after.node(each.before.id).name == each.after.name for each in found.matches)
    assert all(stage.after.node(name).id >= before.next_id for name in found.added)
    assert not passes.diff(after, stage.after)
    assert {each for phase in step.phases for each in phase.changes} == set(step.changes)
    assert all((each.before, each.after) == (before, stage.after) for each in (step, *step.phases))


def test_a_stage_marks_and_explains():
    build = OperatorBuilder()
    cast = build.op("Cast", build.data("x", [4, 8]), name="cast", shape=[4, 8])
    after = build.outputs(build.op("Relu", cast, name="renamed", shape=[4, 8], stream_id=3))
    (step,) = passes.diff(small(), after).as_stage("next").steps
    assert {each.node.name: each.mark for each in step.changes.values()} == {
        "cast": "added",
        "renamed": "rewired",
    }
    assert step.explanations == {small().node("node").id: "matched by structure (a guess)"}
    assert (step.title, [phase.title for phase in step.phases]) == (
        "1 added, 1 rewired",
        ["Cast added ahead of Relu"],
    )


def test_a_title_counts_an_op_that_repeats():
    build = OperatorBuilder()
    value = build.data("x", [4, 8])
    for name in "first", "second":
        value = build.op("Cast", value, name=name, shape=[4, 8])
    after = build.outputs(build.op("Relu", value, name="node", shape=[4, 8]))
    (step,) = passes.diff(small(), after).as_stage("next").steps
    assert [phase.title for phase in step.phases] == ["2 Cast added ahead of Relu"]


def test_the_id_of_a_removed_node_is_never_given_out_again():
    empty = passes.diff(small(), Graph.of()).as_stage("empty").after
    again = passes.diff(empty, small()).as_stage("again").after
    assert {node.id for node in again.nodes}.isdisjoint(node.id for node in small().nodes)


def test_two_onnx_files_compare(tmp_path):
    from onnx import parser, save

    def model(name, body):
        text = f'<ir_version: 8, opset_import: ["" : 17]> g (float[4] x) => (float[4] y) {{ {body} }}'
        save(parser.parse_model(text), tmp_path / name)
        return passes.load(tmp_path / name)

    before = model("before.onnx", "a = Exp(x) b = LeakyRelu<alpha=0.1>(a) y = Neg(b)")
    after = model("after.onnx", "p = Exp(x) q = Abs(p) r = LeakyRelu<alpha=0.2>(q) y = Neg(r)")
    found = passes.diff(before, after)
    assert [[after.node(name).op for name in names] for names in (found.added, found.changed)] == [
        ["Abs"],
        ["LeakyRelu"],
    ]
    assert found.removed == []
