import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passes.ir import ROOT, Graph, Node, Tensor
from passes.ir.bulk import bulk_work
from passes.ir.graph import NodeEdit
from passes.ir.records import updated

SCOPES = (ROOT, "then", "else")


@st.composite
def edits(draw):
    key = draw(st.integers(0, 5))
    calls = tuple(draw(st.lists(st.sampled_from(SCOPES[1:]), max_size=2)))
    node = Node(key, "node", "Op", scope=draw(st.sampled_from(SCOPES)), subgraphs=calls)
    return NodeEdit(key, draw(st.none() | st.just(node)), draw(st.none() | st.tuples(st.integers(-9, -1))))


@given(st.lists(edits(), max_size=20))
def test_the_index_of_scopes_agrees_with_a_search(history):
    edited = Graph.of().edited(*history)
    for graph in (edited, Graph.of(edited.nodes)):
        for scope in SCOPES:
            members = graph.nodes_in(scope)
            assert {node.id for node in members} == {node.id for node in graph.nodes if node.scope == scope}
            assert list(members) == sorted(members, key=graph.place)
            assert graph.count_in(scope) == len(members)
            callers = {node.id for node in graph.nodes if scope in node.subgraphs}
            assert {node.id for node in graph.callers(scope)} == callers


def test_an_update_that_changes_nothing_shares_the_record():
    tensor = Tensor.plain("float16", [2, 3])
    assert updated(tensor, shape=(2, 3), groups=1) is tensor
    assert updated(tensor, shape=(6,)) == Tensor("float16", (6,), "ND", (2, 3))
    with pytest.raises(TypeError, match="no field 'shap'"):
        updated(tensor, shap=(6,))


def test_bulk_work_restores_the_collector_when_the_last_one_leaves():
    usual = gc.get_threshold()
    with pytest.raises(KeyError), bulk_work:
        with bulk_work:
            seldom = gc.get_threshold()
        assert gc.get_threshold() == seldom > usual
        raise KeyError
    assert gc.get_threshold() == usual
