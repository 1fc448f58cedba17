"""Files that the real compiler wrote."""

from functools import cache

import pytest
from google.protobuf import text_format

import passes
from passes import files
from passes.files.ge.schema import model_class
from tests.files.support import contents, through
from tests.support.samples import NODE_COUNTS, sample


@cache
def load(name):
    return passes.load(sample(name))


@pytest.mark.parametrize("ending", [".json", ".txt"])
@pytest.mark.parametrize("name", NODE_COUNTS)
def test_each_opens_and_survives_a_round_trip(name, ending):
    assert len(load(name)) == NODE_COUNTS[name]
    assert contents(through(load(name), ending)) == contents(load(name))


@pytest.mark.parametrize("name", [name for name, count in NODE_COUNTS.items() if 1 < count < 100])
def test_protobuf_accepts_what_is_written(name):
    model = text_format.Parse(files.to_bytes(load(name), "out.txt").decode(), model_class()())
    assert sum(len(graph.op) for graph in model.graph) == NODE_COUNTS[name]


def test_the_twins_agree():
    def essentials(node):
        tensors = [*(each.tensor for each in node.inputs), *node.tensors]
        described = [(t.dtype, t.shape, t.format, t.model_shape, t.origin_format) for t in tensors]
        edges = list(node.connected()), node.control_inputs
        return node.name, node.op, node.scope, node.subgraphs, node.input_names, edges, described

    proto, onnx = load("ge/ge_proto_00000001_Build.txt"), load("ge/ge_onnx_00000001_graph_11_Build.pbtxt")
    assert list(map(essentials, onnx.nodes)) == list(map(essentials, proto.nodes))


def test_a_nested_kernel():
    kernel = load("ge/autofuse_graph.txt").node("Abs_5_out0_asc").kernel
    assert [node.op for node in kernel.nodes] == ["Data", "Load", *["Abs"] * 6, "Store", "Output"]
    assert kernel.nodes[1].views[0].strides == (10250, 10, 1)


@pytest.mark.parametrize("name", ["ge/ge_proto_00000001_Build.txt", "ge/ge_proto_00000062_Build.txt.gz"])
def test_for_sharing_removes_the_masked_account_name(name):
    assert b"xxxx" in files.to_bytes(load(name), "out.txt")
    assert b"xxxx" not in files.to_bytes(passes.for_sharing(load(name)), "out.txt")
