"""Kernel graphs in each of their forms."""

import json

import pytest

import passes
from passes import files
from passes.files.protobuf import Message, render
from passes.ir import Axis, Port
from passes.ir.expressions import parse
from tests.files.support import contents, fixture, read, refusal, through

DUMP = fixture("ascgraph.txt").decode()
PROTO = """asc_graph_attr { axis { name: "z0" size: "s0" align: 1 } size_var: "s0" }
asc_node { outputs { attr { mem { tensor_id: -1 } } }
  attr { name: "x" type: "Data" sched { loop_axis: -1 } } }
asc_node { input_src { src_node_name: "x" } input_src { }
  outputs { attr { dtype: 1 axis_ids: 0 repeats: "s0" strides: "1" } }
  attr { name: "ld" type: "Load" sched { axis: 0 } api { type: 1 }
    ir_attr_def { attr { key: "offset" value { expression: "(2 + 2)" } } } }
  ir_def { input_names: "x" output_names: "y" input_ir_type: 0 } }
graph_name: "demo"
"""


def sizes(*texts):
    return tuple(map(parse, texts))


def test_text_dump_axis_table():
    graph = read(DUMP)
    assert (graph.name, graph.level, graph.header.size_vars) == ("demo", "kernel", ("s0",))
    assert graph.axes == (
        Axis("z0", parse("s0")),
        Axis("z0T", parse("Ceiling(s0 / z0t_size)"), "TILE_OUT", (0,), split_pair=2),
        Axis("z0t", parse("z0t_size"), "TILE_IN", (0,), split_pair=1),
    )


def test_text_dump_schedule_and_view():
    load = read(DUMP).node("ld")
    view = load.views[0]
    assert (load.schedule, load.loop_axis, load.attrs) == ((1, 2), 1, {"offset": "4*s0"})
    assert (view.dtype, view.axes, view.strides) == ("float16", (1, 2), sizes("z0t_size", "1"))
    assert view.repeats == sizes("s0 / z0t_size", "Max(1, z0t_size)")
    assert (view.vectorized_axes, view.vectorized_strides) == ((2,), (1,))
    assert view.attrs["mem"].startswith("UB[")
    assert load.fields["exec_condition"] == 1


def test_text_dump_ports():
    graph = read(DUMP)
    assert graph.producer(graph.node("ld")).name == "net/x.y0"
    assert [each.source for each in graph.node("pick").inputs] == [Port(2, 0), None, Port(2, 1)]
    halves = graph.node("halves")
    assert [(view.dtype, view.repeats) for view in halves.views] == [
        ("bool", ()),
        ("bfloat16", sizes("s0/2")),
    ]
    assert halves.attrs == {"sizes": (1, 2)}


def test_the_structure_view_reads_alone_and_without_indentation():
    view = DUMP[DUMP.index("Graph: demo\nSizes") : DUMP.index("VIEW 3")]
    assert contents(read("\n".join(line.strip() for line in view.splitlines()))) == contents(read(DUMP))


def test_a_copy_from_a_web_page():
    assert contents(read(DUMP.replace(" ", "\xa0"))) == contents(read(DUMP))


def test_the_older_layout():
    graph = read(fixture("debug_str.txt"))
    assert [node.views[0].dtype for node in graph.nodes] == ["int32", "float16", "int32", "float32"]
    assert graph.node("two").attrs == {"value": "2.index = 5", "index": 1}
    assert (graph.node("ld").schedule, graph.node("ld").source()) == ((0, 1), Port(0))
    assert [axis.size for axis in graph.axes] == list(sizes("s0", "4"))


def test_axes_that_share_a_name_and_bad_axis_ids():
    axes = "z(0) : ORIGINAL, size:2\nz(1) : ORIGINAL, size:3"
    graph = read(f"Graph: g\nAxis:\n{axes}\nNodes:\n[0] a : ascir.ops.Abs\n.axis = {{z, z, unknown}}")
    assert graph.node("a").schedule == (0, 1, 2)
    assert graph.axes[2].type == "INVALID"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("End of Dump", "", "before 'End of Dump'"),
        (".loop_axis = z0T", ".loop_axis = z0TT", "Line 30: There is no axis 'z0TT'. Did you mean"),
        ("size:s0", "size:9**9**9", "Line 20: Cannot read the expression '9**9**9'"),
        ("(z0t_size, 1)", "(z0t_size, 1", "Line 38: The list"),
        ("halves.y[1]}", "halves.y[2]}", "Node 'pick': Input 2 reads output 2 of a node with 2 outputs"),
    ],
)
def test_a_bad_text_dump_is_refused_with_the_place(old, new, message):
    assert message in refusal(DUMP.replace(old, new))


def test_in_proto_text_a_missing_field_is_zero():
    graph = read(PROTO)
    x, load = graph.nodes
    assert (graph.header.kind, graph.axes[0].split_pair) == ("hint", None)
    assert (x.views[0].dtype, x.loop_axis, x.views[0].attrs) == ("float32", None, {})
    assert (load.views[0].dtype, load.loop_axis, load.attrs) == ("float16", 0, {"offset": 4})
    assert [each.source for each in load.inputs] == [Port(0), None]


def test_proto_text_with_an_axis_outside_the_table_is_refused():
    assert "Node 'ld': It uses axis 3, but the table has 1 axis" in refusal(PROTO.replace("ids: 0", "ids: 3"))


def test_a_kernel_is_written_as_proto_text():
    graph = read(PROTO.replace("size_var", "tiling_key: 7 size_var"))
    declared = through(graph, ".txt")
    assert (declared.header, [node.views for node in declared.nodes]) == (
        graph.header,
        [node.views for node in graph.nodes],
    )
    assert contents(through(declared, ".txt")) == contents(declared)
    assert through(read(DUMP), ".txt").axes == read(DUMP).axes


def test_proto_text_cannot_hold_control_edges():
    with pytest.raises(passes.Error, match=r"Node 'load': .* control edges"):
        files.to_bytes(read(fixture("kernel_v1.json")), "out.txt")


def test_a_nested_kernel_in_a_graph_and_in_the_envelope():
    value = render(Message.of(s=PROTO.encode()))
    outer = f'name: "g" op {{ name: "f" type: "AscGraph" attr {{ key: "ascgraph" value {{ {value} }} }} }}'
    for content in (outer, json.dumps({"compute_graph": outer})):
        fused = read(content).node("f")
        assert (contents(fused.kernel), fused.attrs) == (contents(read(PROTO)), {})


def test_a_ge_onnx_kernel_gets_an_axis_table_from_its_views():
    graph = read(fixture("kernel_onnx.pbtxt"))
    assert graph.axes == (Axis("axis0", parse("s0")), Axis("axis1", parse("axis1_size")))
    load = graph.node("ld")
    assert (load.schedule, load.control_inputs, load.views[0].repeats) == ((0, 1), (0,), sizes("s0"))
    assert graph.node("x").views[0].dtype == "float16"


def test_the_rarer_spellings_of_debug_str():
    graph = read("""Graph: g
Sizes:
  s0: VAR
  4: CONST(4)
Axis:
  z0(0) : ORIGINAL, size:s0,
Nodes:
  x: Data (0)
    .value: DT_BFLOAT16
  halves: Split (1)
    .axis = {z0, }
    .loop_axis = -1
    .x = x.value
    .y0: float32
    .y1: float32
        .axis = {z0}
        .vectorized_strides = {z0:1}
  neg: Neg (2)
    .x = halves.y1
""")
    x, halves, neg = graph.nodes
    assert (graph.header.size_vars, x.views[0].dtype, halves.loop_axis) == (("s0",), "bfloat16", None)
    assert (halves.source(), neg.source()) == (Port(0, 0), Port(1, 1))
    assert (halves.views[1].vectorized_axes, halves.views[1].vectorized_strides) == ((0,), (1,))
