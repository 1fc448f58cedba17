import pytest

from tests.support.operator_graphs import (
    Sketch,
    applied,
    blocked,
    names,
    plain,
    reads,
    refusal,
    severities,
    waits,
)


def test_prune_keeps_what_reaches_any_root():
    g = Sketch()
    x = g.data("x", [2])
    g.like("Assign", "write", g.like("Neg", "written", x), reference=True)
    g.like("Exp", "dead", g.like("Assign", "followed", x, reference=True))
    g.like("Exp", "pinned", x, _force_skip_prune=True)
    g.data("unused", [1])
    g.outputs(x)
    g.edit.add_control(g.no_op("gate"), g.graph.node("out"))
    graph = applied(g.graph, "prune").graph
    assert names(graph) == ["x", "written", "write", "pinned", "unused", "out", "gate"]
    assert waits(graph, "write") == ["unused"]


def test_prune_enters_live_subgraphs_and_removes_dead_ones():
    g = Sketch()
    x = g.data("x", [2])
    g.call("dead", x)
    call, inner = g.call("live", x, outputs=x.outputs)
    g.like("Exp", "idle", inner)
    g.outputs(inner, name="inner_out")
    graph = applied(g.outputs(call), "prune").graph
    assert (names(graph), graph.scopes) == (["x", "live", "live_in0", "inner_out", "out"], ("", "live_body"))


def test_prune_declines():
    g = Sketch()
    pinned = g.like("Exp", "pinned", g.data("x", [2]), _force_skip_prune=True)
    g.no_op("idle")
    assert "no NetOutput" in refusal(g.graph, "prune", "idle")
    g.edit.remove(g.graph.node("idle"))
    assert "every node leads" in refusal(g.outputs(pinned), "prune", "out")


def twins(op="Neg", **second):
    g = Sketch()
    x = g.input("x", plain())
    g.outputs(g.like(op, "a", x), g.op(op, x, name="b", **{"outputs": x.outputs, **second}))
    return g


def test_cse_cascades_and_hands_over_control_edges():
    g = twins()
    first, second = (g.like("Exp", f"exp_{name}", g.graph.node(name)) for name in "ab")
    g.no_op("after", second)
    g.like("Add", "sum", first, second)
    graph = applied(g.graph, "cse").graph
    assert (reads(graph, "sum"), waits(graph, "after")) == (["exp_a", "exp_a"], ["exp_a"])


@pytest.mark.parametrize(
    ("g", "reason"),
    [
        (twins("RandomUniform"), "no folding kernel"),
        (twins(no_need_constant_folding=False), "no_need_constant_folding"),
        (twins(scale=2), "differs from a in attributes: scale=2 against none"),
        (twins(outputs=[plain()] * 2), "number of outputs: 2 against 1"),
    ],
)
def test_cse_declines(g, reason):
    assert reason in refusal(g.graph, "cse", "b")


def test_cse_compares_control_predecessors_and_input_descriptions():
    g = twins()
    g.edit.add_control(g.no_op("gate"), g.graph.node("b"))
    assert "control predecessors: gate against none" in refusal(g.graph, "cse", "b")
    g.edit.set_input_tensor(g.graph.node("b"), 0, plain(shape=(48,)))
    assert "input descriptions" in refusal(g.graph, "cse", "b")


def test_cse_merges_results_that_are_stored_differently_unless_corrected():
    graph = twins(outputs=[blocked()]).graph
    assert severities(applied(graph, "cse")) == ["error"]
    assert "NC1HWC0" in refusal(graph, "cse{corrected=true}", "b")
