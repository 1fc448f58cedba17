"""Graph passes, decompose passes, and the objects that they work with."""

import importlib.util
import sys
import textwrap

import numpy as np
import onnx.parser
import pytest

import passes
from tests.support import ge_plugins
from tests.support.building import Build
from tests.support.ge_plugins import load, messages, ops_of, pass_text, verdicts
from tests.support.samples import sample


@pytest.fixture
def run(tmp_path):
    def run(graph, lines, **more):
        body = "def run(self, graph, context):\n" + textwrap.indent(textwrap.dedent(lines), "    ")
        return ge_plugins.run(tmp_path, graph, "FusionBasePass", body, **more)

    return run


def chain():
    b = Build()
    return b.outputs(b("Neg", b("Identity", b("Add", b.x, b.number([1, 2, 3]), alpha=0.1, sizes=[1, 2]))))


@pytest.mark.parametrize("status", ["None", "True", "0"])
def test_statuses_that_succeed(run, status):
    assert not verdicts(run(chain(), f"return {status}"))


@pytest.mark.parametrize("status", ["False", "1", "'ok'"])
def test_statuses_that_fail(run, status):
    error = run(chain(), f"context.set_error_message('sorry'); return {status}").error
    assert error.cause == f"run() returned {status}: sorry"


def test_reading_a_graph(run):
    lines = """
    assert [each.type for each in graph.get_all_nodes()[::2]] == ["Data", "Const", "Identity", "NetOutput"]
    assert graph.get_all_subgraphs() == [] and graph.get_subgraph("none") is None
    add = graph.find_node_by_name("add")
    assert add != graph.find_node_by_name("add")
    assert (add.get_inputs_size(), add.get_outputs_size(), add.get_in_control_nodes()) == (2, 1, [])
    const, index = add.get_in_data_nodes_and_port_indexes(1)
    value = const.get_attr("value")
    assert (index, value.data, value.shape, value.data_type.name) == (0, [1, 2, 3], [3], "DT_FLOAT")
    assert value.get_tensor_desc().get_shape().get_shape_size() == 3
    assert [(node.name, at) for node, at in add.get_out_data_nodes_and_port_indexes(0)] == [("identity", 0)]
    assert add.get_out_data_nodes_and_port_indexes(7) == []
    assert add.get_attr("sizes") == [1, 2] and add.get_attr("alpha") != 0.1 and not add.has_attr("beta")
    described = add.get_input_desc(0)
    assert (described.origin_shape, described.format, described.get_data_type()) == ([2, 3], 2, 0)
    described.set_shape([7])
    assert add.get_input_desc(0).shape == [2, 3]
    raises(RuntimeError, add.get_attr, "beta")
    raises(RuntimeError, add.get_in_data_nodes_and_port_indexes, 2)
    raises(RuntimeError, graph.find_node_by_name, "none")
    raises(ValueError, add.set_attr, "a", (1, 2))
    raises(ValueError, add.set_attr, "a", [])
    raises(TypeError, graph.remove_node, "add")
    """
    assert not verdicts(run(chain(), lines))


def test_attributes_and_descriptions_are_written(run):
    lines = """
    add = graph.find_node_by_name("add")
    add.set_attr("types", [DataType.DT_BF16])
    add.set_output_attr("mark", 0, "m")
    add.set_input_attr("n", 1, 3)
    graph.set_attr("seen", True)
    assert add.get_attr("types") == [DataType.DT_BF16] and graph.get_attr("seen") is True
    assert (add.get_output_attr("mark", 0), add.get_input_attr("n", 1)) == ("m", 3)
    add.update_output_desc(0, add.get_output_desc(0).set_origin_format(Format.FORMAT_NCHW))
    const = graph.find_node_by_name("c2")
    const.set_attr("value", Tensor([1.0, 2.0, 4.0], None, DataType.DT_FLOAT, Format.FORMAT_ND, [3]))
    """
    result = run(chain(), lines)
    assert verdicts(result) == ["differs"]
    assert result.graph.node("add").tensors[0].origin_format == "NCHW"
    assert result.graph.node("identity").inputs[0].tensor.origin_format == "ND"


def test_edges_are_edited_by_hand_in_one_step(run):
    lines = """
    add, copy, neg = map(graph.find_node_by_name, ["add", "identity", "neg"])
    raises(RuntimeError, graph.add_data_edge, add, 0, neg, 0)
    raises(RuntimeError, graph.remove_edge, add, 0, neg, 0)
    graph.remove_edge(copy, 0, neg, 0)
    assert neg.get_inputs_size() == 1
    graph.add_data_edge(add, 0, neg, 0)
    graph.add_control_edge(add, neg)
    assert [each.name for each in add.get_out_control_nodes()] == ["neg"]
    graph.remove_edge(add, -1, neg, -1)
    assert can_fuse([add, copy]).ok and not can_fuse([]).ok
    report_fuse([copy], [neg], context)
    graph.remove_node(copy)
    raises(RuntimeError, report_fuse, [copy], [], context)
    raises(RuntimeError, copy.set_attr, "a", 1)
    assert copy.get_out_data_nodes_and_port_indexes(0) == copy.get_out_control_nodes() == []
    assert (copy.name, copy.get_output_desc(0).shape) == ("identity", [2, 3])
    """
    result = run(chain(), lines)
    assert (verdicts(result), ops_of(result), result.findings) == (["same"], ["Const", "Add", "Neg"], [])
    assert result.graph.node("neg").attrs["_datadump_original_op_names"] == ("identity",)


def test_shapes_are_inferred_after_the_first_stage(run):
    b = passes.OperatorBuilder()
    there = b.op(
        "Transpose", b.data("x", [1, 4, 5, 2]), b.const("a", [0, 3, 1, 2]), name="there", shape=[1, 2, 4, 5]
    )
    inner = b.op("BiasAdd", there, b.const("c", [1, 2], "float32"), shape=[1, 2, 4, 5], data_format="NCHW")
    graph = b.outputs(b.op("Transpose", inner, b.const("b", [0, 2, 3, 1]), name="back", shape=[1, 4, 5, 2]))
    lines = """
    graph.find_node_by_name("biasadd").set_attr("data_format", "NHWC")
    for node in map(graph.find_node_by_name, ["there", "back"]):
        (source, index), (perm, _) = map(node.get_in_data_nodes_and_port_indexes, (0, 1))
        readers = node.get_out_data_nodes_and_port_indexes(0)
        graph.remove_node(node)
        graph.remove_node(perm)
        for reader, at in readers:
            graph.add_data_edge(source, index, reader, at)
    """
    result = run(graph, lines)
    assert (verdicts(result), result.findings) == (["same"], [])
    assert result.graph.node("biasadd").tensors[0].shape == (1, 4, 5, 2)


RELU_FIRST = """
for relu in [each for each in graph.get_direct_nodes() if each.type == "Relu"]:
    concat, _ = relu.get_in_data_nodes_and_port_indexes(0)
    builder, boundary = GraphBuilder("replacement"), SubgraphBoundary()
    *parts, axis = builder.create_inputs(concat.get_inputs_size())
    built = builder.build_and_reset([ConcatV2([Relu(each) for each in parts], axis, N=len(parts))])
    for index in range(concat.get_inputs_size()):
        readers = SubgraphInput()
        assert readers.add_input(concat, index) == 0 and readers.add_input(concat, 9) != 0
        assert boundary.add_input(index, readers) == 0 and boundary.add_input(index, readers) != 0
    boundary.add_output(0, SubgraphOutput(relu, 0))
    infer_shape(built, boundary)
    assert SubgraphRewriter.replace(boundary, built{context}) == {status}
"""


def concats(is_shared=False):
    b = Build()
    joined = [b("ConcatV2", b.x, b.y, b.number(0, "int32"), shape=(4, 3), N=2) for _ in range(2)]
    return b.outputs(*(b("Relu", each, shape=(4, 3)) for each in joined), *joined * is_shared)


@pytest.mark.parametrize(("context", "status"), [("", 0), (", context=context", None)])
def test_each_region_that_is_replaced_by_hand_is_a_step(run, context, status):
    result = run(concats(), RELU_FIRST.format(context=context, status=status))
    assert (verdicts(result), result.findings) == (["same", "same"], [])
    assert ops_of(result).count("Relu") == 4
    assert any("pass_name" in node.attrs for node in result.graph.nodes) == bool(context)


def test_a_region_must_be_self_contained(run):
    result = run(concats(is_shared=True), RELU_FIRST.format(context="", status=1))
    assert not verdicts(result) and "is also a result of the graph" in messages(result)[0]
    error = run(concats(is_shared=True), RELU_FIRST.format(context=", context=context", status=None)).error
    assert error.cause.startswith("RuntimeError: SubgraphRewriter.replace fails")


SPLIT_CONV = """
def meet_requirements(self, node):
    return node.get_attr("groups") > 1 and node.get_attr("offset_x") == 0
def replacement(self, node, context):
    builder, groups = GraphBuilder(), node.get_attr("groups")
    x, w = builder.create_inputs(2)
    convs = []
    parts = zip(Split(1, x, groups, num_split=groups), Split(0, w, y_num=groups, num_split=groups))
    strides, pads = node.get_attr("strides"), node.get_attr("pads")
    layout = TensorDesc([], Format.FORMAT_NCHW).set_origin_format(Format.FORMAT_NCHW)
    for part, filters in parts:
        convs.append({op}(part, filters, None, None, strides, pads=pads, data_format="NCHW"))
        conv = convs[-1]._get_node_snapshot()
        conv.update_input_desc(0, layout)
        conv.update_input_desc(1, layout)
        conv.update_output_desc(0, layout)
    built = builder.build_and_reset([Concat(1, convs, N=groups)])
    {infer}
    return built
"""


@pytest.mark.parametrize("op", ["Conv2D", "Conv2DV2"])
@pytest.mark.parametrize(
    ("infer", "stage"), [("infer_shape(built, node)", "AFTER_INFER_SHAPE"), ("", "BEFORE_INFER_SHAPE")]
)
def test_a_grouped_convolution_is_decomposed(tmp_path, op, infer, stage):
    b = passes.OperatorBuilder()
    node = b.data("x", [1, 4, 5, 5], format="NCHW")
    for groups in (2, 1):
        w = b.const(
            f"w{groups}", np.random.default_rng(0).normal(size=(4, 4 // groups, 3, 3)), "float32", "NCHW"
        )
        node = b.op("Conv2D", node, w, shape=[1, 4, 5, 5], strides=[1] * 4, pads=[1] * 4, groups=groups)
    body = SPLIT_CONV.format(op=op, infer=infer)
    result = ge_plugins.run(tmp_path, b.outputs(node), "DecomposePass", body, ops=["Conv2D"], stage=stage)
    assert (verdicts(result), result.findings) == (["same"], [])
    halves = [each.tensors[0] for each in result.graph.nodes if each.name.startswith(op)]
    assert [(each.shape, each.format) for each in halves] == [((1, 2, 5, 5), "NCHW")] * 2
    assert [each.why.reason for each in result.stages[0].refusals] == ["meet_requirements returned False"]


@pytest.mark.parametrize("infer", ["infer_shape(built, node)", ""])
def test_a_decomposed_onnx_model_can_be_saved(tmp_path, infer):
    text = """<ir_version: 8, opset_import: ["": 17]> g (float[n,4,5,5] x, float[4,2,3,3] w) => (float[] y) {
        r = Relu(x) c = Conv<group=2>(r, w) y = Abs(c) }"""
    graph = passes.from_bytes(onnx.parser.parse_model(text).SerializeToString(), "m.onnx")
    body = SPLIT_CONV.format(op="Conv2D", infer=infer)
    result = ge_plugins.run(tmp_path, graph, "DecomposePass", body, ops=["Conv2D"])
    assert (verdicts(result), result.findings) == (["same"], [])
    saved = onnx.load_from_string(passes.to_bytes(result.graph, "m.onnx"))
    assert [node.op_type for node in saved.graph.node].count("Conv") == 2


def test_a_decomposition_counts_a_tensor_once_and_skips_new_nodes(tmp_path):
    body = """
    def replacement(self, node):
        x = GraphBuilder().create_input(0)
        return x.get_owner_builder().build_and_reset([x * x])
    """
    b = Build()
    result = ge_plugins.run(tmp_path, b.outputs(b("Mul", b.x, b.x)), "DecomposePass", body, ops=["Mul"])
    assert verdicts(result) == ["same"]


def test_a_real_dump_is_decomposed(tmp_path):
    body = """
    def meet_requirements(self, node):
        return node.get_input_desc(0).format == Format.FORMAT_NCHW and node.get_attr("negative_slope") == 0
    def replacement(self, node):
        b = GraphBuilder()
        return b.build_and_reset([Maximum(b.create_input(0), 0.0)])
    """
    known = load(tmp_path, pass_text("DecomposePass", body, ops=["LeakyRelu", "Relu"]))
    result = passes.run(
        passes.load(sample("ge/ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt.gz")),
        "Mine",
        known=known,
    )
    assert ops_of(result).count("Maximum") == len(result.steps) == 49


def test_building(tmp_path):
    text = """
    b = GraphBuilder()
    x = b.create_input(0, name="x", data_type=DataType.DT_FLOAT16, format=Format.FORMAT_NCHW, shape=[1, 2])
    def inputs(holder):
        node = holder._get_node_snapshot()
        return [node.get_in_data_nodes_and_port_indexes(i)[0] for i in range(node.get_inputs_size())]
    assert (b.name, x.name, (2 + x).name, x.get_owner_builder()) == ("graph", "x", "Add_1", b)
    assert [[each.type for each in inputs(y)] for y in (2 * x, 2 - x, 2 / x, x.div(2))] == [
        ["Data", "Const"], ["Const", "Data"], ["Const", "Data"], ["Data", "Const"]]
    literals = [inputs(x + each)[1].get_attr("value") for each in (1, 1.0, [[1], [2]], [1, 2.5])]
    assert [(each.data_type.name, each.shape) for each in literals] == [
        ("DT_INT64", []), ("DT_FLOAT", []), ("DT_INT64", [2, 1]), ("DT_FLOAT", [2])]
    matrix = b.create_const_int32([1, 2, 3, 4], [2, 2])
    assert matrix._get_node_snapshot().get_attr("value").data == [[1, 2], [3, 4]]
    assert b.create_vector_int64([1]).name.startswith("Const_") and b.create_variable(0, "v").name == "v"
    raises(ValueError, b.create_const_float, [1, 2], [3])
    raises(ValueError, lambda: x + GraphBuilder().create_input(0))
    with attr_scope({"_keep_dtype": 1}):
        norm = LayerNorm(x, gamma=x, beta=x, epsilon=1)
    node = norm.variance._get_node_snapshot()
    assert (node.get_attr("_keep_dtype"), node.get_attr("begin_norm_axis")) == (1, 0)
    b.set_node_attr_string(norm.y, "a", "b")
    b.set_tensor_attr_bool(norm.mean, "c", True)
    b.set_graph_attr_int64("d", 4)
    b.add_control_dependency(norm.y, [x])
    assert (node.get_attr("a"), node.get_output_attr("c", 1)) == ("b", True)
    assert (node.get_outputs_size(), len(node.get_in_control_nodes())) == (3, 1)
    norm.y.set_shape([3]).set_format(Format.FORMAT_NHWC).set_data_type(DataType.DT_INT8)
    assert repr(node.get_output_desc(0)) == "TensorDesc([3], FORMAT_NHWC, DT_INT8)"
    assert node.get_output_desc(0).origin_shape == [3]
    assert Cast(x, dst_type=1)._get_node_snapshot().get_attr("dst_type") is DataType.DT_FLOAT16
    assert ConcatD([x, x], concat_dim=0)._get_node_snapshot().get_attr("N") == 1
    raises(TypeError, Cast, x).match("needs dst_type")
    raises(TypeError, Relu, x, slope=1).match("'slope'")
    own = ge.es.custom.MyOp(x, [x, 1], mode="a")._get_node_snapshot()
    assert (own.type, own.get_inputs_size(), own.get_attr("mode")) == ("MyOp", 3, "a")
    raises(TypeError, b.build_and_reset, x)
    assert b.build_and_reset([x]).get_attr("d") == 4
    raises(RuntimeError, b.create_input, 1)
    gap = GraphBuilder()
    raises(RuntimeError, gap.build_and_reset, [gap.create_input(1)])
    assert (Shape([]).get_shape_size(), Shape([2, -1]).get_shape_size()) == (0, -1)
    assert Shape([-2]).is_unknown_shape() and DataType.DT_INT4 == 29
    assert TensorDesc([1], Format.FORMAT_NCHW).origin_format is Format.FORMAT_ND
    assert (Format.FORMAT_RESERVED, Format.FORMAT_C1HWNCoC0, Format.FORMAT_NCL) == (40, 25, 47)
    raises(ValueError, lambda: Tensor([True], data_type=DataType.DT_BOOL, shape=[1]).data)
    assert Tensor([1.23456789]).data == 1.234568 and PassStage.AFTER_INFER_SHAPE == "AfterInferShape"
    """
    assert load(tmp_path, textwrap.dedent(text) + pass_text("FusionBasePass", "pass")).named("Mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pass_text("FusionBasePass", "pass\n") * 2, "ValueError: The pass Mine is registered twice"),
        (pass_text("object", "pass"), "TypeError: The pass Mine must be a subclass of FusionBasePass"),
        (pass_text("DecomposePass", "pass", ops="'Relu'"), "TypeError: op_types is a list"),
        (pass_text("DecomposePass", "pass", ops="[]"), "ValueError: op_types is empty"),
        (pass_text("PatternFusionPass", "def run(self): pass"), "must not define run"),
        (pass_text("PatternFusionPass", "patterns = 1\n@pattern\ndef p(self): pass"), "has both"),
        (pass_text("FusionBasePass", "pass\n") + "clear_registered_passes()", "It defines no pass"),
        (
            "from ge.session import Session",
            "line 8: ModuleNotFoundError: The stand-in for the ge package has no module ge.session",
        ),
        ("from ge.passes import infer_shapes", "has no ge.passes.infer_shapes. Did you mean 'infer_shape'?"),
        ("Graph().save_to_air('a')", "has no Graph.save_to_air"),
    ],
)
def test_a_file_that_does_not_load(tmp_path, text, message):
    with pytest.raises(passes.PluginError) as raised:
        load(tmp_path, text)
    assert message in str(raised.value)


def test_only_plugins_and_their_helpers_see_the_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "their_helper.py").write_text("from ge.graph.types import DataType")
    late = pass_text(
        "FusionBasePass", "def run(self, graph, context):\n  import ge.es.nn as nn\n  assert nn.Relu"
    )
    known = load(tmp_path, "import their_helper\nassert their_helper.DataType is DataType\n" + late)
    del sys.modules["their_helper"]
    assert passes.run(chain(), "Mine", known=known).error is None
    assert importlib.util.find_spec("ge") is None


def test_a_package_of_that_name_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "ge.py").write_text("is_theirs = True")
    assert load(tmp_path, pass_text("FusionBasePass", "pass")).named("Mine")
    import ge

    del sys.modules["ge"]
    assert ge.is_theirs


def test_a_reload_registers_anew(tmp_path):
    load(tmp_path, pass_text("FusionBasePass", "'First.'"))
    plugins = passes.Plugins([tmp_path / "their_pass.py"])
    plugins.current()
    load(tmp_path, pass_text("FusionBasePass", "'Second.'"))
    (kind,) = plugins.current().registry.named("mine")
    assert kind.description().startswith("Second.") and passes.source_of(kind).line == 9
