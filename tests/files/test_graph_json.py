"""Graph JSON. The two version 1 fixtures must stay readable for ever."""

import json
import math

import pytest

import passes
from passes import files
from passes.ir import Constant, DTypeCode, Port, Tagged, Tensor
from passes.ir.expressions import parse
from tests.files.support import contents, fixture, read, refusal, through


def with_node(**node):
    data = {"name": "data", "op": "Data", "outputs": [{"shape": [2]}]}
    return json.dumps({"nodes": [data, {"name": "a", "op": "Abs", **node}]})


@pytest.mark.parametrize("name", ["operator_v1.json", "kernel_v1.json"])
def test_version_1_is_written_back_as_it_was(name):
    assert files.to_bytes(read(fixture(name)), name).decode() == fixture(name).decode()


def test_version_1_operator_graph():
    graph = read(fixture("operator_v1.json"))
    conv = graph.node("conv")
    assert graph.node("k").tensors[0] == Tensor(
        "float32", (1, 1, 16, 8), "FRACTAL_Z", None, "HWCN", 4, 8, "CN"
    )
    assert graph.node("k").attrs["value"].array().tolist() == [math.inf]
    assert [each.tensor and each.tensor.format for each in conv.inputs] == ["NCHW", "FRACTAL_Z", None]
    assert conv.attrs == {
        "strides": (1, 1, 2, 2), "alpha": 0.5, "blob": b"\0\xff", "T": DTypeCode(1), "limit": math.inf,
        "size": parse("2*s0"), "odd": {"$ref": 1}, "nested": {"a": (True,)},
        "raw": Tagged("expression", "(s0 + 1)"), "table": Constant.of([3, 4], "int8"),
        "like": Tensor.plain("bool", ()),
    }  # fmt: skip
    first, second = graph.named("call")
    assert (first.subgraphs, second.source(), second.kernel.level) == (("body",), first.port(), "kernel")


def test_version_1_kernel_graph():
    graph = read(fixture("kernel_v1.json"))
    load = graph.node("load")
    assert [axis.split_pair for axis in graph.axes] == [None, 2, 1, None]
    assert (load.schedule, load.loop_axis, load.views[0].strides) == ((1, 2), 1, (parse("tile"), 1))


def test_a_graph_written_by_hand():
    graph = read("""// as people type it
        {"nodes": [
          {"name": "x//", "op": "Data", "outputs": [{"dtype": "DT_FLOAT16", "format": "nc1hwc0", /* bare */
             "origin_format": "nchw", "origin_shape": [8, 17.0, 5, 5]}]},
          {"name": "relu,]", "op": "Relu", "inputs": ["x//"], "colour": "red",},
        ]}""")
    assert graph.node("x//").tensors[0] == Tensor(
        "float16", (8, 2, 5, 5, 16), "NC1HWC0", (8, 17, 5, 5), "NCHW"
    )
    assert (graph.node("relu,]").source(), graph.node("relu,]").fields) == (Port(0), {"colour": "red"})


def test_dims_as_other_tools_write_them():
    assert read(with_node(outputs=[{"shape": [None, "8", 3.0]}])).node("a").tensors[0].shape == (-1, 8, 3)


def test_a_graph_under_the_key_graph():
    assert len(read(f'{{"name": "case", "graph": {with_node()}}}')) == 2


@pytest.mark.parametrize("dtype", ["bool", "uint64", "float16", "bfloat16", "complex64", "float8_e5m2"])
@pytest.mark.parametrize("size", [2, 5000])
def test_constants_round_trip(dtype, size):
    build = passes.OperatorBuilder()
    build.const("c", [1, 0] * size, dtype)
    assert contents(through(build.graph, ".json")) == contents(build.graph)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"nodes": [\n{"name" "a"}]}', "Line 2, column 9: not valid JSON"),
        ('{"nodes": [\n{"name": "a', "It may be cut off"),
        ('{"version": 2, "nodes": []}', "version 2"),
        ('{"node": []}', "Did you mean 'nodes'?"),
        ('{"nodes": ' + "[" * 5000, "levels of nesting"),
        (with_node(inputs=["dta"]), "Node 'a': inputs: There is no node 'dta'. Did you mean 'data'?"),
        (with_node(inputs=["data:1"]), "'data' has no output 1"),
        (with_node(inputs=["data:-1"]), "under 'control_inputs'"),
        (with_node(name="data"), "same name"),
        (with_node(subgraphs=["body"]), "There is no subgraph 'body'"),
        (with_node(sched=[0]), "There is no axis 0"),
        (with_node(attrs={"k": {"$bytes": "!"}}), "$bytes: This cannot be read"),
        (with_node(outputs=[{"dtype": "flaot16"}]), "Did you mean 'float16'?"),
        (with_node(outputs=[{"format": "FRACTAL_Z:x"}]), "number of groups"),
        (with_node(outputs=[{"shape": [1], "c0": 3}]), "c0 must be a power of two"),
        (with_node(outputs=[{"shape": [1] * 65}]), "More than 64 dimensions"),
        (with_node(op="Const", attrs={"value": [1]}, outputs=[{"shape": [2]}]), "needs 2 values"),
    ],
)
def test_a_fault_is_refused_with_its_place_and_cause(content, message):
    assert message in refusal(content)


def test_an_operator_tensor_has_no_strides():
    text = b'{"nodes": [{"name": "x", "op": "Data", "outputs": [{"shape": [2, 8], "strides": [1, 2]}]}]}'
    with pytest.raises(passes.Error, match=r"'x'.*An operator's tensor has no 'strides'"):
        passes.from_bytes(text, "in.json")
