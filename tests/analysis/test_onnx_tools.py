"""Other tools as passes, with the plugins of the manual."""

import re
from collections import Counter
from pathlib import Path

import onnx
import pytest

import passes
from passes import analysis, examples
from tests.support.onnx_text import computing_ops, loaded
from tests.support.samples import minilm, sample

MANUAL = Path(__file__).parents[2] / "docs" / "other-tools.md"
PLUGINS = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL.read_text(), re.DOTALL))
CHAIN = "m (float[2,3] x) => (float[2,3] y) { a = Exp(x) b = Neg(a) c = Tanh(b) d = Abs(c) y = Add(d, x) }"


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for name, text in PLUGINS.items():
        (folder / name).write_text(text)
    return passes.load_plugins([folder / name for name in PLUGINS])


def run_of(function, graph, **options):
    kind = passes.onnx_pass(function)
    return passes.run(graph, kind.name, known=passes.Registry((kind,)), **options)


@pytest.mark.parametrize("name", ["ort-extended", "script-optimize", "slim"])
def test_a_plugin_of_the_manual_stands_between_our_passes(known, name):
    graph = passes.load(sample("onnx/unet_bn_ts.onnx"))
    run = passes.run(graph, f"infer-shape,{name},infer-shape", known=known, check=True)
    assert run.error is None
    own = [step for step in run.steps if step.pass_name == name]
    assert own
    assert {run.checks[step].status for step in own} == {"same"}
    assert "BatchNorm" not in computing_ops(run.graph)


def test_minilm_through_onnxruntime_and_with_a_planted_fault(known):
    graph = passes.load(minilm())
    run = passes.run(graph, "ort-extended", known=known, check=True)
    titles = Counter(step.title.partition(" become one ")[2] for step in run.steps)
    assert (titles["LayerNorm"], titles["BiasGelu"], titles["FusedMatMul"]) == (13, 6, 6)
    assert {check.status for check in run.checks.values()} == {"same"}

    model = onnx.load_from_string(passes.to_bytes(run.graph, "model.onnx"))
    norm = [node for node in model.graph.node if node.op_type == "LayerNormalization"][3]
    norm.input[1], norm.input[2] = norm.input[2], norm.input[1]
    stage = passes.diff(graph, passes.from_bytes(model.SerializeToString(), "swapped.onnx")).as_steps("swap")
    checker = analysis.Checker()
    (faulty,) = (step for step in stage.steps if checker.check(step).status != "same")
    assert [each.node.name for each in faulty.changes.values() if each.mark == "added"] == [norm.name]
    assert checker.compare_stage(stage).first.name == norm.name


def drop_abs(model):
    for node in model.graph.node:
        node.op_type = "Identity" if node.op_type == "Abs" else node.op_type
    return model


def test_a_wrong_tool_is_caught_and_shrunk():
    run = run_of(drop_abs, loaded(CHAIN), check=True)
    assert (run.first_bad_step.pass_name, run.first_bad_step.title) == ("drop-abs", "Abs becomes Identity")
    shrunk = analysis.shrink(
        run.input, run.pipeline, known=passes.Registry((type(run.pipeline.groups[0][0]),))
    )
    assert computing_ops(shrunk.graph) == ["Abs"]


def test_a_tool_that_changes_nothing_makes_no_step():
    def idle(model):
        return model

    for graph in loaded(CHAIN), examples.find("small-cnn").build():
        run = run_of(idle, passes.run(graph, "infer-shape").graph)
        assert (run.error, run.steps, run.graph) == (None, [], run.input)


def test_a_function_that_returns_no_model_fails_in_words():
    def in_place(model):
        model.doc_string = "edited"

    assert run_of(in_place, loaded(CHAIN)).error.cause.endswith("an onnx.ModelProto, and returned None")
