"""Seeing a constant through the border of a subgraph."""

import pytest

from passes import ops
from passes.ir import Constant, Editor, Graph, Header, Tensor

VALUE = Constant.of([1, 2])
VECTOR = [Tensor.plain("int64", [2])]


def seen_inside(caller, returns_it_unchanged=False, **marks):
    edit = Editor(Graph.of(header=Header(subgraphs={"body": {}})))
    constant = edit.add("constant", "Const", outputs=VECTOR, attrs={"value": VALUE})
    edit.add("caller", caller, [constant], VECTOR, subgraphs=("body",))
    data = edit.add("data", "Data", outputs=VECTOR, attrs={"_parent_node_index": 0, **marks}, scope="body")
    user = edit.add("user", "Neg", [data], VECTOR)
    edit.add("out", "NetOutput", [data if returns_it_unchanged else user])
    return ops.constant_of(edit.graph, user, 0)


@pytest.mark.parametrize("caller", ["If", "Case", "PartitionedCall"])
def test_a_branch_or_call_passes_it_on(caller):
    assert seen_inside(caller) is VALUE


def test_a_loop_passes_on_only_what_it_does_not_vary():
    assert seen_inside("While") is None
    assert seen_inside("While", returns_it_unchanged=True) is VALUE
    assert seen_inside("onnx.Loop") is None
    assert seen_inside("onnx.Loop", _captured=True) is VALUE
