"""Passes that are wrong on purpose. Each must be caught at its one wrong step, and at no other."""

from dataclasses import replace

import numpy as np
import pytest

import passes
from passes import examples
from passes.formats import stored_tensor
from passes.ir import Constant, Input, dtypes
from passes.ir.expressions import parse
from tests.support.checking import bypass, errors


def operator_graph():
    graph = passes.OperatorBuilder()
    x, y = graph.data("x", [4, 4, 4]), graph.data("y", [4, 4, 4])
    difference = graph.op("Sub", graph.op("Identity", x), y, name="sub")
    turned = graph.op("Transpose", difference, graph.const("perm", [1, 2, 0], "int32"), name="turn")
    half = graph.op("Cast", turned, name="half", dtype="float16", dst_type=dtypes.BY_NAME["float16"].code)
    full = graph.op("Cast", half, name="full", dtype="float32", dst_type=dtypes.BY_NAME["float32"].code)
    scaled = graph.op("Mul", full, graph.const("scale", 0.5, "float32"), name="scaled")
    total = graph.op("ReduceSumD", graph.op("Relu", scaled), name="total", axes=[0], keep_dims=False)
    joined = graph.op("ConcatD", x, y, name="joined", concat_dim=0)
    return passes.run(graph.outputs(total, joined, graph.op("Neg", y)), "infer-shape").graph


def lowered_cnn():
    return passes.run(examples.find("small-cnn").build(), "lower").graph


def kernel_graph():
    kernel = passes.KernelBuilder({"z0": "s0", "z1": "s1"})
    a = kernel.op("Load", kernel.data("a"), name="load_a")
    b = kernel.op("Load", kernel.data("b"), name="load_b")
    power = kernel.op("Pow", kernel.op("Sub", a, b), kernel.scalar("two", 2))
    return kernel.output("y", kernel.op("Store", kernel.op("Sum", power, repeats=["s0", 1])))


def swap_operands(edit, name):
    node = edit.graph.node(name)
    edit.update(node, inputs=node.inputs[::-1])


def change(name, /, **fields):
    return lambda edit: edit.update(edit.graph.node(name), **fields)


def set_attrs(name, **attrs):
    return lambda edit: edit.update_attrs(edit.graph.node(name), **attrs)


def redescribe(name, **fields):
    def apply(edit):
        node = edit.graph.node(name)
        edit.set_output(node, 0, replace(node.outputs[0], **fields))

    return apply


def feed(source, reader, index=0):
    return lambda edit: edit.connect(source and edit.graph.node(source), edit.graph.node(reader), index)


def drop_a_result(edit):
    sink = edit.graph.node("out")
    edit.update(sink, inputs=sink.inputs[:-1])


def block_by_eight(edit):
    """The producer alone, so its own description is consistent."""
    node = edit.graph.node("conv2")
    edit.set_output(node, 0, stored_tensor("NCHW", (1, 20, 8, 8), "NC1HWC0", "float16", c0=8))


def claim_a_wrong_c0(edit):
    """Both ends, so the edge is consistent."""
    node = edit.graph.node("conv2")
    wrong = replace(node.tensors[0], shape=(1, 3, 8, 8, 8))
    edit.set_output(node, 0, wrong)
    edit.set_input_tensor(edit.graph.node("residual"), 0, wrong)


def fold_without_packing(edit):
    weights = edit.graph.producer(edit.graph.node("conv2"), 1)
    value = weights.attrs["value"].array()
    edit.update_attrs(weights, value=Constant.of(value.swapaxes(-1, -2)))


def read_a_missing_output(edit):
    relu = edit.graph.node("relu")
    edit.update(relu, inputs=[Input(edit.graph.node("scaled").port(1), relu.inputs[0].tensor)])


def split_without_the_tail(edit):
    redescribe("load_a", repeats=(parse("s0"), parse("4 * Ceiling(s1 / 4) - 3")))(edit)


VALUES = "The values differ"
WRONG = {
    "swapped operands": (operator_graph, lambda edit: swap_operands(edit, "sub"), VALUES),
    "swapped pieces": (operator_graph, lambda edit: swap_operands(edit, "joined"), VALUES),
    "inverse perm": (operator_graph, set_attrs("perm", value=Constant.of([2, 0, 1], "int32")), VALUES),
    "dropped transpose": (operator_graph, lambda edit: bypass(edit, "turn"), VALUES),
    "dropped relu": (operator_graph, lambda edit: bypass(edit, "relu"), VALUES),
    "dropped rounding": (operator_graph, lambda edit: bypass(edit, "full", "half"), VALUES),
    "dropped cast": (operator_graph, lambda edit: bypass(edit, "full"), "but half gives float16"),
    "wrong op": (operator_graph, change("sub", op="Add"), VALUES),
    "wrong axis": (operator_graph, set_attrs("total", axes=(1,)), VALUES),
    "constant slightly off": (
        operator_graph,
        set_attrs("scale", value=Constant.of(0.5005, "float32")),
        VALUES,
    ),
    "wrong producer": (operator_graph, feed("x", "neg"), VALUES),
    "dropped consumer": (operator_graph, feed(None, "sub", 1), "Nothing feeds input 1"),
    "dropped result": (operator_graph, drop_a_result, "had 3 results and now has 2"),
    "removed input": (operator_graph, lambda edit: edit.remove(edit.graph.node("y")), "loses this input"),
    "renumbered input": (operator_graph, set_attrs("y", index=5), "loses this input"),
    "cycle": (operator_graph, feed("relu", "sub"), "on a cycle"),
    "control cycle": (operator_graph, lambda e: e.add_control(*map(e.graph.node, ("total", "sub"))), "cycle"),
    "clashing name": (operator_graph, change("relu", name="neg"), "2 nodes have this name"),
    "missing output": (operator_graph, read_a_missing_output, "reads output 1 of scaled"),
    "wrong shape": (operator_graph, redescribe("relu", shape=(4, 4), origin_shape=(4, 4)), "but relu gives"),
    "C0 at one end": (lowered_cnn, block_by_eight, "but conv2 gives"),
    "C0 at both ends": (lowered_cnn, claim_a_wrong_c0, "takes [1,2,8,8,16]"),
    "transposed fractals": (lowered_cnn, fold_without_packing, VALUES),
    "shifted padding": (lowered_cnn, set_attrs("conv2", pads=(2, 0, 1, 1)), VALUES),
    "kernel: swapped operands": (kernel_graph, lambda edit: swap_operands(edit, "pow"), VALUES),
    "kernel: stride off by one": (kernel_graph, redescribe("load_a", strides=(parse("s1 + 1"), 1)), VALUES),
    "kernel: strides of the transpose": (
        kernel_graph,
        redescribe("load_b", strides=(1, parse("s0"))),
        VALUES,
    ),
    "kernel: store with gaps": (kernel_graph, redescribe("store", strides=(2, 0)), VALUES),
    "kernel: offset": (kernel_graph, set_attrs("load_a", offset=1), VALUES),
    "kernel: lost tail": (kernel_graph, split_without_the_tail, VALUES),
    "kernel: wrong reduce": (kernel_graph, change("sum", op="Mean"), VALUES),
    "kernel: wrong exponent": (kernel_graph, set_attrs("two", value="3"), VALUES),
    "kernel: narrowed": (kernel_graph, redescribe("sub", dtype="float16"), VALUES),
    "kernel: loop lost": (kernel_graph, change("sub", schedule=(0,)), "which its schedule lacks"),
    "kernel: no such axis": (kernel_graph, redescribe("sub", axes=(0, 7)), "names axis 7"),
    "kernel: short view": (kernel_graph, redescribe("sub", strides=(1,)), "2 repeats and 1 strides"),
    "kernel: output lost": (
        kernel_graph,
        lambda edit: edit.remove(edit.graph.node("y")),
        "loses this output",
    ),
}


def pass_with(mistake, graph_level):
    class Wrong(passes.Pass):
        level = graph_level

        def run(self, edit):
            def mark_all(number):
                for node in edit.graph.nodes:
                    edit.update(node, fields={"stream": number})
                edit.step("harmless")

            mark_all(1)
            mistake(edit)
            edit.step("the mistake")
            mark_all(2)

    return Wrong


@pytest.mark.parametrize(("build", "mistake", "words"), WRONG.values(), ids=WRONG)
def test_a_wrong_pass_is_caught_at_its_step(build, mistake, words):
    graph = build()
    known = passes.registry().extended([pass_with(mistake, graph.level)])
    run = passes.run(
        graph, "identity,wrong" if graph.level == "operator" else "wrong", check=True, known=known
    )
    assert run.error is None
    assert [step.title for step, check in run.checks.items() if check.has_error] == ["the mistake"]
    assert run.first_bad_step.title == "the mistake"
    assert any(words in each for each in errors(run.findings)), errors(run.findings)


def test_equal_weights_do_not_hide_a_wrong_layout():
    graph = passes.OperatorBuilder()
    x, w = graph.data("x", [2, 16]), graph.const("w", np.full((16, 16), 0.02), "float32")
    built = graph.outputs(graph.op("MatMul", x, w, shape=[2, 16]))
    known = passes.registry().extended([pass_with(set_attrs("matmul", transpose_x2=True), "operator")])
    run = passes.run(built, "wrong", check=True, known=known)
    assert run.checks[run.first_bad_step].status == "differs"
