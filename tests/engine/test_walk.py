from passes.engine import Applied, Declined, NodePass, run_stage
from passes.ir import Input
from tests.support.operator_graphs import Sketch


def walk(graph, *actions):
    """Runs a pass for each action on one walk. Returns the stage and the names that the last pass met."""
    met = []

    def make(action):
        class Acting(NodePass):
            def rewrite(self, node, edit):
                if action is None:
                    met.append(node.name)
                    return Declined("it only watches")
                action(node, edit)
                return Applied("Act")

        return Acting()

    return run_stage(graph, tuple(map(make, (*actions, None)))), met


def once(name, action):
    pending = [action]

    def act(node, edit):
        if node.name == name and pending:
            pending.pop()(node, edit)

    return act


def chain(*names):
    g = Sketch()
    node = g.data(names[0], [2])
    for name in names[1:]:
        node = g.like("Relu", name, node)
    return g


def test_sources_come_first_and_a_node_waits_for_data_and_control_predecessors():
    g = chain("x", "a", "b")
    g.no_op("late", g.graph.node("b"), g.no_op("gate"))
    g.like("Add", "sum", g.graph.node("x"), g.graph.node("a"))
    assert walk(g.graph)[1] == ["x", "gate", "a", "sum", "b", "late"]


def test_the_group_stops_at_a_deleted_node_and_its_old_successors_are_still_met():
    _, met = walk(chain("x", "a", "b").graph, once("a", lambda node, edit: edit.remove(node)))
    assert met == ["x", "b"]


def test_a_queued_node_that_is_deleted_is_skipped_and_what_waited_for_it_is_met():
    g = chain("x", "a", "b")
    _, met = walk(g.graph, once("x", lambda _, edit: edit.remove(edit.graph.node("a"))))
    assert met == ["x", "b"]


def test_added_nodes_are_met_without_a_request():
    def feed(_, edit):
        source = edit.add("new", "Data", outputs=edit.graph.node("x").outputs)
        edit.connect(edit.add("newer", "Relu", [source], source.outputs), edit.graph.node("b"))

    assert walk(chain("x", "a", "b").graph, once("a", feed))[1] == ["x", "a", "new", "newer", "b"]


def test_a_repass_comes_when_the_queue_is_empty():
    again = once("a", lambda _, edit: edit.revisit(edit.graph.node("x")))
    assert walk(chain("x", "a", "b").graph, again)[1] == ["x", "a", "b", "x"]


def test_a_repass_of_a_node_whose_predecessors_are_unseen_does_not_hold():
    early = once("x", lambda _, edit: edit.revisit(edit.graph.node("b")))
    assert walk(chain("x", "a", "b").graph, early)[1] == ["x", "a", "b"]


def test_an_immediate_repass_comes_next_and_only_for_a_visited_node():
    now = once("a", lambda _, edit: edit.revisit(*map(edit.graph.node, "xb"), immediately=True))
    assert walk(chain("x", "a", "b").graph, now)[1] == ["x", "a", "x", "b"]


def test_a_node_is_met_before_and_after_its_subgraph():
    g = chain("x")
    call, inner = g.call("call", g.graph.node("x"))
    g.like("Relu", "inside", inner)
    g.no_op("after", call)
    assert walk(g.graph)[1] == ["x", "call", "call_in0", "inside", "call", "after"]


def nested(depth):
    g = chain("x")
    node = g.graph.node("x")
    for level in range(depth):
        _, node = g.call(f"call{level}", node, scope=node.scope)
    return g.graph


def test_nesting_is_limited():
    assert walk(nested(25))[0].failure is None
    assert "more than 25 deep" in walk(nested(26))[0].failure.cause


def loop(back_edge_op):
    g = chain("x")
    head = g.like("Merge", "head", g.graph.node("x"))
    back = g.like(back_edge_op, "back", head)
    g.edit.update(head, inputs=(*head.inputs, Input(back.port())))
    return g.graph


def test_the_back_edge_of_a_loop_is_not_waited_for():
    stage, met = walk(loop("NextIteration"))
    assert (met, stage.findings) == (["x", "head", "back"], [])


def test_any_other_cycle_is_reported():
    stage, met = walk(loop("Relu"))
    assert met == ["x"]
    assert [each.message for each in stage.findings] == ["2 nodes on or behind a cycle could not be visited."]


def test_a_node_with_over_a_thousand_predecessors_waits_until_the_queue_is_empty():
    def last_met(predecessors):
        g = Sketch()
        g.no_op("crowded", *(g.no_op(f"n{index}") for index in range(predecessors)))
        g.no_op("b", g.no_op("a", g.graph.node("n1")))
        return walk(g.graph)[1][-3:]

    assert last_met(1000) == ["crowded", "a", "b"]
    assert last_met(1001) == ["a", "b", "crowded"]


def test_a_pass_that_never_settles_is_stopped_with_a_warning_and_keeps_its_edits():
    def count_up(node, edit):
        edit.update_attrs(node, visits=node.attrs.get("visits", 0) + 1)
        edit.revisit(node)

    stage, met = walk(chain("x", "a").graph, count_up)
    assert (len(met), stage.failure) == (20, None)
    assert stage.after.node("a").attrs["visits"] == 10
    assert [str(each) for each in stage.findings] == [
        "warning: Did not settle in 10 visits per node: acting kept going."
    ]
