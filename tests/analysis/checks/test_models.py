"""Verdicts on ONNX models: real ones, and small ones with what real ones have."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import passes
from passes.analysis import Checker
from tests.analysis.checks.test_lowering import LIGHT
from tests.evaluation.test_evaluate import MODELS
from tests.support.capped import capped_command
from tests.support.checking import assert_sound, bypass, step_of, verdict
from tests.support.onnx_text import loaded
from tests.support.samples import minilm, sample
from tests.sweep.score import verdicts


def turned(op, into):
    return lambda edit: edit.update(next(each for each in edit.graph.nodes if each.op == op), op=into)


def test_a_residual_add_of_minilm_turned_into_a_sub():
    name = "/encoder/layer.1/attention/output/Add"
    check = verdict(passes.load(minilm()), lambda edit: edit.update(edit.graph.node(name), op="Sub"))
    assert (check.counterexample.output, check.counterexample.reaches) == (name, "last_hidden_state")
    assert check.failing_inputs["attention_mask"].sum() == 15


@pytest.mark.parametrize("name", ["llama_dynamo", "unet_bn_ts"])
def test_a_sample_of_edits_gets_the_right_verdicts(name):
    found = list(verdicts(sample(f"onnx/{name}.onnx"), each=2, seed=0))
    assert [fault for *_, fault in found if fault] == []
    assert {kind for kind, *_ in found} == {"harmful", "harmless"}


@pytest.mark.parametrize(
    ("model", "op"),
    [
        ("If, which reads from outside", "Exp"),
        ("If, which reads from outside", "Neg"),
        ("Scan, backwards along axis 1", "Tanh"),
        ("a function that calls another", "Sigmoid"),
    ],
)
def test_an_edit_in_a_subgraph(model, op):
    assert verdict(loaded(MODELS[model]), turned(op, "Sin")).status == "differs"


def test_a_branch_that_never_runs_is_not_called_the_same():
    graph = loaded("""g (float[2] x) => (y) { c = Constant<value=bool {1}>()
        y = If(c) <then_branch = a () => (p) { p = Exp(x) }, else_branch = b () => (q) { q = Neg(x) }> }""")
    assert verdict(graph, turned("Neg", "Sin")).reason.startswith("no input that was tried runs the subgraph")


def test_a_difference_that_dies_out_is_the_same_with_a_note():
    graph = loaded("g (float[9] x) => (y) { [a] a = Neg(x)  [b] b = Tanh(a)  [c] y = Abs(b) }")
    check = verdict(graph, turned("Neg", "Identity"))
    assert (check.status, check.note) == ("same", "a differs, but the difference ends at c")


def test_a_difference_that_ends_at_an_unknown_op_is_still_one():
    graph = loaded("g (float[9] x) => (float[9] y) { a = Neg(x)  [m] y = own.Mystery(a) }")
    reaches = verdict(graph, turned("Neg", "Identity")).counterexample.reaches
    assert reaches.startswith("m, past which it cannot be followed")


def test_half_precision_does_not_survive_bfloat16():
    graph = loaded("g (float16[4] x) => (y) { [a] a = Cast<to=16>(x)  [b] y = Cast<to=10>(a) }")
    assert verdict(graph, lambda edit: bypass(edit, "b", "a")).status == "differs"


def test_twins_that_are_merged_are_the_same():
    weights = ", ".join(map(str, range(16)))
    graph = loaded(f"""g (float16[4,4] x) => (y) <float16[4,4] w = {{{weights}}}> {{
        h = Tanh(x)  a = MatMul(h, w)  b = MatMul(h, w)  y = Concat<axis=0>(a, b) }}""")
    run = passes.run(graph, "lower", check=True)
    assert_sound(run)
    assert {run.checks[each].status for each in run.steps if "fusion" in each.pass_name} == {"same"}


@pytest.mark.parametrize(("dropped", "status"), [(None, "same"), ("epsilon", "differs"), ("bias", "differs")])
def test_folding_a_batch_norm_differs_only_if_it_is_done_wrong(dropped, status):
    def fold(edit):
        norm = next(each for each in edit.graph.nodes if each.op == "BatchNorm")
        conv = edit.graph.producer(norm, 0)
        nodes = [edit.graph.producer(conv, 1), edit.graph.producer(conv, 2), *edit.graph.producers(norm)[1:]]
        weight, bias, gamma, beta, mean, variance = (each.attrs["value"].array() for each in nodes)
        factor = gamma / np.sqrt(variance + norm.attrs["epsilon"] * (dropped != "epsilon"))
        folded = weight * factor[:, None, None, None], (bias * (dropped != "bias") - mean) * factor + beta
        for node, array in zip(nodes, folded, strict=False):
            edit.update(node, attrs={"value": passes.Constant.of(array)})
        bypass(edit, norm.name)

    assert verdict(passes.load(sample("onnx/unet_bn_ts.onnx")), fold).status == status


class Claim(passes.Pass):
    """Says that every Transpose gives [2,3]."""

    only_shapes = True

    def run(self, edit):
        node = next(each for each in edit.graph.nodes if each.op.startswith("Transpose"))
        edit.update(node, outputs=[replace(node.tensors[0], shape=(2, 3), origin_shape=None)])
        edit.step("Claim", "")


def test_an_inferred_shape_must_be_the_real_one():
    graph = loaded("g (float[2,3] x) => (y) { [t] t = Transpose(x)  y = Neg(t) }")
    run = passes.run(graph, "claim", known=passes.Registry((Claim,)), check=True)
    assert "t was of shape [3,2] and is now said to be [2, 3]" in str(run.checks[run.steps[0]].findings[-1])


def test_a_step_is_not_blamed_for_a_wrong_shape_in_the_file():
    assert_sound(passes.run(loaded(MODELS["a declared shape that is wrong"]), "infer-symbolic", check=True))


def test_the_callers_tolerance_decides_at_the_results():
    graph = loaded("g (float[9] x) => (y) <float k = {1.001}> { [m] m = Mul(x, k)  y = Identity(m) }")
    step = step_of(graph, lambda edit: bypass(edit, "m"))
    statuses = [Checker(rtol=rtol).check(step).status for rtol in (None, 1e-4, 1e-2)]
    assert statuses == ["differs", "differs", "same"]


def test_weights_that_exceed_the_memory_are_read_one_by_one(tmp_path):
    """The process has 512 MiB, and the model 640 MiB. All layers share one stretch of the side file."""
    weight = numpy_helper.from_array(np.random.default_rng(0).random((2048, 2048), np.float32) / 1024)
    nodes, weights = [], []
    for at in range(40):
        weights.append(
            onnx.TensorProto(name=f"w{at}", dims=weight.dims, data_type=weight.data_type, data_location=1)
        )
        for key, value in {"location": "weights", "offset": 4 * at, "length": len(weight.raw_data)}.items():
            weights[-1].external_data.add(key=key, value=str(value))
        nodes.append(helper.make_node("MatMul", [f"t{at}", f"w{at}"], [f"t{at + 1}"]))
    (tmp_path / "weights").write_bytes(weight.raw_data + bytes(160))
    ends = [[helper.make_tensor_value_info(f"t{at}", 1, shape)] for at, shape in ((0, [1, 2048]), (40, None))]
    (tmp_path / "m.onnx").write_bytes(
        helper.make_model(helper.make_graph(nodes, "g", *ends, weights)).SerializeToString()
    )
    status, output = capped_command("run", tmp_path / "m.onnx", "-p", "infer-shape", "--check")
    assert (status, output.splitlines()[-1]) == (
        0,
        "Values: same in 40 steps, differ in 0, not checked in 0.",
    )


def with_rows_for_columns(graph):
    """The verdict on swapping H and W in the filter of the first 3 x 3 convolution."""

    def swap(edit):
        filters = ((node, *node.inputs[1]) for node in graph.nodes if node.op == "Conv2D")
        node, source, tensor = next(each for each in filters if each[2].model_shape.count(3) >= 2)
        order = [1, 0, 2, 3] if tensor.origin_format == "HWCN" else [0, 1, 3, 2]
        edit.connect(edit.add("swap", "TransposeD", [source], [tensor], {"perm": order}), node, 1)

    return verdict(graph, swap)


def test_equal_weights_hide_no_wrong_layout():
    check = with_rows_for_columns(
        passes.run(passes.load(LIGHT / "light_squeezenet.onnx"), "infer-shape").graph
    )
    assert "differ once weights that are all equal are seeded" in check.findings[-1].message


def test_missing_weights_hide_no_wrong_layout():
    graph = passes.load(sample("ge/ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt.gz"))
    assert with_rows_for_columns(graph).status == "differs"
