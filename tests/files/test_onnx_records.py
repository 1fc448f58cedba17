"""What a graph remembers of its ONNX file, and the bodies of local functions."""

import onnx
import pytest

import passes
from passes.analysis.diff.fields import Comparison
from passes.files import from_bytes
from passes.ops import Call, Operand, onnx_nodes
from passes.ops.cautious import CautiousSolver
from passes.ops.structure import is_call
from tests.files.test_onnx_model import model, read

CALLER = """net (float[2] x) => (float[2] z) { [one] y = mine.F <slope = 0.5> (x)  [two] z = mine.F(y, x) }
    <domain: "mine", opset_import: ["": 18]> F <slope> (a, top) => (c) {
        b = LeakyRelu <alpha: float = @slope> (a)
        c = Clip(b, , top)
    }"""


def test_the_record_survives_graph_json_and_is_no_difference():
    proto = model("net (float[n, 2] x) => (float[n, 2] y) { y = Softmax <axis = 1> (x) }")
    bare = read(proto)
    proto.graph.node[0].metadata_props.add(key="source", value="line 3")
    graph = read(proto)
    again = from_bytes(passes.to_bytes(graph, "a.json"), "a.json")
    assert (again.header.fields, again.node("y").fields) == (graph.header.fields, graph.node("y").fields)
    assert graph.node("y").fields != bare.node("y").fields
    assert not list(Comparison(None, None).differences(bare.node("y"), graph.node("y")))
    assert b"line 3" not in passes.to_bytes(graph, "a.txt")


@pytest.mark.parametrize(
    ("call", "opset", "expected"),
    [
        ("Hardmax <axis = 0> (x)", 11, ("Hardmax", "", 11, 1, {"axis": 0})),
        ("mine.Conv <gain = 2.0> (x)", 11, ("Conv", "mine", 1, 1, {"gain": 2.0})),
        ("Clip <min = 0.0> (x)", 9, ("Clip", "", 11, 2, {})),
        (
            "ReduceL1 <axes = [0]> (x)",
            13,
            ("ReduceL1", "", 18, 2, {"keepdims": 1, "noop_with_empty_axes": 0}),
        ),
    ],
)
def test_an_op_without_a_counterpart_is_given_as_onnx_has_it(call, opset, expected):
    node = read(model(f"net (float[2] x) => (float y) {{ y = {call} }}", opset)).node("y")
    inputs, outputs = ((Operand("float32", None),) * len(each) for each in (node.inputs, node.outputs))
    seen = Call(node.op, node.attrs, inputs, outputs, CautiousSolver(), onnx_nodes.opset_of(node))
    proto, domain, version = onnx_nodes.onnx_node(seen)
    attrs = {each.name: onnx.helper.get_attribute_value(each) for each in proto.attribute}
    assert (proto.op_type, domain, version, len(proto.input), attrs) == expected


def test_an_input_with_a_default_is_a_marked_constant():
    graph = read(
        model("net (float[1] a) => (float y) <float[1] a = {1}, float[1] b = {2}> { y = Add(a, b) }")
    )
    assert [onnx_nodes.is_input_default(graph.node(name)) for name in "ab"] == [True, False]


def test_each_call_has_its_own_body_with_its_attributes_and_inputs():
    graph = read(model(CALLER))
    calls = [graph.node("one"), graph.node("two")]
    assert [(is_call(each), each.op) for each in calls] == [(True, "onnx.F")] * 2
    one, two = ({node.name: node for node in graph.nodes_in(each.subgraphs[0])} for each in calls)
    assert [body["b"].attrs["negative_slope"] for body in (one, two)] == [0.5, 0.01]
    assert [body["c"].source(2) for body in (one, two)] == [None, two["top"].port()]
    assert two["top"].attrs["_parent_node_index"] == 1


def test_a_change_inside_a_function_is_a_difference():
    other = read(model(CALLER.replace("Clip(b, , top)", "Sigmoid(b)")))
    assert passes.diff(read(model(CALLER)), other).changed


def chain(length, last):
    functions = [f"F{n} (a) => (c) {{ b = mine.F{n + 1}(a)  c = mine.F{n + 1}(b) }}" for n in range(length)]
    functions.append(f"F{length} (a) => (b) {{ b = {last}(a) }}")
    header = '<domain: "mine", opset_import: ["": 18, "mine": 1]>'
    return model(
        "net (float x) => (float y) { y = mine.F0(x) }" + "".join(header + each for each in functions)
    )


@pytest.mark.parametrize(
    ("length", "last", "message"),
    [(2, "mine.F0", "'F0' calls itself"), (22, "Relu", "1,000,000 nodes"), (90, "Relu", "24 calls within")],
)
def test_calls_without_end_are_refused(length, last, message):
    with pytest.raises(passes.Error, match=message):
        read(chain(length, last))
