import pytest

import passes
from passes.ir import Graph, Input, Port
from passes.transforms.kernels.pass_utils import PassUtils
from tests.support.kernels import (
    applied,
    changed,
    failure,
    findings,
    input_names,
    loaded,
    refusals,
    same_values,
    stored,
)

POW = "pow-equiv-substitution"
CORRECTED = POW + "{corrected=true}"


def power(exponent, dtype="float32", **load):
    kernel, base = loaded(dtype=dtype, **load)
    return stored(kernel, kernel.op("Pow", base, kernel.scalar("k", exponent), name="p", repeats=[4, 6]))


def names(graph):
    return [node.name for node in graph.nodes]


@pytest.mark.parametrize(
    ("exponent", "made"),
    [
        ("-0.0", "One Brc"),
        ("1.00000000000000000000e+00", ""),
        ("0.50000005", "Sqrt"),
        ("2.0f", "Mul"),
        (" +3", "Mul1 Mul2"),
        ("1e-400", "One Brc"),
        ("-1", "One Brc Div"),
        ("-.5", "One Brc Sqrt Div"),
        ("-2", "One Brc Mul Div"),
    ],
)
def test_each_exponent(exponent, made):
    graph = power(exponent)
    run = applied(graph, POW)
    assert [name.removeprefix("p_") for name in names(run.graph) if name.startswith("p")] == made.split()
    assert [step.title.split()[0] for step in run.steps] == ["Replace", "Prune"]
    assert same_values(graph, run.graph)


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (changed(power(2), "k", op="Broadcast"), "nothing is connected to its exponent"),
        (changed(power(2), "k", op="ScalarData"), "its exponent comes from the ScalarData k, not a Scalar"),
        (changed(power(2), "k", attrs={}), "its exponent k has no value"),
        (power("two"), "its exponent 'two' is not a number"),
        (power("2.00000001"), "its exponent 2.00000001 is none of -2, -1, -0.5, 0, 0.5, 1, 2, 3, 4"),
        (power("0.5000002"), "its exponent 0.5000002 is none of -2, -1, -0.5, 0, 0.5, 1, 2, 3, 4"),
        (power("nan"), "its exponent 'nan' is not a number"),
        (power("2e"), "its exponent '2e' is not a number"),
        (power(-2, "int32"), "the exponent -2 needs a division, but the result is int32"),
    ],
)
def test_declines(graph, reason):
    assert refusals(graph, POW) == {"p": reason}


def test_fails_without_a_base_or_an_output():
    graph = power(2)
    unconnected, exponent = Input(None), graph.node("p").inputs[1]
    assert failure(changed(graph, "p", inputs=[unconnected, exponent]), POW) == (
        "p",
        "nothing is connected to its base",
    )
    assert failure(changed(graph, "p", outputs=[]), POW) == ("p", "it has no output")


def test_the_list_ends_up_in_topological_order():
    graph = power(-2)
    last = len(graph) - 1
    renumbered = [
        passes.Node(
            last - node.id,
            node.name,
            node.op,
            tuple(Input(Port(last - source.node)) for _, source in node.connected()),
            node.outputs,
            attrs=node.attrs,
        )
        for node in graph.nodes
    ]
    result = applied(Graph.of(renumbered, graph.header), POW).graph
    assert all(
        result.place(p) < result.place(node) for node in result.nodes for p in result.predecessors(node)
    )


def test_a_name_clash_is_an_error_unless_corrected():
    graph = changed(power(2), "load", name="p_Mul")
    assert findings(applied(graph, POW)) == [("error", "p_Mul")]
    assert input_names(applied(graph, CORRECTED).graph, "store") == ["p_Mul_1"]


def test_without_an_output_the_pow_stays_unless_corrected():
    graph = changed(power(2), "y", op="Nop")
    run = applied(graph, POW)
    assert "p" in names(run.graph)
    assert ("warning", "p") in findings(run)
    assert "p" not in names(applied(graph, CORRECTED).graph)


def test_exponent_one_with_a_narrower_base():
    graph = power(1, repeats=[1, 6])
    assert findings(applied(graph, POW)) == [("warning", "p")]
    assert refusals(graph, CORRECTED) == {
        "p": "the exponent is 1, but the base has repeats [1, 6] and the result [4, 6]"
    }


@pytest.mark.parametrize(("corrected", "feeder"), [(False, "p"), (True, "load")])
def test_relinking_to_a_consumer_makes_a_loop_unless_corrected(corrected, feeder):
    graph = power(2)
    edit = passes.Rewriter(graph)
    PassUtils(edit, corrected).relink(graph.node("load"), graph.node("p"))
    assert input_names(edit.graph, "p")[0] == feeder
    assert findings(edit.finish("relink")) == ([] if corrected else [("error", "p")])


def test_relinking_needs_both_outputs():
    graph = power(2)
    with pytest.raises(passes.PassFailed, match="no output 1"):
        PassUtils(passes.Rewriter(graph), False).relink(graph.node("p"), graph.node("load").port(1))


def test_pruning_twice_doubles_a_control_edge_unless_corrected():
    once = applied(power(0), POW).graph
    run = applied(once, "prune-graph")
    assert run.graph.node("y").control_inputs == (once.node("x").id,) * 2
    assert findings(run) == [("warning", "x")]
    assert list(refusals(once, "prune-graph{corrected=true}")) == ["y"]


def test_a_control_edge_keeps_a_node_only_if_corrected():
    kernel, load = loaded()
    side = kernel.op("Exp", load)
    graph = changed(stored(kernel, load), "store", control_inputs=[side.id])
    run = applied(graph, "prune-graph")
    assert (names(run.graph), findings(run)) == (["x", "load", "store", "y"], [("warning", "exp")])
    assert applied(graph, "prune-graph{corrected=true}").steps == []


def test_only_a_workspace_that_nothing_reads_is_a_root():
    kernel, load = loaded()
    final = kernel.op("Workspace", kernel.op("Store", load), name="final")
    kernel.op("Load", kernel.op("Workspace", kernel.op("Store", load)))
    assert names(applied(kernel.graph, "prune-graph").graph) == ["x", "load", "store", final.name]


def test_a_hexadecimal_exponent_is_zero_unless_corrected():
    graph = power("0x2")
    run = applied(graph, "pow-equiv-substitution")
    assert findings(run)[0] == ("error", "p")
    assert not same_values(graph, run.graph)
    assert same_values(graph, applied(graph, "pow-equiv-substitution{corrected=true}").graph)
