"""Reading ONNX models."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

import passes
from passes import ops
from passes.files import onnx_model
from passes.ir.expressions import symbol
from tests.ops.harness import results

LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))


def model(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "mine": 1]> {text}')


def read(proto, folder=None):
    return onnx_model.read(proto.SerializeToString(), "model.onnx", folder)


def run_in_onnxruntime(proto, **feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, feeds)


def test_names_dtypes_and_the_shapes_that_the_file_gives():
    graph = read(
        model("""net (float[2] w, float[batch, 2] x) => (bool[batch, 2] y) <float[2] w = {1, 2}> {
            [adder] sum = Add(x, w)
            y = Greater(sum, x)
        }""")
    )
    assert [(node.name, node.op) for node in graph.nodes] == [
        ("x", "Data"), ("w", "Const"), ("adder", "Add"), ("y", "Greater"), ("Node_Output", "NetOutput"),
    ]  # fmt: skip
    data, (total,) = graph.node("x"), graph.node("adder").tensors
    assert (data.attrs["index"], data.tensors[0].symbolic_shape) == (0, (symbol("batch"), 2))
    assert (total.name, total.dtype, total.shape) == ("sum", "float32", (-2,))
    assert graph.node("y").tensors[0].shape == (-1, 2)
    assert graph.node("w").attrs["value"].array().tolist() == [1, 2]


def test_a_dim_name_is_arithmetic_only_if_it_speaks_of_other_dims():
    graph = read(model('net (float[past, "past + 1", "a-b", ?] x) => (float y) { y = Relu(x) }'))
    expected = (symbol("past"), symbol("past") + 1, symbol("a-b"), symbol("x_dim3"))
    assert graph.node("x").tensors[0].symbolic_shape == expected


def test_ops_of_other_domains_and_local_functions_are_kept_and_have_no_rule():
    graph = read(
        model("""net (float[2] x) => (float[2] z) { y = mine.Twice <n = 3> (x)  z = mine.LRN(y) }
            <domain: "mine", opset_import: ["": 18]> Twice <n> (a) => (b) { b = Add(a, a) }""")
    )
    assert (graph.node("y").op, graph.node("y").attrs["n"]) == ("onnx.Twice", 3)
    with pytest.raises(ops.Unsupported, match=r"no shape rule for onnx\.mine\.LRN"):
        ops.infer(graph.node("z"))


def test_nodes_out_of_order_or_of_one_name_are_read():
    graph = read(model("net (float[2] x) => (float[2] z) { [x] z = Neg(y)  [x] y = Abs(x) }"))
    assert len({node.name for node in graph.nodes}) == 4
    assert results(graph, [np.array([1, -2])])[0].tolist() == [-1, -2]


def test_a_node_that_lacks_an_attribute_is_still_shown():
    assert read(model("net (float[2] x) => (float y) { y = Concat(x, x) }")).node("y").op == "onnx.Concat"


NESTED = """net (int64 n, bool c, float[2] x) => (float[2] y) <float[2] k = {1, 2}> {
    [loop] y, all = Loop <body = body (int64 i, bool go, float[2] v) => (bool on, float[2] next, int64 j) {
        on = Identity(go)
        j = Identity(i)
        [choice] next = If <
            else_branch = no () => (float[2] b) { b = Neg(v) },
            then_branch = yes () => (float[2] a) { a = Add(v, k) }
        > (c)
    }> (n, , x)
}"""


def test_bodies_become_subgraphs_and_outer_values_become_inputs():
    graph = read(model(NESTED))
    loop, choice = graph.node("loop"), graph.node("choice")
    assert choice.subgraphs == ("choice/then_branch", "choice/else_branch")
    assert [node.scope for node in graph.nodes] == sorted(
        (n.scope for n in graph.nodes), key=graph.scopes.index
    )
    assert all(graph.node(port.node).scope == n.scope for n in graph.nodes for _, port in n.connected())
    assert [each.tensor.name for each in loop.inputs] == ["n", "", "x", "c", "k"]
    assert [each.dtype for each in loop.tensors] == ["float32", "int64"]
    (sink,) = graph.named("Node_Output", "loop/body")
    assert [each.tensor.attrs.get("_parent_node_index") for each in sink.inputs] == [None, 0, 1]
    assert ops.constant_of(graph, graph.node("a"), 1) is graph.named("k", "")[0].attrs["value"]


def test_a_model_survives_graph_json(tmp_path):
    onnx.save(model(NESTED), tmp_path / "model.onnx")
    graph = passes.load(tmp_path / "model.onnx")
    passes.save(graph, tmp_path / "model.json")
    assert passes.load(tmp_path / "model.json").nodes == graph.nodes


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu(inputs)", "Node 'y' reads 'inputs', which nothing defines. Did you mean 'input'?"),
        ("y = Relu(z) z = Relu(y)", "depends on its own result"),
        ("y = Relu(input) y = Neg(input)", "defines the tensor 'y' a second time"),
        ("z = Relu(input)", "output list reads 'y'"),
    ],
)
def test_a_broken_graph_is_refused_with_the_cause(body, message):
    with pytest.raises(passes.Error, match=message):
        read(model(f"net (float[2] input) => (float[2] y) {{ {body} }}"))


def test_damaged_bytes_are_read_or_refused_in_words():
    data, random, refused = model(NESTED).SerializeToString(), np.random.default_rng(0), 0
    for position, byte in zip(range(len(data)), random.integers(256, size=len(data)), strict=True):
        try:
            onnx_model.read(data[:position] + bytes([byte]) + data[position + 1 :], "model.onnx")
        except passes.Error:
            refused += 1
    assert 0 < refused < len(data)


def test_a_sparse_initializer_is_a_constant():
    proto, tensor = model("net () => (float[2, 2] w) {}"), onnx.numpy_helper.from_array
    sparse = onnx.helper.make_sparse_tensor(tensor(np.float32([5]), "w"), tensor(np.int64([[1, 0]])), [2, 2])
    proto.graph.sparse_initializer.append(sparse)
    assert read(proto).node("w").attrs["value"].array().tolist() == [[0, 0], [5, 0]]


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (9, "y = Slice <starts = [1, -3], ends = [99, -1], axes = [1, 3]> (x)"),
        (9, "y = Pad <pads = [0, 0, 1, 2, 0, 0, 3, 4], value = 1.5> (x)"),
        (9, "y = Clip <min = -0.5> (x)"),
        (9, "y = Clip <min = -0.5, max = 0.25> (x)"),
        (9, "y, i = TopK <k = 2, axis = 2> (x)"),
        (9, "a, y = Split <axis = 1, split = [1, 3]> (x)"),
        (9, "s = Constant <value = float[4] {1, 1, 2, 3}> ()  y = Upsample(x, s)"),
        (10, "s = Constant <value = float[4] {1, 1, 0.6, 1.5}> ()  y = Resize(x, s)"),
        (10, 's = Constant <value = float[4] {1, 1, 2, 1.5}> ()  y = Resize <mode = "linear"> (x, s)'),
        (11, "y = Softmax(x)"),
        (11, "a = Neg(x)  b = LogSoftmax <axis = 2> (a)  y = Neg(b)"),
        (11, "a = Unsqueeze <axes = [0, -1]> (x)  y = Squeeze <axes = [0]> (a)"),
        (11, "y = ReduceSum <axes = [1, -1], keepdims = 0> (x)"),
        (11, "y = ReduceMax(x)"),
        (11, "a = Neg(x)  y = Transpose(a)"),
        (11, "y = Conv <group = 1, pads = [1, 2, 0, 1], dilations = [1, 1], strides = [2, 1]> (x, x)"),
        (11, 'y = MaxPool <kernel_shape = [2, 3], strides = [2, 2], auto_pad = "SAME_LOWER"> (x)'),
        (19, "y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1],"
             "ceil_mode = 1, count_include_pad = 1> (x)"),
        (15, "s = Shape <start = 1, end = -1> (x)  y = Cast <to = 1> (s)"),
    ],
)  # fmt: skip
def test_older_and_rarer_forms_compute_what_onnxruntime_does(opset, body):
    proto = model(f"net (float[2, 4, 5, 6] x) => (float y) {{ {body} }}", opset)
    proto.graph.output[0].type.tensor_type.ClearField("shape")
    x = np.random.default_rng(0).normal(size=(2, 4, 5, 6)).astype(np.float32)
    (expected,) = run_in_onnxruntime(proto, x=x)
    np.testing.assert_allclose(results(read(proto), [x])[0], expected, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_rules_give_the_light_models_the_shapes_that_onnx_infers(path):
    inferred = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    expected = {
        info.name: tuple(dim.dim_value for dim in info.type.tensor_type.shape.dim)
        for info in (*inferred.value_info, *inferred.output)
    }
    run = passes.run(passes.load(path), "infer-shape")
    shapes = {tensor.name: tensor.shape for node in run.graph.nodes for tensor in node.tensors}
    assert {name: shapes[name] for name in expected} == expected


def test_squeezenet_with_random_weights_computes_what_onnxruntime_does():
    proto, random = (
        onnx.load(next(path for path in LIGHT if "squeezenet" in path.name)),
        np.random.default_rng(0),
    )
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in proto.graph.initializer}
    for node in proto.graph.node:
        if node.op_type == "ConstantOfShape":
            shape = constants[node.input[0]]
            weights = random.normal(scale=(2 / np.prod(shape[1:])) ** 0.5 / 2, size=shape).astype(np.float32)
            node.CopyFrom(
                onnx.helper.make_node(
                    "Constant", [], node.output, value=onnx.numpy_helper.from_array(weights)
                )
            )
    graph = read(proto)
    x = random.normal(size=(1, 3, 224, 224)).astype(np.float32)
    (expected,) = run_in_onnxruntime(proto, **{graph.nodes[0].name: x})
    np.testing.assert_allclose(results(graph, [x])[0], expected, rtol=1e-3, atol=1e-7)
