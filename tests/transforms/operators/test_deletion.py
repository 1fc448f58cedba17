import pytest

from passes.engine import PassFailed, Rewriter
from passes.transforms.operators._deletion import isolate_and_delete
from tests.support.operator_graphs import Sketch, names, reads, waits


def deleted(graph, name, bypass=()):
    edit = Rewriter(graph)
    isolate_and_delete(edit, graph.node(name), bypass)
    return edit.graph


def reshape_between():
    g = Sketch()
    reshape = g.reshape("reshape", g.data("x", [4]), [4])
    g.like("Add", "add", reshape, g.graph.node("reshape_shape"))
    return g.graph


def test_only_the_pair_that_the_bypass_joins_goes_without_a_control_edge():
    graph = deleted(reshape_between(), "reshape", [0])
    assert reads(graph, "add") == ["x", "reshape_shape"]
    assert waits(graph, "add") == ["reshape_shape"]


@pytest.mark.parametrize("bypass", [[], [-1]])
def test_an_unmapped_output_loses_its_edges(bypass):
    graph = deleted(reshape_between(), "reshape", bypass)
    assert reads(graph, "add") == [None, "reshape_shape"]
    assert waits(graph, "add") == ["reshape_shape", "x"]


@pytest.mark.parametrize(("bypass", "cause"), [([0, 1], "2 outputs: it has 1"), ([2], "from input 2")])
def test_a_bypass_that_does_not_fit_fails(bypass, cause):
    with pytest.raises(PassFailed, match=cause):
        deleted(reshape_between(), "reshape", bypass)


@pytest.mark.parametrize(
    ("before", "after", "has_no_op"), [(25, 40, False), (26, 40, True), (1, 1001, False)]
)
def test_very_many_bridges_go_through_one_no_op(before, after, has_no_op):
    g = Sketch()
    hub = g.no_op("hub", *(g.no_op(f"p{index}") for index in range(before)))
    for index in range(after):
        g.no_op(f"s{index}", hub)
    graph = deleted(g.graph, "hub")
    assert ("hub_noop" in names(graph)) == has_no_op
    assert len(waits(graph, "hub_noop" if has_no_op else "s0")) == before
    assert (waits(graph, "s0") == ["hub_noop"]) == has_no_op


def test_subgraphs_go_with_their_node():
    g = Sketch()
    g.call("call", g.data("x", [1]))
    assert names(deleted(g.graph, "call")) == ["x"]
