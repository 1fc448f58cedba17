"""Finding nodes, and the answers about a whole graph."""

import pytest

from passes import KernelBuilder, OperatorBuilder, Tensor
from passes.analysis import conversions, dynamic_sources, op_counts, search
from passes.ir import Editor


@pytest.fixture
def graph():
    build = OperatorBuilder()
    cast = build.op("Cast", build.data("x", [20, 16]), name="to_half", shape=[20, 16], dtype="float16")
    packed = build.op("TransData", cast, name="pack", shape=[1, 2, 16, 16], format="FRACTAL_NZ")
    named = Tensor("bfloat16", (4,), name="logits")
    head = build.op("CastLike", packed, name="head", outputs=[named], axis=1)
    unique = build.op("Unique", head, name="cast", shape=[-1], dtype="int32")
    return build.outputs(build.op("Cast", unique, name="widen", shape=[-1], dtype="int64"))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("CAST", ["cast", "to_half", "widen", "head"]),
        ("op:cast", ["to_half", "widen"]),
        ("op: Trans", ["pack"]),
        ("format:FRACTAL_NZ", ["pack", "head"]),
        ("dtype:float16", ["to_half", "pack", "head"]),
        ("dtype:bf16", ["head", "cast"]),
        ("logits", ["head"]),
        ("shape:[20, 16] op:Data", ["x"]),
        ("attr:axis", ["head"]),
        ("dynamic", ["cast", "widen", "out"]),
        ("dynamic op:Cast", ["widen"]),
        ("nothing:like(this", []),
        ("  ", []),
    ],
)
def test_search(graph, query, names):
    assert [node.name for node in search(graph, query)] == names


def test_conversions_are_ranked_by_bytes_read_and_written(graph):
    assert [(each.node.name, each.source, each.target, each.bytes_moved) for each in conversions(graph)] == [
        ("to_half", "float32", "float16", 320 * 4 + 320 * 2),
        ("pack", "ND", "FRACTAL_NZ", 320 * 2 + 512 * 2),
        ("widen", "int32", "int64", None),
    ]


@pytest.mark.parametrize(("size", "moved", "sources"), [(10, 60, []), ("s0", None, ["load"])])
def test_a_kernel_has_an_overview_too(size, moved, sources):
    build = KernelBuilder({"z0": size})
    build.op("Cast", build.op("Load", build.data("x")), dtype="float16")
    assert [each.bytes_moved for each in conversions(build.graph)] == [moved]
    assert [node.name for node in dynamic_sources(build.graph)] == sources


def test_dynamic_shapes_begin_where_no_input_has_one(graph):
    assert [node.name for node in dynamic_sources(graph)] == ["cast"]


def test_a_subgraph_only_passes_on_a_dynamic_input(graph):
    edit, dynamic = Editor(graph), Tensor.plain("int32", [-1])
    edit.update_header(subgraphs={"body": {}})
    edit.add("call", "PartitionedCall", [graph.node("cast")], [dynamic], subgraphs=("body",))
    edit.add("inner", "Data", (), [dynamic], {"_parent_node_index": 0}, scope="body")
    assert [node.name for node in dynamic_sources(edit.graph)] == ["cast"]


def test_op_counts_have_a_place_for_every_graph(graph):
    edit = Editor(graph)
    edit.remove(graph.node("pack"))
    counts = op_counts([graph, edit.graph])
    assert next(iter(counts.items())) == ("Cast", [2, 2])
    assert counts["TransData"] == [1, 0]
