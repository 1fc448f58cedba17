"""Reading and writing ge_proto text."""

import numpy as np
import pytest
from google.protobuf import text_format

import passes
from passes import files
from passes.files.ge.schema import model_class
from passes.ir import DTypeCode, Editor, Port, Tensor
from passes.ir.expressions import parse
from tests.files.support import contents, fixture, read, refusal, through


@pytest.fixture(scope="module")
def graph():
    return read(fixture("ge_proto.txt"))


def tensor_of(descriptor):
    return read(f'graph {{ op {{ name: "a" output_desc {{ {descriptor} }} }} }}').node("a").tensors[0]


def test_edges_may_point_forward_and_names_may_hold_colons(graph):
    conv, x, w = (graph.node(name) for name in ("scope/conv:1", "x", "w"))
    assert [each.source for each in conv.inputs] == [x.port(), w.port(), None]
    assert conv.control_inputs == (w.id,)
    assert graph.node("call").source() == conv.port()


def test_each_end_of_an_edge_keeps_its_own_descriptor(graph):
    conv = graph.node("scope/conv:1")
    assert (conv.inputs[0].tensor.format, graph.node("x").tensors[0].format) == ("NCHW", "ND")
    assert conv.inputs[2].tensor.is_absent
    assert graph.node("call").inputs[0].tensor == conv.tensors[0]


def test_what_a_tensor_has_fields_for_leaves_its_attributes(graph):
    assert graph.node("scope/conv:1").tensors[0] == Tensor(
        "float16", (25, 1, 16, 16), "FRACTAL_Z", (5, 5, 1, 32), "HWCN", groups=32, c0=16,
        reshape_type="NC", name="y", attrs={"shape_range": (), "size": 64},
    )  # fmt: skip


def test_attributes_port_names_and_bookkeeping_are_kept_apart(graph):
    conv = graph.node("scope/conv:1")
    assert conv.input_names == ("x", "filter", "bias")
    assert "_input_name_key" not in conv.attrs
    assert isinstance(conv.attrs["T"], DTypeCode)
    assert [conv.attrs[key] for key in ("alpha", "strides", "pads")] == [1e-05, (1, 2), ((0, 1), ())]
    assert (conv.fields["id"], conv.fields["src_name"]) == (2, ("gone",))


def test_a_constant_has_its_values(graph):
    assert graph.node("w").attrs["value"].array().tolist() == [1, -2]


def test_subgraphs_are_scopes_with_names_of_their_own(graph):
    assert graph.node("call").subgraphs == ("body",)
    assert [node.scope for node in graph.named("x")] == ["", "body"]


def test_symbolic_shapes_hints_and_guards_are_lifted(graph):
    assert graph.node("x").tensors[0].symbolic_shape == (parse("s0**2"), 17)
    assert graph.header.hints == {"s0": 8}
    guards = [(str(guard), guard.asserted) for guard in graph.header.guards]
    assert guards == [("Max(2, s0) == s1", False), ("s0 <= 64", True)]
    assert "LogicOr" in str(graph.header.fields["attr_groups"])


@pytest.mark.parametrize(
    ("attributes", "origin_shape"),
    [
        ("", None),
        ('attr { key: "origin_shape" value { list { } } }', None),
        ('attr { key: "origin_shape_initialized" value { b: true } }', ()),
        ('attr { key: "origin_shape" value { list { i: 3 } } }', (3,)),
    ],
)
def test_an_empty_origin_shape_counts_only_when_marked_as_set(attributes, origin_shape):
    assert tensor_of(attributes).origin_shape == origin_shape


def test_the_format_integer_outranks_the_layout():
    assert tensor_of('layout: "ND" attr { key: "format_for_int" value { i: 3 } }').format == "NC1HWC0"


def test_a_dtype_by_number_uses_the_descriptors_numbering():
    assert tensor_of("dtype: 2").dtype == "float16"


@pytest.mark.parametrize("ending", [".json", ".txt", ".txt.gz"])
def test_what_a_later_release_adds_survives(ending):
    later = read("""graph { op { name: "a" novel: NEW attr { key: "k" value { shiny { x: 1.5 } } }
        attr { key: "raw" value { s: "\\377" } } subgraph_name: "elsewhere"
        output_desc { dtype: DT_FLOAT3 layout: "TILED" extra: 4
            attr { key: "size" value { i: 1 } } size: 2 } } }""")
    assert later.node("a").tensors[0].attrs["layout"] == "TILED"
    assert contents(through(later, ending)) == contents(later)


@pytest.mark.parametrize("ending", [".json", ".txt"])
def test_round_trip(graph, ending):
    assert contents(through(graph, ending)) == contents(graph)


def test_protobuf_accepts_what_is_written_and_empty_lists_keep_their_type(graph):
    text = files.to_bytes(graph, "out.txt").decode()
    conv = text_format.Parse(text, model_class()()).graph[0].op[0]
    attributes = {entry.key: entry.value for entry in conv.attr}
    assert "VT_LIST_STRING" in str(attributes[b"_datadump_original_op_names"])
    assert list(conv.input) == [b"x:0", b"w:0", b"", b"w:-1"]
    assert "(s0 * s0)" in text


def test_an_edit_leaves_nothing_stale(graph):
    edit = Editor(graph)
    edit.set_output(graph.node("scope/conv:1"), 0, Tensor.plain("int8", (3,)))
    edit.update(graph.node("x"), name="renamed")
    copy = through(edit.graph, ".txt")
    assert copy.node("scope/conv:1").tensors[0] == Tensor.plain("int8", (3,))
    assert "input" not in copy.header.fields


@pytest.mark.parametrize(("places", "is_kept"), [((0, 1), True), ((0, 2), False)])
def test_the_fan_out_order_is_written_only_while_it_holds(places, is_kept):
    key = "_src_out_peer_index_for_ge_txt_load"
    build = passes.OperatorBuilder()
    x = build.data("x", [2])
    build.op("Add", x, x, name="add", **{key: places})
    assert (key in through(build.graph, ".txt").node("add").attrs) == is_kept


def test_a_built_graph_is_written_with_its_constants():
    build = passes.OperatorBuilder("built")
    scale = build.const("scale", [[0.5, 2]], "bfloat16")
    graph = build.outputs(build.op("Mul", build.data("x", ["n", 2]), scale, name="mul", gains=[1, 0.5]))
    copy = through(graph, ".txt")
    assert np.array_equal(copy.node("scale").attrs["value"].array(), [[0.5, 2]])
    assert copy.node("mul") == graph.node("mul")


def test_a_repeated_name_means_its_latest_bearer_and_is_made_unique_on_writing():
    graph = read("""graph { op { name: "a" } op { name: "b" input: "a:0" }
        op { name: "a" } op { name: "a_2" input: "a:0" } }""")
    copy = through(graph, ".txt")
    assert [node.name for node in copy.nodes] == ["a", "b", "a_3", "a_2"]
    assert [node.source() for node in copy.nodes] == [None, Port(0), None, Port(2)]


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ('op { name: "conv" } op { name: "b" input: "covn:0" }', "Node 'b': Its input 'covn' .* mean 'conv'"),
        ('op { name: "a" input: "a:999999" }', "Node 'a': More than 100,000 outputs"),
        ('op { name: "a" attr { key: "k" value { i: 1.5 } } }', "Node 'a': Attribute 'k': Field 'i'"),
        ('op { name: "a" output_desc { shape {' + " dim: 1" * 65 + " } } }", "More than 64 dimensions"),
        ('} graph { name: "loop" op { subgraph_name: "loop" }', "Subgraph 'loop' calls itself"),
        ('} graph { name: "a" } graph { name: "a"', "Each subgraph needs a name of its own"),
    ],
)
def test_a_bad_graph_is_refused_with_the_place(ops, message):
    with pytest.raises(passes.Error, match=message):
        read(f"graph {{ {ops} }}")


def test_a_cut_file_says_so():
    assert "cut off" in refusal(fixture("ge_proto.txt")[:-20])
