"""An ONNX model as the onnx package saves it in other ways, and files that are mistaken for one."""

import zipfile

import onnx
import pytest

import passes
from tests.files.test_onnx_model import model, read

PLAIN = "net (float[2] x) => (float[2] y) <float[2] k = {1, 2}> { a = Add(x, k)  y = Relu(a) }"


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
@pytest.mark.parametrize("name", ["a.onnxtxt", "a.json", "a.textproto"])
def test_each_encoding_gives_the_same_model(tmp_path, name):
    onnx.save(model(PLAIN), tmp_path / name)
    (story,) = passes.stories(tmp_path)
    for graph in (passes.load(tmp_path / name), story.stages[0].load()):
        assert passes.to_bytes(graph, "a.onnx") == passes.to_bytes(read(model(PLAIN)), "a.onnx")


@pytest.mark.parametrize(
    ("call", "opset"), [("Relu(x)", 18), ("Squeeze <axes = [0]> (x)", 12), ("Gelu(x)", 20)]
)
def test_a_bare_graph_gets_an_opset_that_has_its_nodes(call, opset):
    data = model(f"net (float[1] x) => (float[] y) {{ y = {call} }}").graph.SerializeToString()
    with pytest.warns(UserWarning, match=f"read as opset {opset}"):
        assert passes.from_bytes(data, "a.pb").header.attrs["onnx_opset"] == opset


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<ir_version: 8>\nnet (float x) => (float y) { y = Relu(x }", "Line 2, column"),
        ("<ir_version: 8> net (" + "seq(" * 10**5, "levels of nesting"),
        ('{"ir_version": 8, "graph": {"node": 3}}', "not a valid ONNX model in JSON"),
    ],
    ids=["syntax", "nesting", "json"],
)
def test_bad_text_is_refused(content, message):
    with pytest.raises(passes.Error, match=message):
        passes.from_bytes(content.encode(), "a")


def test_a_repeated_constant_is_read_once():
    twice = "k = Constant <value_float = 2.0> () " * 2
    graph = read(model(f"net (float x) => (float y) {{ {twice} y = Mul(x, k) }}"))
    assert [node.op for node in graph.nodes] == ["Data", "Const", "Mul", "NetOutput"]


def test_of_different_constants_with_one_name_the_last_counts_with_a_warning():
    nodes = "k = Constant <value_float = 2.0> ()  y = Mul(x, k)  k = Constant <value_float = 3.0> ()"
    with pytest.warns(UserWarning, match=r"share a name \(k\)"):
        graph = read(model(f"net (float x) => (float y) {{ {nodes} }}"))
    assert graph.producer(graph.node("y"), 1).attrs["value"].array() == 3


@pytest.mark.parametrize(
    "nodes", ["a = Relu(x)  a = Neg(a)", "a = Constant <value_float = 2.0> ()  a = Neg(x)"]
)
def test_a_tensor_that_is_defined_twice_is_named(nodes):
    with pytest.raises(passes.Error, match="the tensor 'a' a second time"):
        read(model(f"net (float x) => (float y) {{ {nodes}  y = Abs(a) }}"))


@pytest.mark.parametrize(
    "members",
    [
        ["net/data/weights/weight_0", "net/archive_format"],
        ["serialized_exported_program.json", "version"],
        ["archive/data.pkl", "archive/version"],
    ],
)
def test_a_pytorch_file_is_told_how_to_become_onnx(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "net.pt2", "w") as archive:
        for name in members:
            archive.writestr(name, "{}")
    for open_it in (passes.load, passes.stories):
        with pytest.raises(passes.Error, match=r"PyTorch.*torch\.onnx\.export"):
            open_it(tmp_path / "net.pt2")
