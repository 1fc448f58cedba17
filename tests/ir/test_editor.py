import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passes import OperatorBuilder
from passes._support.errors import GraphError
from passes.ir import Editor, Graph, Header, Input, Node, Port, Tensor, Use

VECTOR = Tensor.plain("float32", (4,))
OTHER = Tensor.plain("float16", (2, 2))


@pytest.fixture
def edit():
    build = OperatorBuilder()
    x, y = build.data("x", [4]), build.data("y", [2, 2], "float16")
    split = build.op("Split", x, outputs=[VECTOR, VECTOR])
    return Editor(build.outputs(build.op("Add", split.port(1), split.port(1)), split, y))


def names(nodes):
    return " ".join(node.name for node in nodes)


def test_an_edit_leaves_the_earlier_graph_alone_and_shares_the_rest(edit):
    before = edit.graph
    edit.remove(before.node("add"))
    assert names(before.nodes) == "x y split add out"
    assert names(before.consumers(before.node("split"))) == "add out"
    assert names(edit.graph.nodes) == "x y split out"
    assert edit.graph.node("x") is before.node("x")


def test_a_node_keeps_its_id_and_edges_when_renamed(edit):
    old = edit.graph.node("split")
    edit.update(old, name="halves")
    assert edit.graph.node(old).name == "halves"
    assert edit.graph.named("split") == []
    assert edit.graph.producer(edit.graph.node("add")).name == "halves"


def test_an_outdated_version_of_a_node_does_not_undo_edits(edit):
    old = edit.graph.node("add")
    edit.update_attrs(old, a=1)
    assert edit.update_attrs(old, b=2).attrs == {"a": 1, "b": 2}


def test_edits_that_change_nothing_keep_the_very_graph(edit):
    before, add = edit.graph, edit.graph.node("add")
    edit.update(add, op="Add")
    edit.update_header(name="")
    edit.add_control(add, add)
    edit.remove_control(before.node("x"), add)
    edit.replace_uses(add, add)
    assert edit.graph is before


def test_uses_are_told_apart_by_output(edit):
    graph = edit.graph
    split, add, out = map(graph.node, ("split", "add", "out"))
    assert graph.uses(split.port(1)) == (Use(add.id, 0), Use(add.id, 1))
    assert graph.uses(split.port(0)) == (Use(out.id, 1),)
    assert len(graph.uses(split)) == 3
    assert names(graph.producers(add)) == "split"


def test_replace_uses_moves_one_output_and_keeps_descriptions_and_control_edges(edit):
    split, add, y, out = map(edit.graph.node, ("split", "add", "y", "out"))
    edit.add_control(split, add)
    moved = edit.replace_uses(split.port(1), y)
    assert moved == (Use(add.id, 0), Use(add.id, 1))
    assert edit.graph.node(add).inputs == (Input(y.port(), VECTOR),) * 2
    assert edit.graph.uses(y) == (Use(out.id, 2), *moved)
    assert names(edit.graph.consumers(split)) == "out"
    assert names(edit.graph.control_successors(split)) == "add"


def test_connecting_a_new_input_takes_the_producers_description(edit):
    node = edit.connect(edit.graph.node("y"), edit.graph.node("add"), 2)
    assert node.inputs[2].tensor == OTHER


def test_the_two_ends_of_an_edge_are_described_apart(edit):
    x, split = edit.graph.node("x"), edit.graph.node("split")
    edit.set_output(x, 0, OTHER)
    assert edit.graph.node(split).inputs[0].tensor == VECTOR
    assert edit.set_input_tensor(split, 0, OTHER).inputs[0] == Input(x.port(), OTHER)


def test_removing_a_node_leaves_no_edge_to_or_from_it(edit):
    x, y, split, add = map(edit.graph.node, ("x", "y", "split", "add"))
    edit.add_control(y, split)
    edit.add_control(split, add)
    edit.remove(split)
    assert edit.graph.node(add).inputs == (Input(None, VECTOR),) * 2
    assert edit.graph.predecessors(add) == edit.graph.successors(x) == edit.graph.control_successors(y) == []


def test_ids_are_never_reused(edit):
    last = edit.graph.node("out")
    edit.remove(last)
    assert edit.add("out", "NetOutput").id > last.id


def test_free_name_counts_up(edit):
    edit.add("x_1", "Data")
    assert (edit.free_name("x"), edit.free_name("z"), edit.free_name("x", "body")) == ("x_2", "z", "x")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda e: e.graph.node("spilt"), "There is no node 'spilt'. Did you mean 'split'"),
        (lambda e: e.update(99, op="X"), "Node 99 is not in the graph"),
        (lambda e: e.connect(Port(0), 3, 5), "There is no port 5: the node has 2"),
        (lambda e: e.connect(Port(0), 3, -1), "There is no port -1"),
        (lambda e: e.set_input_tensor(3, 5, VECTOR), "There is no port 5"),
        (lambda e: e.connect(Port(99), 3), "Node 99 is not in the graph"),
        (lambda e: e.replace_uses(Port(0), Port(1, 3)), "y has no output 3"),
        (lambda e: e.add_control(99, 3), "add cannot have an edge from a node that is not in the graph"),
        (lambda e: e.update(3, inputs=[Input(Port(0)), Input(Port(99))]), "add cannot have an edge"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(edit, mistake, message):
    before = edit.graph
    with pytest.raises(GraphError, match=message):
        mistake(edit)
    assert edit.graph is before


@pytest.fixture
def nested():
    nodes = [
        Node(0, "first", "If", subgraphs=("body",)),
        Node(1, "second", "If", subgraphs=("body",)),
        Node(2, "x", "Data", outputs=(VECTOR,), scope="body"),
        Node(3, "call", "If", scope="body", subgraphs=("inner",)),
        Node(4, "x", "Data", scope="inner"),
    ]
    return Editor(Graph.of(nodes, Header(subgraphs={"body": {}, "inner": {}})))


def test_subgraphs_go_with_their_last_caller(nested):
    nested.remove(0)
    assert nested.graph.scopes == ("", "body", "inner")
    nested.remove(1)
    assert (len(nested.graph), nested.graph.scopes) == (0, ("",))


def test_a_new_node_joins_the_scope_of_its_neighbours(nested):
    assert nested.add("a", "Relu", [Port(2)]).scope == "body"
    assert nested.add("b", "Const", after=4).scope == "inner"
    assert nested.add("c", "Const").scope == ""
    assert [node.id for node in nested.graph.named("x", "inner")] == [4]


def test_an_output_with_thousands_of_consumers_is_relinked_in_order():
    readers = [Node(i, f"n{i}", "Relu", (Input(Port(0)),)) for i in range(2, 3000)]
    sources = [Node(i, f"x{i}", "Data", outputs=(VECTOR,)) for i in range(2)]
    edit = Editor(Graph.of(sources + readers))
    edit.replace_uses(Port(0), Port(1))
    assert edit.graph.uses(0) == ()
    assert edit.graph.uses(1) == tuple(Use(node.id, 0) for node in readers)


def test_a_node_with_a_control_edge_twice_leaves_no_trace():
    edit = Editor(Graph.of([Node(0, "x", "Data"), Node(1, "y", "NoOp", control_inputs=(0, 0))]))
    edit.remove(1)
    assert edit.graph.successors(0) == []


NUMBER = st.integers(0, 30)
ACTIONS = st.sampled_from(["add", "add", "remove", "connect", "replace", "control", "rename", "drop input"])


def act(edit, action, one, other, index):
    match action:
        case "add":
            edit.add(f"n{index % 4}", "Op", [one, other], [VECTOR], after=one if index % 2 else None)
        case "remove" if len(edit.graph) > 1:
            edit.remove(one)
        case "connect":
            edit.connect(one, other, index % (len(other.inputs) + 1))
        case "replace":
            edit.replace_uses(one, other)
        case "control":
            edit.add_control(one, other)
        case "rename":
            edit.update(one, name=other.name)
        case "drop input":
            edit.update(one, inputs=one.inputs[1:])


@settings(max_examples=120)
@given(st.lists(st.tuples(ACTIONS, NUMBER, NUMBER, NUMBER), min_size=5, max_size=30))
def test_after_any_edits_the_indexes_are_those_of_a_fresh_graph_and_of_a_replay(script):
    start = Graph.of([Node(0, "x", "Data", outputs=(VECTOR,))])
    edit = Editor(start)
    for action, one, other, index in script:
        nodes = edit.graph.nodes
        act(edit, action, nodes[one % len(nodes)], nodes[other % len(nodes)], index)
    graph, fresh, replayed = edit.graph, Graph.of(edit.graph.nodes), start.edited(*edit._log)
    assert replayed.nodes == graph.nodes
    for node_id in range(graph.next_id):
        assert sorted(graph.uses(node_id)) == sorted(fresh.uses(node_id))
        assert graph.uses(node_id) == replayed.uses(node_id)
        assert {n.id for n in graph.control_successors(node_id)} == {
            n.id for n in fresh.control_successors(node_id)
        }
    for name in ("x", "n0", "n1", "n2", "n3"):
        assert {n.id for n in graph.named(name)} == {n.id for n in fresh.named(name)}
