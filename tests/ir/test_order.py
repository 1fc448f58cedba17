from hypothesis import given
from hypothesis import strategies as st

from passes.ir import Editor, Graph, Input, Node, Port
from passes.ir.order import ancestry, topological


def graph_of(*sources, control=None):
    return Graph.of(
        Node(i, f"n{i}", "Op", tuple(Input(Port(s)) for s in each), control_inputs=(control or {}).get(i, ()))
        for i, each in enumerate(sources)
    )


def ids(nodes):
    return [node.id for node in nodes]


@given(st.lists(st.tuples(st.sampled_from(["last", "first", "after", "remove"]), st.integers(0, 50))))
def test_list_order_is_that_of_a_plain_list(script):
    edit, expected = Editor(graph_of((), ())), [0, 1]
    for action, number in script:
        at = number % len(expected)
        if action == "after":
            expected.insert(at + 1, edit.add("new", "Op", after=expected[at]).id)
        elif action == "first":
            expected.insert(0, edit.add("new", "Op", first=True).id)
        elif action == "last":
            expected.append(edit.add("new", "Op").id)
        elif len(expected) > 1:
            edit.remove(expected.pop(at))
    assert ids(edit.graph.nodes) == expected


def test_insertions_follow_a_new_list_order():
    edit = Editor(graph_of((), (), ()))
    edit.relist(edit.graph.nodes[::-1])
    edit.add("middle", "Op", after=2)
    edit.add("end", "Op")
    assert ids(edit.graph.nodes) == [2, 3, 1, 0, 4]


def test_topological_order_departs_from_the_list_only_where_it_must():
    assert ids(topological(graph_of((), (), (0,)))) == [0, 1, 2]
    assert ids(topological(graph_of((2,), (), (), ()))) == [1, 2, 0, 3]
    assert ids(topological(graph_of((), (), control={0: (1,)}))) == [1, 0]


def test_the_nodes_of_a_cycle_come_together():
    assert ids(topological(graph_of((3,), (3, 2), (), (1,)))) == [2, 1, 3, 0]


def test_a_deep_graph_needs_no_recursion():
    graph = graph_of(*[(i + 1,) for i in range(2999)], ())
    assert ids(topological(graph)) == list(range(2999, -1, -1))
    assert len(ancestry(graph, [graph.node(0)])) == 3000


def test_ancestry_follows_control_edges_unless_told_not_to():
    graph = graph_of((), (), (0,), (2,), control={2: (1,)})
    assert ancestry(graph, [graph.node(2)]) == {0, 1, 2}
    assert ancestry(graph, [graph.node(2)], control=False) == {0, 2}
