"""Whole models written as ONNX, judged by onnx's checker and by onnxruntime."""

from dataclasses import replace

import numpy as np
import onnx
import onnx.parser
import pytest

import passes
from passes.ir import Constant, Editor, Tensor
from tests.files.test_onnx_model import LIGHT, model, read, run_in_onnxruntime
from tests.files.test_onnx_records import CALLER
from tests.support.samples import minilm

X = np.array([-2, 3], np.float32)
BRANCH = """net (float[2] x, bool go) => (float[2] y) { a = Neg(x)  y = If(go) <
    then_branch = yes () => (float[2] t) { t = Relu(a) },
    else_branch = no () => (float[2] e) <float[2] k = {1, 2}> { e = Add(a, k) }> }"""
LOOP = """net (float[2] x) => (float[2] y, float[3, 2] all) <int64 n = {3}> { y, all = Loop(n, , x) <
    body = turn (int64 i, bool go, float[2] s) => (bool on, float[2] next, float[2] each) {
        on = Identity(go)  next = Add(s, x)  each = Relu(s) }> }"""
SCAN = """net (float[2] x, float[3, 2] rows) => (float[2] y, float[3, 2] all) { y, all = Scan(x, rows) <
    num_scan_inputs = 1, body = turn (float[2] s, float[2] row) => (float[2] next, float[2] each) {
        next = Add(s, row)  each = Relu(s) }> }"""
UNTOUCHED = {
    "branch": model(BRANCH),
    "loop": model(LOOP),
    "scan": model(SCAN),
    "function": model(CALLER),
    "attributes that became inputs": model(
        "net (float[n, 2] x) => (float[n] y) { a = Slice <starts = [0], ends = [1], axes = [1]> (x)"
        "  y = ReduceSum <axes = [1], keepdims = 0> (a) }",
        9,
    ),
    "a default": model(
        "net (float[2] w, float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
    ),
    "a dtype alone": model("net (float[2] x, int64 like) => (int64[2] y) { y = CastLike(x, like) }"),
    "strings": model('net () => (string[2] y) { y = Constant <value_strings = ["a", "é"]> () }'),
    "a sequence": model("net (seq(float[n]) s) => (int64 y) { y = SequenceLength(s) }"),
    "an input as a result": model("net (float[2] x) => (float[2] x, float[2] y, float[2] y) { y = Neg(x) }"),
    "another domain": model(
        'net (float x) => (float y) { y, , z = mine.Relu <how = "so", k = [1.5]> (, x) }'
    ),
    "a dead node": model("net (float x) => (float y) <float k = {1}, float d> { d = Abs(x)  y = Neg(x) }"),
}


def written(graph):
    return onnx.load_from_string(passes.to_bytes(graph, "out.onnx"))


def checked(graph):
    onnx.checker.check_model(proto := written(graph), full_check=True)
    return proto


def through_json(graph):
    return passes.from_bytes(passes.to_bytes(graph, "a.json"), "a.json")


def changed(graph, node, **fields):
    edit = Editor(graph)
    edit.update(graph.node(node), **fields)
    return edit.graph


def text_of(proto):
    return onnx.printer.to_text(proto)


def dims_of(info):
    return [dim.dim_param or dim.dim_value or None for dim in info.type.tensor_type.shape.dim]


def results(proto, **feed):
    return [each.tolist() for each in run_in_onnxruntime(proto, **feed)]


@pytest.mark.parametrize("proto", UNTOUCHED.values(), ids=UNTOUCHED)
def test_an_untouched_model_is_written_as_it_was_read(proto):
    graph = read(proto)
    for each in (graph, through_json(graph), through_json(passes.for_sharing(graph))):
        assert text_of(written(each)) == text_of(proto)


def test_notes_stay_but_those_with_a_path_are_not_shared():
    proto = model("net (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { [add] y = Add(x, w) }")
    for holder in (proto, proto.graph, proto.graph.node[0], proto.graph.input[0], proto.graph.initializer[0]):
        holder.doc_string = "words"
        holder.metadata_props.add(key="stack", value="/home/ann/net.py")
    graph = passes.run(read(proto), "infer-shape").graph
    assert passes.to_bytes(graph, "a.onnx").count(b"/home/ann") == 5
    shared = passes.to_bytes(passes.for_sharing(graph), "a.onnx")
    assert (shared.count(b"/home/ann"), shared.count(b"words")) == (0, 5)


def test_minilm_keeps_every_node_through_inference():
    proto, graph = onnx.load(minilm()), passes.load(minilm())
    again = written(passes.run(graph, "infer-symbolic").graph)
    assert list(map(text_of, again.graph.node)) == list(map(text_of, proto.graph.node))
    assert (again.graph.input, again.graph.output) == (proto.graph.input, proto.graph.output)


def test_a_changed_model_of_ir_version_3_has_no_weights_among_its_inputs():
    graph = passes.load(LIGHT[0])
    assert written(graph).graph.input == onnx.load(LIGHT[0]).graph.input
    relu = next(node for node in graph.nodes if node.op == "Relu")
    proto = checked(changed(graph, relu, op="Tanh"))
    assert (len(proto.graph.input), proto.ir_version) == (1, 4)


def test_a_new_op_raises_the_opset_and_the_others_follow():
    proto = model(
        """net (float[1, 2] x) => (float[2] y) {
            a = Relu(x)  b = Squeeze <axes = [0]> (a)  c = Dropout <ratio = 0.5> (b)  y = Clip <min = 0.0> (c)
        }""",
        9,
    )
    raised = checked(changed(read(proto), "a", op="Gelu"))
    assert raised.opset_import[0].version == 20
    assert results(raised, x=X[None])[0] == pytest.approx([0, 2.99595])


@pytest.mark.parametrize("op", ["Abs", "Gelu"])
@pytest.mark.parametrize(
    ("text", "feed"),
    [(BRANCH, {"go": np.array(True)}), (LOOP, {}), (SCAN, {"rows": np.ones((3, 2), np.float32)})],
    ids=["branch", "loop", "scan"],
)
def test_a_change_inside_a_body(text, feed, op):
    graph = read(model(text))
    relu = next(node for node in graph.nodes if node.op == "Relu")
    expected = results(model(text.replace("Relu", op), 20), x=X, **feed)
    assert results(checked(changed(graph, relu, op=op)), x=X, **feed) == expected


def test_a_body_reads_and_returns_what_now_stands_for_an_outer_tensor():
    graph = read(model(BRANCH))
    edit, relu = Editor(graph), graph.node("t")
    edit.replace_uses(graph.producer(graph.node("y"), 1), graph.node("x"))
    edit.replace_uses(relu, relu.source())
    edit.remove(relu)
    proto = checked(edit.graph)
    assert [results(proto, x=X, go=np.array(go)) for go in (True, False)] == [[[-2, 3]], [[-1, 5]]]


@pytest.mark.parametrize(("op", "first"), [("Neg", 2), ("Gelu", -0.0455003)])
def test_a_call_whose_body_changed_gets_its_own_function(op, first):
    text = CALLER.replace("(y, x)", "<slope = 1.0> (y)")
    graph = read(model(text))
    (leaky,) = graph.named("b", graph.node("one").subgraphs[0])
    proto = checked(changed(graph, leaky, op=op, attrs={}))
    assert (
        [each.name for each in proto.functions]
        == [each.op_type for each in proto.graph.node][::-1]
        == ["F", "F_1"]
    )
    assert results(proto, x=X)[0][0] == pytest.approx(first)


def test_a_result_keeps_its_name_when_its_node_goes():
    text = (
        "net (float[2] x) => (float[2] y, float[2] z, float[2] w) { y = Neg(x)  z = Neg(x)  w = Identity(x) }"
    )
    graph = passes.run(read(model(text)), "common-subexpression-elimination").graph
    edit = Editor(graph)
    edit.replace_uses(graph.node("w"), graph.node("x"))
    edit.remove(graph.node("w"))
    proto = checked(edit.graph)
    assert [each.name for each in proto.graph.output] == ["y", "z", "w"]
    assert results(proto, x=X) == [[2, -3], [2, -3], [-2, 3]]


@pytest.mark.parametrize(
    ("op", "expected"), [("Relu", [8, "n"]), ("com.microsoft.Gelu", [8, "n"]), ("mine.Op", [])]
)
def test_declared_shapes_follow_a_new_input_shape_or_go(op, expected):
    proto = model(f"net (float[1, n] x) => (float[1, n] y) <float[1, n] a> {{ a = {op}(x)  y = Neg(a) }}")
    graph = passes.run(read(proto), "set-input-shape{input=x shape=8,-1}").graph
    again = written(graph).graph
    assert (dims_of(again.input[0]), dims_of(again.output[0])) == ([8, "n"], expected)
    assert all(dims_of(each) in ([], [8, "n"]) for each in again.value_info)


def test_declared_shapes_follow_a_changed_constant():
    graph = read(model("net (float[6] x) => (float[2, 3] y) <int64[2] to = {2, 3}> { y = Reshape(x, to) }"))
    proto = checked(changed(graph, "to", attrs={"value": Constant.of([3, 2], "int64")}))
    assert dims_of(proto.graph.output[0]) == [3, 2]


def test_the_state_of_a_loop_keeps_only_the_dims_that_no_turn_changes():
    text = (
        LOOP.replace("Add(s, x)", "Concat <axis = 0> (s, x)")
        .replace("[2]", "[2, 3]")
        .replace("(s) }", "(x) }")
    )
    graph = read(model(text))
    proto = written(changed(graph, "each", op="Abs"))
    assert dims_of(proto.graph.output[0]) == [None, 3]
    assert run_in_onnxruntime(proto, x=np.ones((2, 3), np.float32))[0].shape == (8, 3)


@pytest.mark.parametrize(("times", "expected"), [(1, ["n"]), (2, [None])])
def test_a_result_keeps_the_name_of_a_dim_only_while_it_is_true(times, expected):
    text = """net (float[n] x) => (float[n] y) <int64[1] k = {3}> {
        s = Shape(x)  t = Mul(s, k)  u = Abs(t)  y = ConstantOfShape(u) }"""
    graph = changed(read(model(text)), "k", attrs={"value": Constant.of([times], "int64")})
    assert dims_of(checked(graph).graph.output[0]) == expected


def test_a_declared_dtype_follows_a_changed_cast():
    graph = read(model("net (float[2] x) => (double[2] y) { a = Cast <to = 11> (x)  y = Neg(a) }"))
    proto = checked(changed(graph, "a", attrs={"dst_type": 3}))
    assert proto.graph.output[0].type.tensor_type.elem_type == onnx.TensorProto.INT32


def test_a_graph_that_was_never_onnx():
    document = b"""{"nodes": [
        {"name": "x", "op": "Data", "outputs": [{"shape": [-1], "symbolic_shape": ["n"]}]},
        {"name": "y", "op": "Square", "inputs": ["x"], "outputs": [{}]}]}"""
    proto = checked(passes.from_bytes(document, "a.json"))
    assert (dims_of(proto.graph.output[0]), results(proto, x=X)) == (["n"], [[4, 9]])


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"op": "Mystery"}, "no counterpart"),
        ({"outputs": (replace(Tensor.plain("float32", [1, 1, 1, 1, 16]), format="NC1HWC0"),)}, "NC1HWC0"),
        ({"kernel": passes.Graph.of()}, "kernel"),
        ({"op": "Add"}, "not connected"),
    ],
)
def test_a_refusal_names_the_node_and_writes_nothing(tmp_path, fields, reason):
    graph = changed(read(model("net (float[2] x) => (float[2] y) { [act] y = Relu(x) }")), "act", **fields)
    with pytest.raises(passes.Error, match=f"Node 'act'.*{reason}"):
        passes.save(graph, tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())
