"""The difference between two graphs, as steps."""

from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings

import passes
from passes import analysis, examples
from tests.analysis.diff.random_edits import disguised, edited, random_graph
from tests.support.onnx_text import loaded
from tests.support.random_graphs import kernel_graphs, operator_graphs
from tests.support.replaying import assert_steps_lead
from tests.support.samples import sample

seeded = settings(max_examples=12, suppress_health_check=list(HealthCheck))


def model(body, constants=""):
    return loaded(f"m (float[2,3] x) => (float[?,?] y) {f'<{constants}>' if constants else ''} {{ {body} }}")


def verdicts(found):
    assert_steps_lead(found)
    checker = analysis.Checker()
    return [(step.title, checker.check(step).status) for step in found.steps]


SWISH = "s = Sigmoid(x) a = Mul(x, s) t = Sigmoid(a) b = Mul(a, t) y = Neg(b)"
QUICK = "com.microsoft.QuickGelu<alpha={}>"
FUSED = "Sigmoid and Mul become one QuickGelu"


def test_a_tensor_name_parts_two_replacements_that_touch():
    after = model(f"a = {QUICK.format(2.0)}(x) b = {QUICK.format(1.0)}(a) y = Neg(b)")
    assert verdicts(passes.diff(model(SWISH), after)) == [(FUSED, "differs"), (FUSED, "same")]


def test_without_that_name_they_are_one():
    after = model(f"c = {QUICK.format(1.0)}(x) b = {QUICK.format(1.0)}(c) y = Neg(b)")
    assert verdicts(passes.diff(model(SWISH), after)) == [("4 ops become QuickGelu and QuickGelu", "same")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "a = Relu(x) b = Exp(a) y = Neg(b)",
            "t = Transpose(x) a = Relu(t) b = Exp(a) u = Transpose(b) y = Neg(u)",
        ),
        ("t = Transpose(x) a = Relu(t) y = Exp(a)", "a = Relu(x) t = Transpose(a) y = Exp(t)"),
        ("n = Neg(x) a = Tanh(n) b = Neg(a) y = Exp(b)", "b = Tanh(x) y = Exp(b)"),
    ],
)
def test_changes_that_only_hold_together_are_one_step(before, after):
    assert [status for _, status in verdicts(passes.diff(model(before), model(after)))] == ["same"]


def test_a_scale_that_goes_into_a_weight_is_one_step():
    before = model("a = Mul(x, w) b = Mul(a, k) y = Neg(b)", "float[3] w = {1, 2, 3}, float k = {2}")
    after = model("b = Mul(x, w) y = Neg(b)", "float[3] w = {2, 4, 6}")
    assert [status for _, status in verdicts(passes.diff(before, after))] == ["same"]


def test_a_branch_that_is_inlined_goes_with_its_subgraphs():
    branches = "then_branch = t () => (float[2,3] p) { p = Relu(x) },"
    branches += "else_branch = e () => (float[2,3] q) { q = Abs(x) }"
    before, after = (
        model(f"a = If<{branches}>(c) y = Neg(a)", "bool c = {1}"),
        model("a = Relu(x) y = Neg(a)"),
    )
    for found in passes.diff(before, after), passes.diff(after, before):
        assert [status for _, status in verdicts(found)] == ["same"]


def test_equal_graphs_have_no_steps():
    assert passes.diff(model(SWISH), model(SWISH)).steps == ()


@pytest.mark.parametrize("seed", range(15))
def test_steps_lead_through_random_edits_under_shuffled_names(seed):
    random = Random(seed)
    before = random_graph(random, 40)
    after, _ = disguised(edited(edited(before, random).graph, random).graph, random, reuse_names=seed % 2)
    assert_steps_lead(passes.diff(before, after))
    assert_steps_lead(passes.diff(before, random_graph(random, 30)))


@seeded
@given(operator_graphs())
def test_steps_are_recovered_from_the_ends_of_a_run(graph):
    for pipeline in "simplify,fuse", "o3{corrected=true}", "lower", "autofuse":
        assert_steps_lead(passes.diff(graph, passes.run(graph, pipeline).graph))


@seeded
@given(kernel_graphs())
def test_steps_are_recovered_from_the_ends_of_a_run_on_a_kernel(graph):
    for pipeline in "kernel-v1{corrected=true},cse", "tile-split{axis=z0}":
        assert_steps_lead(passes.diff(graph, passes.run(graph, pipeline).graph))


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda each: each.name)
def test_steps_are_recovered_from_each_example(example):
    graph = example.build()
    result = passes.run(graph, example.pipeline).graph
    assert_steps_lead(passes.diff(graph, result))
    assert_steps_lead(passes.diff(result, graph))


def diff_of(before, after):
    return passes.diff(*(passes.load(sample(f"onnx/{name}.onnx")) for name in (before, after)))


@pytest.mark.parametrize(
    "names",
    [
        ("unet_bn_ts", "unet_basic"),
        ("unet_bn_ts", "unet_all"),
        ("gpt2_ts", "gpt2_ext"),
        ("llama_dynamo", "llama_ext"),
    ],
)
def test_each_step_of_onnxruntime_keeps_the_values(names):
    assert {status for _, status in verdicts(diff_of(*names))} == {"same"}


@pytest.mark.parametrize("name", ["unet_qdq", "unet_qop"])
def test_steps_lead_to_a_quantized_model(name):
    assert_steps_lead(diff_of("unet_ts", name))


def test_a_blocked_convolution_is_the_same_node_in_another_format():
    found = diff_of("unet_bn_ts", "unet_all")
    convolutions = [each for each in found.matches if each.before.op == "Conv2D"]
    assert len(convolutions) == Counter(node.op for node in found.before.nodes)["Conv2D"] == 6
    assert all(each.after.name.startswith((each.before.name[:3], "y_")) for each in convolutions)
    assert found.summary.formats == {("ND", "NC1HWC0"): 7}


def test_like_steps_between_two_dumps_share_a_title():
    paths = (sample(f"ge/ge_proto_000{number}_afterUBMatch.txt.gz") for number in (26, 46))
    found = passes.diff(*map(passes.load, paths))
    assert_steps_lead(found)
    assert [number for _, number in Counter(step.kind for step in found.steps).most_common(2)] == [54, 53]
    assert not any(analysis.check_step(step, compare_values=False).has_error for step in found.steps)
