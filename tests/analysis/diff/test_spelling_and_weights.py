"""What is no change between two ONNX files, and what must not pass for none."""

import numpy as np
import onnx
import pytest

import passes
from tests.support.onnx_text import loaded, parsed
from tests.support.samples import minilm


def with_weight(body, weight):
    model = parsed(f"m (float[1,1,8,8] x) => (float[?,?,?,?] y) {{ {body} }}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    return model


def graph_of(body, weight=None):
    model = with_weight(body, np.ones((1, 1, 4, 4), np.float32) if weight is None else weight)
    return passes.from_bytes(model.SerializeToString(), "model.onnx")


def told(found):
    return [str(each) for change in found.changes.values() for each in change.differences]


def test_a_shape_that_is_only_annotated_is_no_change():
    model = parsed("m (float[2,3] x) => (float[2,3] y) { a = Relu(x) y = Neg(a) }")
    bare, annotated = (
        passes.from_bytes(each.SerializeToString(), "m.onnx")
        for each in (model, onnx.shape_inference.infer_shapes(model))
    )
    assert not passes.diff(bare, annotated)
    assert passes.diff(bare, annotated, bookkeeping=True).changed == ["a"]
    assert "a" in passes.diff(bare, passes.run(bare, "infer-shape").graph).changed


def test_the_shape_of_an_input_is_a_change():
    graphs = (loaded(f"m (float[{size},3] x) => (float[?,3] y) {{ y = Relu(x) }}") for size in ("n", 2))
    assert passes.diff(*graphs).changed == ["x"]


def test_quantizing_minilm_changes_only_its_three_tables():
    found = passes.diff(passes.load(minilm()), passes.load(minilm("model_quantized.onnx")))
    assert not found.summary.shapes
    assert len(found.changed) == 6


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize(
    ("attribute", "differs"),
    [
        ('auto_pad="NOTSET"', False),
        ("group=1", False),
        ("dilations=[1,1]", False),
        ("kernel_shape=[4,4]", False),
        ("kernel_shape=[3,3]", True),
        ("dilations=[2,2]", True),
    ],
)
def test_a_default_that_is_spelt_out_is_no_change(op, attribute, differs):
    plain, spelt = graph_of(f"y = {op}(x, w)"), graph_of(f"y = {op}<{attribute}>(x, w)")
    assert passes.diff(plain, spelt).differs == passes.diff(spelt, plain).differs == differs


def test_tensor_names_find_an_inserted_node_among_renumbered_ones():
    def chain(ops):
        names = [f"t{at}" for at in range(len(ops))]
        model = parsed("m (float[8] x) => (float[8] y) { y = Identity(x) }")
        del model.graph.node[:]
        inputs = ["x", *(tensor for _, tensor in ops)]
        for (op, tensor), source, name in zip(ops, inputs, names, strict=False):
            model.graph.node.append(onnx.helper.make_node(op, [source], [tensor], f"op_{name}"))
        return passes.from_bytes(model.SerializeToString(), "m.onnx")

    ops = list(zip(["Relu", "Neg", "Abs", "Tanh"] * 2, "abcdefgy", strict=True))
    found = passes.diff(chain(ops), chain([*ops[:6], ("Exp", "extra"), *ops[6:]]))
    assert (found.added, found.removed, found.changed) == (["op_t6"], [], [])


def test_a_changed_weight_says_how_many_elements_differ_where_and_by_how_much():
    weight = np.ones((1, 1, 4, 4), np.float32)
    weight[0, 0, 3, 1:3] = 1.25, 3
    assert told(passes.diff(graph_of("y = Conv(x, w)"), graph_of("y = Conv(x, w)", weight))) == [
        "value: f32[1, 1, 4, 4] with 1.0 at [0,0,3,2] → f32[1, 1, 4, 4] with 3.0 at [0,0,3,2]; "
        "2 of 16 elements differ, by up to 2"
    ]


def test_weights_that_cannot_be_read_are_not_called_equal(tmp_path):
    model = with_weight("y = Conv(x, w)", np.ones((1, 1, 4, 4), np.float32))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    (tmp_path / "m.data").unlink()
    with pytest.warns(UserWarning, match="is missing"):
        found = passes.diff(graph_of("y = Conv(x, w)"), passes.load(tmp_path / "m.onnx"))
    assert found.not_compared == ["w"]
    assert found.headline == "no difference found, but 1 constant not compared"
