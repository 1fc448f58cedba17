from itertools import chain

import pytest

import passes
from passes import OperatorBuilder
from tests.support.visiting import arrive
from workbench.drawing.name_scopes import scopes_of
from workbench.drawing.projection import projection_of
from workbench.resolver import Resolver


@pytest.fixture
def resolver(tmp_path):
    build = OperatorBuilder()
    node = mask = build.data("x", [4])
    for layer in range(20):
        node = build.op(
            "Add", node, build.const(f"bias{layer}", [1.0] * 4, "float32"), name=f"/net/{layer}/dense/add"
        )
        node = build.op("Relu", node, name=f"/net/{layer}/dense/relu")
        node = build.op("Mul", node, mask, name=f"/net/{layer}/mask")
    passes.save(build.outputs(node), tmp_path / "net.json")
    return Resolver([tmp_path / "net.json"], "infer-shape")


def drawn(resolver, query, *actions, kind="box"):
    arrival = arrive(resolver, query, *actions)
    assert not arrival.error
    return [
        each["data"] for each in chain(*arrival.drawn["after"].values()) if kind in each["classes"].split()
    ]


def labels(boxes):
    return {box["name"]: box["label"] for box in boxes}


def test_name_scopes():
    assert scopes_of("/a/b/c") == ["/a/", "/a/b/"]
    assert scopes_of("plain") == scopes_of("ends/") == []


def test_collapsing_hides_each_layer_with_its_weights_and_marks_the_one_that_changes(resolver):
    boxes = labels(drawn(resolver, "lens=fold&at=1.1"))
    assert len(boxes) == 22
    assert boxes["/net/0/"] == "~ 4 nodes ▸"
    assert boxes["/net/1/"] == "4 nodes ▸"


def test_a_box_opens_one_level_and_a_selection_opens_all_around_it(resolver):
    boxes = labels(drawn(resolver, "lens=fold", {"do": "unfold", "scope": "/net/3/"}))
    assert (boxes["/net/3/dense/"], boxes["/net/3/mask"]) == ("3 nodes ▸", "Mul")
    assert "/net/0/dense/add" in labels(drawn(resolver, "lens=fold&node=2"))


def test_a_neighbourhood_reaches_two_edges_and_leaves_stubs(resolver):
    assert set(labels(drawn(resolver, "lens=near&boxes=roomy&node=1"))) == {
        "bias0",
        "/net/0/dense/add",
        "x",
        "/net/0/dense/relu",
    }
    assert "↓ 20 nodes" in [
        stub["label"] for stub in drawn(resolver, "lens=near&boxes=roomy&node=1", kind="stub")
    ]


def test_a_long_edge_is_a_stub_that_leads_to_its_other_end(resolver):
    assert {
        (stub["label"], stub["node"]) for stub in drawn(resolver, "", kind="stub") if "↑" in stub["label"]
    } == {("↑ x", 0)}


def test_a_fusion_across_two_boxes_leaves_the_edge_between_them(tmp_path):
    def save(name, *chain):
        build = OperatorBuilder()
        node = build.data("x", [4])
        for node_name, op in chain:
            node = build.op(op, node, name=node_name)
        passes.save(build.outputs(node), tmp_path / name)
        return tmp_path / name

    head, tail = ("a/neg", "Neg"), (("b/abs", "Abs"), ("b/exp", "Exp"))
    before = save("before.json", head, ("a/conv", "Conv2D"), ("b/relu", "Relu"), *tail)
    after = save("after.json", head, ("a/convb/relu", "Conv2D"), *tail)
    collapsed = projection_of(arrive(Resolver([before, after]), "lens=fold").state).after.graph
    assert [each.name for each in collapsed.producers(collapsed.node("b/"))] == ["a/"]
