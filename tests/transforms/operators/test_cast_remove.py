import pytest

from passes import examples
from tests.support.operator_graphs import Sketch, applied, blocked, names, plain, reads, refusal, severities

PASS, CORRECTED = "cast-remove", "cast-remove{corrected=true}"


def casts(start, *dtypes):
    g = Sketch()
    node = g.input("x", plain(start))
    for index, dtype in enumerate(dtypes):
        node = g.cast(f"c{index}", node, dtype)
    g.outputs(node)
    return g


def test_a_widening_round_trip_goes_without_a_finding():
    run = applied(casts("int8", "float16", "float32", "int8").graph, CORRECTED)
    assert (names(run.graph), run.findings) == (["x", "out"], [])


@pytest.mark.parametrize(
    ("g", "node", "reason"),
    [
        (casts("float32", "float16"), "c0", "does change the dtype"),
        (casts("float32", "float16"), "x", "float32 → float16, which is no round trip"),
        (casts("float32", "int32", "float32"), "x", "float32 → int32 in c0 is lossy"),
        (casts("int8", "bool", "int8"), "x", "is lossy"),
        (casts("int8"), "x", "no Cast follows"),
        (casts("undefined", "undefined"), "c0", "not known"),
    ],
)
def test_declines(g, node, reason):
    assert reason in refusal(g.graph, PASS, node)


@pytest.mark.parametrize(("branching", "reason"), [("x", "2 outgoing data edges"), ("c0", "no round trip")])
def test_a_branch_ends_the_chain(branching, reason):
    g = casts("float16", "float32", "float16")
    g.like("Relu", "relu", g.graph.node(branching))
    assert reason in refusal(g.graph, PASS, "x")


def test_a_chain_is_entered_only_on_input_0():
    g = Sketch()
    reshape = g.op("Reshape", g.data("data", [4]), g.data("x", [1], "int32"))
    assert "no Cast follows" in refusal(g.outputs(g.cast("cast", reshape, "int32")), PASS, "x")


def test_the_narrowing_example():
    example = examples.find("narrowing-cast")
    run = applied(example.build(), example.pipeline)
    assert (reads(run.graph, "relu"), severities(run)) == (["x"], ["error"])
    assert "int8 cannot hold every float32 value" in refusal(example.build(), CORRECTED, "x")


def test_a_change_of_sign_is_not_undone_through_a_float():
    assert "uint8 cannot hold" in refusal(casts("int8", "uint8", "float32", "int8").graph, CORRECTED, "x")


def test_a_transdata_whose_blocks_depend_on_the_dtype():
    g = Sketch()
    there = g.transdata("there", g.cast("wide", g.input("x", plain("int8")), "float16"), blocked())
    graph = g.outputs(g.cast("narrow", g.transdata("back", there, plain()), "int8"))
    run = applied(graph, PASS)
    assert (names(run.graph), severities(run)) == (["x", "narrowthere", "narrowback", "out"], ["error"])
    assert "other blocks for int8" in refusal(graph, CORRECTED, "x")
