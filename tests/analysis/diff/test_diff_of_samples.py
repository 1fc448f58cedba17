"""Diffs of real dumps."""

from functools import cache
from random import Random

import pytest

import passes
from tests.analysis.diff.random_edits import disguised, edited
from tests.support.samples import sample

WITH_CONVERSIONS = "ge_proto_00026_afterUBMatch.txt.gz"
WITHOUT_CONVERSIONS = "ge_proto_00046_afterUBMatch.txt.gz"
BUILT = "ge_proto_00000062_Build.txt.gz"
PROTO_TWIN = "ge_proto_00000001_Build.txt"
ONNX_TWIN = "ge_onnx_00000001_graph_11_Build.pbtxt"


@cache
def load(name):
    return passes.load(sample(f"ge/{name}"))


def role(graph, node):
    """The first consumer that is no conversion, and the input at which it is reached."""
    while True:
        (use,) = graph.uses(node)
        node = graph.node(use.node)
        if node.op not in ("Cast", "TransData", "Reshape", "Aipp"):
            return node.name, use.input


def test_convolutions_and_placeholders_pair_by_role():
    before, after = load(WITH_CONVERSIONS), load(WITHOUT_CONVERSIONS)
    found = passes.diff(before, after)
    convolutions = [each for each in found.matches if each.before.op == "Conv2D"]
    placeholders = [each for each in found.matches if each.before.op == "PlaceHolder"]
    assert (len(convolutions), len(placeholders)) == (53, 109)
    assert all(each.before.name == each.after.name and not each.guess for each in convolutions)
    assert all(role(before, each.before) == role(after, each.after) for each in placeholders)
    assert all(each.how == "structure" and each.guess for each in placeholders)
    assert (len(found.added), len(found.removed)) == (0, 165)


def test_only_the_consumers_of_removed_nodes_are_rewired():
    before = load(WITH_CONVERSIONS)
    found = passes.diff(before, load(WITHOUT_CONVERSIONS))
    consumers = {each.name for name in found.removed for each in before.consumers(before.node(name))}
    assert set(found.rewired) == consumers - set(found.removed)
    assert not set(found.rewired) & set(found.changed)


def test_repeats_of_one_change_are_grouped():
    summary = passes.diff(load(WITH_CONVERSIONS), load(WITHOUT_CONVERSIONS)).summary
    assert summary.groups[0].title == "53 × Cast and TransData removed ahead of Conv2D"
    assert len(summary.groups[0].changes) == 3 * 53
    assert summary.ops == {"Cast": (109, 1), "TransData": (56, 1), "Aipp": (1, 0), "Reshape": (1, 0)}
    assert summary.dtypes["float32", "float16"] == 108


def test_a_buffer_fusion_is_many_to_one():
    found = passes.diff(load(WITHOUT_CONVERSIONS), load(BUILT))
    assert (["conv1", "conv1_relu"], "conv1conv1_relu") in found.fusions
    assert {("conv1", "conv1conv1_relu"), ("conv1_relu", "conv1conv1_relu")} <= set(found.matched)
    assert len(found.fusions) == 49
    assert "conv1_relu" not in found.removed
    assert "pool1" not in found.rewired


def test_a_fusion_read_backwards_keeps_one_member():
    found = passes.diff(load(BUILT), load(WITHOUT_CONVERSIONS))
    assert ("conv1conv1_relu", "conv1") in found.matched
    assert "conv1_relu" in found.added


@pytest.mark.parametrize("names", [(PROTO_TWIN, ONNX_TWIN), (ONNX_TWIN, PROTO_TWIN)])
def test_twins_are_equal(names):
    found = passes.diff(*map(load, names))
    assert not found
    assert len(found.matched) == 18


@pytest.mark.parametrize("name", ["copy.json", "copy.txt"])
def test_twins_stay_equal_when_the_poorer_one_is_converted(name):
    copy = passes.from_bytes(passes.to_bytes(load(ONNX_TWIN), name), name)
    assert not passes.diff(load(PROTO_TWIN), copy)


@pytest.mark.parametrize("name", [WITH_CONVERSIONS, BUILT, PROTO_TWIN, "autofuse_graph.txt"])
def test_a_disguised_dump_is_equal(name):
    assert not passes.diff(load(name), disguised(load(name), Random(0))[0])


@pytest.mark.parametrize("seed", range(3))
def test_five_edits_to_a_disguised_dump_are_found(seed):
    edits = edited(load(WITHOUT_CONVERSIONS), Random(seed))
    after, renamed = disguised(edits.graph, Random(seed))
    found = passes.diff(load(WITHOUT_CONVERSIONS), after)
    assert set(found.removed) == edits.removed
    assert set(found.added) == {renamed[name] for name in edits.added}
    assert set(found.changed) == {renamed[name] for name in edits.changed}
