import pytest

import passes
from benchmarks import awkward
from passes.analysis import InferredShapes, file_op, search
from passes.ir import Editor
from passes.ops.symbolic.derivation import Derivation
from tests.support.onnx_text import loaded
from tests.support.samples import sample

MODEL = """
g (float[n, 6] x, float[?, 6] other) => (float[n, ?] y, float[?, ?] z) {
    [turn] t = Transpose<perm = [1, 0]>(x)
    [dense] d = MatMul(x, t)
    [last] y = Relu(d)
    [unnamed] z = Relu(other)
}"""


def shape(shapes, name):
    return [str(dim) for dim in shapes.outputs(shapes.graph.node(name).id)[0].shape]


def test_a_dim_is_a_number_a_named_size_or_unknown():
    shapes = InferredShapes(loaded(MODEL))
    assert (shape(shapes, "last"), shape(shapes, "unnamed")) == (["n", "n"], ["None", "6"])


def test_an_edit_reaches_the_shapes_downstream():
    graph = loaded(MODEL)
    edit, dense = Editor(graph), graph.node("dense")
    edit.update(dense, inputs=dense.inputs[::-1])
    before = InferredShapes(graph)
    after = InferredShapes(edit.graph, before)
    assert (shape(before, "last"), shape(after, "last")) == (["n", "n"], ["6", "6"])
    assert {graph.node(each).name for each in after.differing(before)} == {"dense", "last"}


@pytest.mark.parametrize("name", ["gpt2_ts", "lstm_ts"])
def test_following_a_run_gives_what_starting_afresh_gives(name):
    graph = passes.load(sample(f"onnx/{name}.onnx"))
    shapes = InferredShapes(graph)
    for step in passes.run(graph, "simplify").steps[::40]:
        shapes = InferredShapes(step.after, shapes)
        assert InferredShapes(step.after).differing(shapes) == []


def test_a_node_has_the_op_of_its_file_until_a_pass_gives_it_another():
    graph = loaded(MODEL)
    dense = graph.node("dense")
    assert (dense.op, file_op(dense)) == ("BatchMatMulV2", "MatMul")
    assert search(graph, "op:MatMul") == search(graph, "op:BatchMatMulV2") == [dense]
    assert file_op(Editor(graph).update(dense, op="Mul")) == "Mul"


def test_a_step_beside_a_wide_sink_does_not_read_its_inputs_again(tmp_path, monkeypatch):
    step = passes.run(passes.load(awkward.fan(50, tmp_path / "fan.onnx")), "infer-shape").steps[20]
    before, read, original = InferredShapes(step.before), [], Derivation.input
    monkeypatch.setattr(Derivation, "input", lambda *given: read.append(given) or original(*given))
    InferredShapes(step.after, before)
    assert len(read) == 2
