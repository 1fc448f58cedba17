import pytest

from tests.support.operator_graphs import Sketch, applied, failure, names, reads, refusal, severities


def between(producer="Relu", consumer="Relu", op="Identity", **attrs):
    g = Sketch()
    g.like(consumer, "next", g.like(op, "n", g.like(producer, "source", g.data("x", [2])), **attrs))
    return g


def gated(g):
    g.edit.add_control(g.no_op("gate"), g.graph.node("n"))
    return g


def followed(g):
    g.no_op("after", g.graph.node("n"))
    return g


def before_a_call():
    g = Sketch()
    g.call("call", g.like("Identity", "n", g.data("x", [2])))
    return g


def inside_a_call():
    g = Sketch()
    _, inner = g.call("call", g.data("x", [2]))
    g.like("Identity", "n", inner)
    return g


def beside_a_write(consumer_waits):
    g = between("Variable", op="ReadVariableOp")
    done = g.no_op("done", g.like("Assign", "write", g.graph.node("source")))
    if consumer_waits:
        g.edit.add_control(done, g.graph.node("next"))
    return g


@pytest.mark.parametrize("g", [between("Switch", "Merge"), gated(followed(between())), beside_a_write(False)])
def test_an_identity_without_a_job_goes(g):
    assert reads(applied(g.graph, "identity").graph, "next") == ["source"]


@pytest.mark.parametrize(
    ("g", "reason"),
    [
        (between(no_need_constant_folding=False), "no_need_constant_folding"),
        (between(_is_inserted_by_cann=True), "_is_inserted_by_cann"),
        (followed(between("Switch")), "marks a branch of source for after"),
        (gated(between(consumer="Merge")), "holds an input of next back for gate"),
        (before_a_call(), "call, which has subgraphs"),
        (inside_a_call(), "on the edge of a subgraph"),
    ],
)
def test_an_identity_with_a_job_stays(g, reason):
    assert reason in refusal(g.graph, "identity", "n")


def test_a_copy_of_an_old_value_goes_unless_corrected():
    graph = beside_a_write(True).graph
    assert severities(applied(graph, "identity")) == ["warning"]
    reason = "next runs after write, but needs the old value of source"
    assert reason in refusal(graph, "identity{corrected=true}", "n")


@pytest.mark.parametrize("op", ["ReadVariableOp", "Identity"])
def test_a_write_that_waited_for_a_read_waits_for_its_consumers(op):
    g = between("Variable", op=op)
    g.edit.add_control(g.graph.node("n"), g.like("Assign", "write", g.graph.node("source")))
    run = applied(g.graph, "identity")
    is_ordered = g.graph.node("next").id in run.graph.node("write").control_inputs
    assert (is_ordered, severities(run)) == ((True, []) if op == "ReadVariableOp" else (False, ["warning"]))


def test_a_merge_behind_another_consumer_is_overlooked_unless_corrected():
    g = gated(between())
    g.like("Merge", "merge", g.graph.node("n"))
    run = applied(g.graph, "identity")
    assert ("n" in names(run.graph), severities(run)) == (False, ["warning"])
    assert "input of merge" in refusal(g.graph, "identity{corrected=true}", "n")


def test_identity_n_passes_each_input_to_its_output():
    g = Sketch()
    a, b = g.data("a", [2]), g.data("b", [2])
    node = g.op("IdentityN", a, b, outputs=a.outputs * 2)
    assert reads(applied(g.outputs(node.port(1), node.port(0)), "identity").graph, "out") == ["b", "a"]
    g.edit.update(node, inputs=node.inputs[:1])
    assert failure(g.graph, "identity") == "it has 1 input but 2 outputs"
