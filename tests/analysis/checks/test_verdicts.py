"""What a check says, and what it rightly keeps quiet about."""

from dataclasses import replace

import numpy as np
import pytest

import passes
from passes import ops
from passes.analysis import Checker, check_input, check_step
from passes.ir import Constant, Input
from tests.support import kernels
from tests.support.checking import assert_sound, bypass, errors, step_of, verdict
from tests.support.operator_graphs import Sketch, blocked, plain


def chain(*op_names, shape=(2, 3), dtype="float32"):
    graph = Sketch()
    value = graph.data("x", shape, dtype)
    for index, op in enumerate(op_names):
        value = graph.like(op, f"n{index}", value)
    return graph.outputs(value)


def without(graph, *names):
    return verdict(graph, lambda edit: bypass(edit, *names))


def test_the_three_sentences():
    graph = chain("Identity", "Neg", "Mystery")
    assert without(graph, "n0").sentence == "same values on 3 inputs"
    assert without(graph, "n1").sentence == "differs"
    assert without(graph, "n2").sentence == (
        "not checked: there is no evaluation for the op Mystery of n2; "
        "the step can be checked once that op has one"
    )


def test_a_counterexample_gives_sizes_output_index_and_both_values():
    check = without(chain("Neg", shape=["batch", 3]), "n0")
    example = check.counterexample
    assert (example.sizes, example.output, example.index) == ({"batch": 2}, "n0", (1, 1))
    assert example.before == -example.after != 0
    values = f"was {example.before} and is now {example.after}"
    assert errors(check.findings) == [f"error: out: The values differ: with batch = 2, n0[1,1] {values}."]


@pytest.mark.parametrize(
    "graph",
    [chain("Relu", "Abs", "Mystery"), chain("Identity", "Neg", "Identity", "Abs")],
    ids=["what is above", "what is below"],
)
def test_a_rewrite_may_rely_on(graph):
    assert without(graph, "n1").status == "same"


def test_a_rewrite_may_rely_on_a_constant_that_it_leaves_behind():
    graph = Sketch()
    ones = graph.const("ones", np.ones(64), "float32")
    built = graph.outputs(graph.like("Mul", "mul", graph.data("x", [64]), ones), ones)
    assert without(built, "mul").status == "same"


def test_a_fault_that_shows_only_at_size_one():
    graph = Sketch()
    built = graph.outputs(graph.op("Squeeze", graph.data("x", ["n", 3]), name="squeeze"))
    assert without(built, "squeeze").counterexample.sizes == {"n": 1}


@pytest.mark.parametrize(
    ("outer", "inner", "status"),
    [
        ("float32", "float16", "differs"), ("float16", "bfloat16", "differs"),
        ("bfloat16", "float16", "differs"),
        ("float64", "float32", "differs"), ("int32", "int8", "differs"), ("int64", "int32", "differs"),
        ("int32", "float32", "differs"), ("int8", "uint8", "same"), ("float16", "float32", "same"),
        ("int8", "int32", "same"), ("bool", "int8", "same"),
    ],
)  # fmt: skip
def test_a_round_trip_shows_if_it_narrows(outer, inner, status):
    graph = Sketch()
    built = graph.outputs(
        graph.cast("back", graph.cast("there", graph.data("x", [4, 4], outer), inner), outer)
    )
    assert without(built, "back", "there").status == status


def test_a_dump_without_weights_is_checked_on_seeded_ones():
    graph = Sketch()
    x = graph.input("x", plain("float16", (1, 18, 2, 2)))
    described = plain("float16", (4, 18, 1, 1))
    w = graph.edit.add("w", "Const", (), [described], {"value": Constant("float16", described.shape)})
    conv = graph.op("Conv2D", x, w, shape=(1, 4, 2, 2), strides=[1] * 4, pads=[0] * 4, data_format="NCHW")
    run = passes.run(graph.outputs(conv), "assign-formats", check=True)
    assert [check.sentence for check in run.checks.values()] == ["same values on 3 inputs"]


def test_a_tensor_that_is_too_large_names_the_limit():
    check = without(chain("Neg", shape=(100_000, 100_000)), "n0")
    assert check.reason == "x has more than 134,217,728 elements; set-input-shape can make it smaller"


def test_results_that_are_all_nan_are_no_evidence():
    graph = Sketch()
    root = graph.like("Sqrt", "root", graph.const("c", [-1.0], "float32"))
    run = passes.run(graph.outputs(root), "constant-folding", check=True)
    assert "NaN" in run.checks[run.steps[0]].reason


def test_after_the_first_step_the_work_follows_the_change_and_not_the_graph(monkeypatch):
    graph = chain(*["Neg"] * 500, "Identity", "Identity", *["Neg"] * 500)
    first = step_of(graph, lambda edit: bypass(edit, "n500"))
    second = step_of(first.after, lambda edit: edit.update(edit.graph.node("n501"), op="StopGradient"))
    checker, computed, evaluate = Checker(), set(), ops.evaluate_in_origin_terms
    assert checker.check(first).status == "same"
    monkeypatch.setattr(
        ops, "evaluate_in_origin_terms", lambda node, *rest: computed.add(node.name) or evaluate(node, *rest)
    )
    monkeypatch.delattr(passes.Graph, "nodes")
    assert checker.check(second).status == "same"
    assert computed == {"n501"}


def test_a_graph_without_a_sink_is_compared_at_its_loose_ends():
    graph = Sketch()
    graph.like("Neg", "last", graph.data("x", [3]))
    assert (
        verdict(graph.graph, lambda edit: edit.update(edit.graph.node("last"), op="Abs")).status == "differs"
    )


def test_neighbours_that_flatten_everything_excuse_no_rewrite():
    assert without(chain("Relu", "Neg", "Relu", "Tanh", "Mystery"), "n3").reason.startswith(
        "the step's inputs are all zero"
    )


def test_a_kernel_without_an_output_is_compared_at_its_loose_ends():
    kernel, load = kernels.loaded()
    kernel.op("Abs", kernel.op("Neg", load))
    graph = kernel.graph
    assert without(graph, "neg").status == "same"
    assert verdict(graph, lambda edit: edit.update(graph.node("abs"), op="Neg")).status == "differs"
    assert "has no Output" in without(graph, "abs").reason


def test_a_difference_that_a_long_kernel_washes_out():
    kernel, value = kernels.loaded()
    for op in ("Neg", *["Sigmoid"] * 30):
        value = kernel.op(op, value)
    assert without(kernels.stored(kernel, value), "neg").counterexample.output == "sigmoid"


def test_a_kernel_whose_sizes_must_divide():
    kernel, load = kernels.loaded({"z0": "s0 / 4"})
    graph = kernels.stored(kernel, kernel.op("Abs", kernel.op("Abs", load)))
    assert without(graph, "abs").sentence == "same values on 1 input"


def described(given, taken):
    """x → identity → out, where the sink has its own idea of what it reads."""
    graph = Sketch()
    graph.edit.add(
        "out", "NetOutput", [Input(graph.like("Identity", "copy", graph.input("x", given)).port(), taken)]
    )
    return graph.graph


@pytest.mark.parametrize(
    ("taken", "severities"),
    [
        (plain(format="ND"), []),
        (plain(shape=(-1, 3, 4, 4)), []),
        (plain(shape=(-2,)), []),
        (plain(shape=(48,)), ["note"]),
        (passes.Tensor("float32", ()), ["note"]),
        (plain("float32"), ["error"]),
        (blocked(), ["error"]),
        (replace(plain(), origin_shape=(1, 3, 4, 5)), ["error"]),
    ],
)
def test_the_ends_of_an_edge(taken, severities):
    assert [finding.severity for finding in check_input(described(plain(), taken))] == severities


def test_a_fault_of_the_input_is_reported_once_even_if_a_pass_moves_it():
    graph = described(plain(), plain("float32"))
    step = step_of(graph, lambda edit: bypass(edit, "copy"))
    assert len(check_input(graph)) == 1
    assert check_step(step).findings == ()


def test_a_new_shape_on_its_way_through_the_graph_is_no_error():
    run = passes.run(chain("Neg", "Abs"), "set-input-shape{input=x shape=5,7},infer-shape", check=True)
    assert_sound(run)
    assert run.checks[run.steps[-1]].note == "the inferred shapes are the real ones"
    assert all(check_step(step) == check for step, check in run.checks.items())


def test_a_loop_through_next_iteration_is_no_cycle():
    graph = Sketch()
    merge = graph.like("Merge", "merge", graph.data("x", [2]), None)
    graph.edit.connect(graph.like("NextIteration", "next", merge), merge, 1)
    assert check_input(graph.outputs(merge)) == []


def test_nonsense_from_a_plugin_is_said_and_not_raised():
    check = verdict(chain("Neg"), lambda edit: edit.update(edit.graph.node("n0"), outputs=["float32"]))
    assert check.sentence.startswith("not checked: the step leaves a graph that the checks cannot read")
    assert [finding.severity for finding in check.findings] == ["warning"]


@pytest.mark.parametrize(("name", "said"), [("logits", "logits"), ("191", "the tensor 191")])
def test_a_result_that_is_named_by_a_number_is_not_taken_for_the_size_of_the_difference(name, said):
    example = passes.analysis.Counterexample({}, "relu", (0,), 0.0, 5.0, reaches=name)
    assert str(example) == f"relu[0] was 0.0 and is now 5.0, and the difference reaches {said}"
