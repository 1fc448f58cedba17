import pytest

import passes
from passes.ir import Input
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
    view_of,
)

SCALAR_BROADCAST = "scalar-broadcast-optimization"


def consuming(op, operands):
    """An op on a tensor `t`, a broadcast scalar `b` or a bare scalar `s`, in the order given."""
    kernel, load = loaded()
    scalar = kernel.scalar("k", 3)
    sources = {"t": load, "b": kernel.op("Broadcast", scalar), "s": scalar}
    return stored(kernel, kernel.op(op, *map(sources.get, operands), name="op", repeats=[4, 6]))


@pytest.mark.parametrize("op", ["Scalar", "ScalarData", "IndexExpr", "Constant"])
def test_a_constant_gets_a_broadcast_before_its_store(op):
    kernel = passes.KernelBuilder({"z0": 8})
    graph = changed(stored(kernel, kernel.scalar("k", 1), strides=[2]), "k", op=op)
    result = applied(graph, "broadcast-const-to-store").graph
    assert input_names(result, "store") == ["scalar_broadcast_store"]
    assert view_of(result, "scalar_broadcast_store") == (["z0"], ["8"], ["2"])


def test_a_store_of_anything_else_is_declined():
    graph = stored(*loaded())
    assert refusals(graph, "broadcast-const-to-store") == {
        "store": "its input is the Load load, not a constant"
    }
    assert refusals(changed(graph, "store", inputs=[]), "broadcast-const-to-store") == {
        "store": "its input is not connected"
    }


def test_only_nodes_without_a_schedule_get_the_unit_axis():
    graph = stored(*loaded())
    assert refusals(graph, "scalar-to-1d-tensor")["load"] == "it already loops over [z0, z1]"
    result = applied(changed(graph, "load", schedule=[]), "scalar-to-1d-tensor").graph
    assert (result.node("load").schedule, result.node("store").schedule) == ((2,), (0, 1))
    assert view_of(result, "load") == view_of(graph, "load")


@pytest.mark.parametrize(
    ("op", "operands", "inputs"),
    [
        ("Sub", "bt", ["k", "load"]),
        ("Div", "sb", ["k", "k"]),
        ("ClipByValue", "tbs", ["load", "k", "k"]),
        ("Mul", "bt", ["load", "k"]),
        ("Le", "tb", ["load", "k"]),
        ("Where", "tsb", ["load", "k", "k"]),
        ("MaskedFill", "btt", ["k", "load", "load"]),
        ("Pow", "bt", ["k", "load"]),
    ],
)
def test_a_consumer_takes_the_scalar(op, operands, inputs):
    graph = consuming(op, operands)
    result = applied(graph, SCALAR_BROADCAST).graph
    assert input_names(result, "op") == inputs
    assert not result.named("broadcast")
    assert same_values(graph, result)


@pytest.mark.parametrize(
    ("op", "operands", "reason"),
    [
        ("Gt", "bt", "op would get a scalar on input 0, but Gt takes a scalar only on input 1"),
        ("Add", "bs", "op would get a scalar on inputs 0 and 1, but Add takes a scalar only on input 1"),
        ("Select", "btt", "op would get a scalar on input 0, but the condition of Select must be a tensor"),
        ("MaskedFill", "tbt",
         "op would get a scalar on input 1, but the condition of MaskedFill must be a tensor"),
        ("Pow", "sb", "op would get a scalar on inputs 0 and 1, but Pow needs a tensor on one input"),
        ("Abs", "b", "op would get a scalar on input 0, but Abs takes no scalar"),
        ("Sub", "bb", "it has 2 outgoing edges, and a chain starts with exactly 1"),
        ("Abs", "t", "it has 0 outgoing edges, and a chain starts with exactly 1"),
    ],
)  # fmt: skip
def test_a_consumer_refuses_the_scalar(op, operands, reason):
    assert refusals(consuming(op, operands), SCALAR_BROADCAST) == {"broadcast": reason}


def test_a_chain_needs_a_scalar_at_its_start_and_a_reader_at_its_end():
    graph = changed(
        changed(consuming("Broadcast", "b"), "store", inputs=[]), "load", op="Broadcast", inputs=[]
    )
    assert refusals(graph, SCALAR_BROADCAST) == {
        "load": "its input is not connected",
        "broadcast": "nothing reads op, the end of its chain",
        "op": "its input has repeats [4, 6], so it is not one value",
    }


def test_a_swap_in_vain_stays_unless_corrected():
    kernel, load = loaded()
    wide = kernel.op("Broadcast", kernel.op("Broadcast", kernel.scalar("k", 3), repeats=[1, 6]), name="wide")
    graph = stored(kernel, kernel.op("Lt", wide, kernel.op("Add", wide, load)))
    run = applied(graph, SCALAR_BROADCAST)
    assert (input_names(run.graph, "add"), findings(run)) == (["load", "wide"], [("warning", "add")])
    assert "Lt takes a scalar only" in refusals(graph, SCALAR_BROADCAST + "{corrected=true}")["broadcast"]


def test_masked_fill_needs_three_connected_inputs():
    assert refusals(consuming("MaskedFill", "tt"), "masked-fill-input-reorder") == {
        "op": "it has 2 inputs, and needs x, mask and value"
    }
    graph = consuming("MaskedFill", "ttb")
    x, _, value = graph.node("op").inputs
    unmasked = changed(graph, "op", inputs=[x, Input(None), value])
    assert failure(unmasked, "masked-fill-input-reorder") == ("op", "its input 1 (mask) is not connected")


def twins(op="LeakyRelu", first=None, second=None):
    kernel, load = loaded()
    source = kernel.graph.node("x") if op == "Load" else load
    a, b = kernel.op(op, source, name="a", **first or {}), kernel.op(op, source, name="b", **second or {})
    return stored(kernel, kernel.op("Add", a, b))


def test_cse_overlooks_other_attributes_unless_corrected():
    graph = twins(first={"negative_slope": 0.1}, second={"negative_slope": 0.2})
    run = applied(graph, "cse")
    assert (input_names(run.graph, "add"), findings(run)) == (["a", "a"], [("error", "a")])
    assert refusals(graph, "cse{corrected=true}")["b"] == "it differs from a in attribute negative_slope"


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (twins("Cast", second={"dtype": "float16"}), "it differs from a in dtype"),
        (twins("Abs", second={"strides": [8, 1]}), "it differs from a in view"),
        (changed(twins("Abs"), "b", loop_axis=0), "it differs from a in loop axis"),
        (changed(twins("Abs"), "b", control_inputs=[0]), "it differs from a in control inputs"),
        (twins("Load", {"offset": "1"}, {"offset": "2"}), "it differs from load in attribute offset"),
        (changed(twins("Abs"), "b", op="Neg"), "no earlier Neg has the same inputs"),
    ],
)
def test_cse_declines(graph, reason):
    assert refusals(graph, "cse")["b"] == reason


def test_cse_reads_a_missing_offset_as_zero_and_hands_on_control_edges():
    graph = twins("Load", {"offset": "1"}, {"offset": "0"})
    run = applied(changed(graph, "y", control_inputs=[graph.node("b").id]), "cse")
    assert (input_names(run.graph, "add"), run.findings) == (["a", "load"], [])
    assert run.graph.node("y").control_inputs == (graph.node("load").id,)


def test_cse_leaves_inputs_stores_and_scalars_of_other_text():
    kernel, load = loaded()
    kernel.data("other")
    kernel.scalar("two", "2")
    kernel.scalar("two_again", "2.0")
    kernel.op("Store", load)
    assert set(refusals(stored(kernel, load), "cse")) == {"load", "two", "two_again"}
