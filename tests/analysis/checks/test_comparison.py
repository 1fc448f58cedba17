"""Two graphs on the same inputs, tensor by tensor."""

import numpy as np
import pytest

import passes
from passes import Port, examples
from passes.analysis import Checker, pair_tensors
from passes.analysis.checks.values import tolerance
from tests.analysis.checks.test_verdicts import chain
from tests.support import kernels
from tests.support.checking import bypass, step_of
from tests.support.onnx_text import parsed


def changed(graph, name, op):
    return step_of(graph, lambda edit: edit.update(edit.graph.node(name), op=op))


def statuses(comparison):
    return {each.name: each.status for each in comparison.tensors}


def test_a_difference_shows_from_where_it_arises():
    step = changed(chain("Tanh", "Neg", "Exp", shape=[3]), "n1", "Identity")
    x = np.array([0.5, -2, 1], np.float32)
    comparison = Checker({"x": x}).compare(step.before, step.after)
    assert statuses(comparison) == {"x": "same", "n0": "same", "n1": "differs", "n2": "differs"}
    first = comparison.first
    assert (comparison.agree, first.name, first.index) == (False, "n1", (1,))
    assert (first.before, first.after) == pytest.approx((np.tanh(2), -np.tanh(2)))
    assert (first.largest_error, first.relative_error, first.cosine) == pytest.approx((2 * np.tanh(2), 2, -1))
    np.testing.assert_allclose(comparison.elements("after", first.pair.after), np.tanh(x))


def test_a_tensor_that_is_gone_is_paired_with_the_one_in_its_place():
    step = step_of(chain("Relu", "Abs", "Neg"), lambda edit: bypass(edit, "n1"))
    comparison = Checker().compare(step.before, step.after)
    gone, kept = (step.before.node(name).port() for name in ("n1", "n0"))
    assert comparison.pair_of("before", gone).after == kept
    assert comparison.pair_of("after", kept).before == kept
    assert comparison.agree is True


def test_graphs_of_two_files_are_paired_as_the_caller_says():
    before, after = chain("Neg", "Abs"), chain("Identity", "Neg", "Abs")
    matched = {before.node(old).id: after.node(new).id for old, new in [("n0", "n1"), ("n1", "n2")]}
    comparison = Checker().compare(before, after, pair_tensors(before, after, matched))
    assert statuses(comparison) == {"n0": "same", "n1": "same", "n2": "same"}


def test_results_that_rest_on_made_up_elements_do_not_agree_for_sure():
    graph = chain("Mystery", "Neg")
    comparison = Checker().compare(graph, graph)
    assert comparison.agree is None
    assert comparison.tensors[-1].reason == "there is no evaluation for the op Mystery of n0"


def test_sizes_that_the_later_graph_fixes_are_taken_for_both():
    run = passes.run(chain("Neg", shape=["n", 3]), "set-input-shape{input=x shape=11,3},infer-shape")
    comparison = Checker().compare(run.input, run.graph)
    assert (comparison.agree, comparison.inputs["x"].shape) == (True, (11, 3))


def test_layouts_are_compared_in_origin_terms():
    example = examples.find("small-cnn")
    run = passes.run(example.build(), example.pipeline)
    assert set(statuses(Checker().compare(run.input, run.graph)).values()) == {"same"}


def test_the_trial_of_a_verdict_shows_its_difference():
    step = changed(chain("Relu6", shape=[50]), "n0", "Relu")
    checker = Checker()
    trial = checker.check(step).trial
    assert checker.compare(step.before, step.after).agree is True
    comparison = checker.compare(step.before, step.after, trial=trial)
    assert (comparison.agree, comparison.trials[trial]) == (False, "seeded, large")


def test_kernels():
    kernel, load = kernels.loaded()
    step = changed(kernels.stored(kernel, kernel.op("Neg", load)), "neg", "Abs")
    comparison = Checker().compare(step.before, step.after)
    assert (comparison.first.name, comparison.agree) == ("neg", False)
    loaded, negated = (comparison.elements("before", Port(step.before.node(n).id)) for n in ("load", "neg"))
    np.testing.assert_array_equal(negated, -loaded)


def test_large_arrays_are_measured_in_parts_with_the_same_result(monkeypatch):
    precise = np.random.default_rng(0).normal(size=(7, 9))
    before, after = precise.astype(np.float32), precise.astype(np.float32)
    after[5, 2] += 0.5
    after[1, 1] += 0.25
    whole = tolerance.Tolerance().measure(before, after, precise, is_result=True)
    monkeypatch.setattr(tolerance, "_CHUNK", 4)
    in_parts = tolerance.Tolerance().measure(before, after, precise, is_result=True)
    assert (whole.worst.element, whole.is_too_far) == ((5, 2), True)
    assert in_parts[:-1] == whole[:-1]
    assert in_parts.cosine == pytest.approx(whole.cosine)


def from_text(text, opset=18):
    model = parsed(text)
    model.opset_import[0].version = opset
    return passes.from_bytes(model.SerializeToString(), "model.onnx")


def test_both_sides_get_the_same_random_draws_and_the_results_are_not_said_to_agree():
    text = "g (float[n, 3] x) => (float[n, 3] y) { [noise] r = RandomNormalLike(x) [sum] y = Add(x, r) }"
    comparison = Checker().compare(from_text(text, 15), from_text(text, 20))
    assert statuses(comparison) == {"x": "same", "noise": "same", "sum": "same"}
    assert comparison.tensors[-1].reason == "the op onnx.RandomNormalLike of noise draws at random"
    assert comparison.agree is None


@pytest.mark.parametrize(("target", "first"), [("-1, 3", None), ("3, -1", "target")])
def test_a_constant_in_place_of_a_computed_shape_counts_only_if_its_reader_differs(
    target, first, monkeypatch
):
    if first is None:  # Nothing is run again in float64 for the sake of integers.
        monkeypatch.delattr("passes.evaluation.precision.in_float64")
    start = "g (float[4, 3] x) => (float[?, ?] y) {"
    end = "[reshape] y = Reshape(x, t) }"
    before = from_text(f"{start} [target] t = Shape(x) {end}")
    after = from_text(f"{start} [target] t = Constant<value = int64[2] {{{target}}}>() {end}")
    matched = {before.node(name).id: after.node(name).id for name in ("x", "target", "reshape")}
    found = Checker().compare(before, after, pair_tensors(before, after, matched)).first
    assert (found and found.name) == first
