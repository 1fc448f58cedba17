"""Nothing recurses on the depth of a graph. The stack is cut short here, so that a short chain shows it."""

import inspect
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from onnx import TensorProto, helper

import passes
from passes import Axis, Graph, KernelBuilder, OperatorBuilder, analysis
from passes.evaluation.kernels.binding import Binding

FRAMES = 100
ARGUMENTS = {
    "tile-split": "axis=z0",
    "block-split": "axis=z0",
    "merge-axis": "axes=z0,z1",
    "reorder": "order=z1,z0",
    "set-sizes": "sizes=s0=4",
    "set-input-shape": "input=x shape=8",
}


def operators(length):
    """Casts, which several passes follow, below an input; and a chain of constants that folds."""
    build = OperatorBuilder()
    value, constant = build.data("x", [4]), build.const("c", [1, 2, 3, 4], "float32")
    build.data("dynamic", [-1])
    for index in range(length):
        value = build.op("Cast", value, name=f"cast{index}", shape=[4], dst_type=0)
        constant = build.op("Neg", constant, name=f"neg{index}")
    return build.outputs(build.op("Add", value, constant))


def kernel(length):
    build = KernelBuilder({"z0": 4, "z1": 8})
    value = build.scalar("two", 2)
    for index in range(length):
        value = build.op("Broadcast", value, name=f"broadcast{index}")
    value = build.op("Pow", build.op("Load", build.data("x")), value)
    for index in range(length):
        value = build.op("Abs", value, name=f"abs{index}")
    return build.output("y", build.op("Store", value))


def backwards(graph):
    """Listed consumers first, with other names."""
    edit = passes.Rewriter(graph)
    edit.relist(graph.nodes[::-1])
    return Graph.of([replace(node, name=f"n{node.id}") for node in graph.nodes], graph.header), edit.graph


def read_and_write(graph):
    for name in ("graph.json", "graph.txt"):
        assert len(passes.from_bytes(passes.to_bytes(passes.for_sharing(graph), name), name)) == len(graph)


def run_each_pass(graph):
    for kind in passes.registry().passes:
        if kind.level == graph.level:
            run = passes.run(backwards(graph)[1], f"{kind.name}{{{ARGUMENTS.get(kind.name, '')}}}")
            assert run.error is None
            assert not run.steps or run.steps[-1].before is not None


def analyse(graph):
    assert not passes.diff(*backwards(graph))
    assert analysis.check_input(graph) == []
    assert {each.name for each in analysis.dynamic_sources(graph)} <= {"dynamic", "neg0"}
    run = passes.run(graph, "lower" if graph.level == "operator" else "kernel-v1")
    assert passes.diff(graph, run.graph).summary.groups
    assert analysis.history(run.stages, graph.nodes[1].id)
    assert not analysis.check_step(run.steps[-1]).has_error
    if graph.level == "operator":
        assert passes.evaluate(graph, {"x": [0, 0, 0, 0], "dynamic": [0]})[0].tolist() == [1, 2, 3, 4]


@contextmanager
def short_stack():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


@pytest.mark.parametrize("work", [read_and_write, run_each_pass, analyse])
@pytest.mark.parametrize("chain", [operators, kernel])
def test_a_chain_deeper_than_the_stack(chain, work):
    work(chain(2))  # Imports go deep.
    graph = chain(FRAMES + 2)
    with short_stack():
        work(graph)


def test_an_onnx_chain_listed_backwards():
    nodes = [helper.make_node("Relu", [f"v{index}"], [f"v{index + 1}"]) for index in range(FRAMES + 2)]
    ends = ([helper.make_tensor_value_info(f"v{at}", TensorProto.FLOAT, [4])] for at in (0, len(nodes)))
    model = helper.make_model(helper.make_graph(nodes[::-1], "chain", *ends)).SerializeToString()
    passes.from_bytes(model, "chain.onnx")
    with short_stack():
        assert len(passes.from_bytes(model, "chain.onnx")) == len(nodes) + 2


def test_axes_merged_one_after_another():
    merged = (Axis(f"m{index}", 5, "MERGED", (index + 1, 0)) for index in range(FRAMES + 2))
    table = (Axis("unit", 1), Axis("z", 5), *merged)
    with short_stack():
        assert Binding(table, {}).unrounded_size(len(table) - 1) == 5
