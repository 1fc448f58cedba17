import json
import random
import runpy

import pytest

import passes
from passes import examples
from passes.analysis import shrink
from tests.support.checking import errors
from tests.support.operator_graphs import Sketch, plain

PLUGIN = """
import passes

class Commute(passes.NodePass):
    ops = ("Add", "Sub")

    def rewrite(self, node, edit):
        edit.update(node, inputs=node.inputs[::-1])
        return passes.Applied("Swap the operands")

class Crash(passes.NodePass):
    def rewrite(self, node, edit):
        return passes.Declined(node.attrs["bias"] if node.op == "Sub" else "it is no Sub")

class GiveUp(passes.NodePass):
    def rewrite(self, node, edit):
        if node.op == "Sub":
            raise passes.PassFailed(f"it has {len(edit.graph.uses(node))} readers")
        return passes.Declined("it is no Sub")
"""


@pytest.fixture
def known(tmp_path):
    (tmp_path / "wrong.py").write_text(PLUGIN)
    return passes.load_plugins(tmp_path / "wrong.py")


def tangle(builder, values, size, plant):
    """Grows a graph in which every node leads to the last, with `plant` called halfway."""
    choose = random.Random(0).choice
    planted = False
    while len(builder.graph) < size:
        if not planted and len(builder.graph) >= size // 2:
            values.append(plant(values[-1], values[-2]))
            planted = True
        elif (op := choose(["Tanh", "Neg", "Add", "Maximum"])) in ("Tanh", "Neg"):
            values.append(builder.op(op, values[-1]))
        else:
            values.append(builder.op(op, values[-1], choose(values[-12:])))
    return values[-1]


def operator_graph(plant, size=200):
    graph = Sketch()
    inputs = [graph.data(name, [3, 5]) for name in "xy"]
    return graph.outputs(tangle(graph, inputs, size - 1, lambda *operands: plant(graph, *operands)))


def subtraction(graph, left, right, name="culprit"):
    return graph.op("Sub", left, right, name=name)


def assert_test_fails(text, folder):
    (folder / "case.py").write_text(text)
    (test,) = (each for name, each in runpy.run_path(folder / "case.py").items() if name.startswith("test_"))
    with pytest.raises(AssertionError):
        test()
    return test


def test_a_narrowing_round_trip_among_200_nodes(tmp_path):
    graph = operator_graph(
        lambda g, x, _: g.cast("back", g.cast("narrow", g.op("Abs", x), "int8"), "float32")
    )
    sizes = []
    shrunk = shrink(graph, "infer-shape,cast-remove", progress=sizes.append)
    assert (len(graph), sizes[0], len(sizes)) == (200, 200, shrunk.attempts)
    assert [node.op for node in shrunk.graph.nodes] == ["Data", "Cast", "Cast", "NetOutput"]
    assert "The values differ" in shrunk.problem
    assert_test_fails(shrunk.test, tmp_path)


def test_a_transposed_load_far_from_its_reduce_among_200_nodes(tmp_path):
    kernel = passes.KernelBuilder({"z0": 4, "z1": 4})
    loads = [kernel.op("Load", kernel.data(name)) for name in "ab"]

    def transposed(left, _):
        load = kernel.op("Load", kernel.data("c"), axes=["z1", "z0"])
        return kernel.op("Mul", left, kernel.op("Transpose", load, axes=["z0", "z1"]))

    total = kernel.op("Sum", tangle(kernel, loads, 197, transposed), repeats=[1, 1])
    graph = kernel.output("y", kernel.op("Store", total))
    shrunk = shrink(graph, "expand-dims-for-all-reduce")
    assert len(graph) == 200
    assert len(shrunk.graph) < 10
    assert_test_fails(shrunk.test, tmp_path)


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [("infer-shape,commute", "values differ"), ("crash", "KeyError: 'bias'"), ("give-up", "readers")],
)
def test_a_plugin_that_is_wrong_crashes_or_gives_up(pipeline, words, known, tmp_path):
    shrunk = shrink(operator_graph(subtraction), pipeline, known=known)
    assert len(shrunk.graph) <= 4
    assert shrunk.graph.node("culprit").op == "Sub"
    assert words in shrunk.problem
    assert errors(passes.analysis.check_input(shrunk.graph)) == []
    assert_test_fails(shrunk.test, tmp_path)


def test_the_case_takes_any_name_and_passes_once_the_plugin_is_mended(known, tmp_path):
    name = "'''\"\"\"\\\n\r\x00{é}😀\u2028 + 1/0 #\\"
    graph = operator_graph(lambda *arguments: subtraction(*arguments, name), size=12)
    test = assert_test_fails(shrink(graph, "infer-shape,commute", known=known).test, tmp_path)
    assert name in [node["name"] for node in json.loads(test.__globals__["GRAPH"])["nodes"]]
    (tmp_path / "wrong.py").write_text(PLUGIN.replace('("Add", "Sub")', '("Add",)'))
    test()


def test_a_fault_in_a_subgraph_is_lifted_out(known):
    graph = Sketch()
    call, left, right = graph.call(
        "call", graph.input("x", plain()), graph.input("y", plain()), outputs=[plain()]
    )
    graph.edit.add("body_out", "NetOutput", [graph.like("Sub", "culprit", left, right)])
    shrunk = shrink(graph.outputs(call), "commute", known=known)
    assert shrunk.graph.scopes == ("",)
    assert sorted(node.op for node in shrunk.graph.nodes) == ["Data", "Data", "NetOutput", "Sub"]


def test_a_fault_of_the_input_itself():
    graph = operator_graph(lambda g, x, _: g.op("Abs", g.op("Abs", x, name="twin"), name="twin"), size=30)
    shrunk = shrink(graph, "prune")
    assert len(shrunk.graph) <= 4
    assert "2 nodes have this name" in shrunk.problem


def test_a_sound_run_has_nothing_to_shrink():
    with pytest.raises(passes.Error, match="nothing to shrink"):
        shrink(examples.find("narrowing-cast").build(), "cast-remove{corrected=true}")


def test_progress_can_cancel():
    def cancel(_):
        raise passes.Cancelled

    with pytest.raises(passes.Cancelled):
        shrink(examples.find("narrowing-cast").build(), "cast-remove", progress=cancel)
