"""`lower` keeps the values of whole models, with their data really packed."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import passes
from passes import examples
from passes.analysis.checks import check_run
from tests.support.checking import assert_sound

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"
WITH_VALUES = ["squeezenet", "shufflenet"]
OTHERS = ["bvlc_alexnet", "densenet121", "inception_v1", "inception_v2", "resnet50", "vgg19", "zfnet512"]


@pytest.mark.parametrize("name", WITH_VALUES + OTHERS)
def test_no_false_error_on_a_light_model(name):
    run = passes.run(passes.load(LIGHT / f"light_{name}.onnx"), "lower")
    run = check_run(run, compare_values=name in WITH_VALUES)
    assert run.error is None
    assert_sound(run)
    if name in WITH_VALUES:
        assert {check.status for step, check in run.checks.items() if step.pass_name != "infer-shape"} == {
            "same"
        }


def small_cnn(random):
    """No number of channels fills its blocks."""
    shapes = {
        "w1": (20, 3, 3, 3), "b1": (20,), "scale": (20,), "shift": (20,), "mean": (20,), "w2": (20, 5, 3, 3),
        "w3": (18, 20, 1, 1), "dense": (10, 18), "bias": (10,),
    }  # fmt: skip
    weights = {name: random.normal(0, 0.4, shape) for name, shape in shapes.items()}
    weights["variance"] = random.uniform(0.5, 2, 20)
    nodes = [
        helper.make_node("Conv", ["image", "w1", "b1"], ["conv1"], pads=[1, 1, 1, 1]),
        helper.make_node("BatchNormalization", ["conv1", "scale", "shift", "mean", "variance"], ["norm"]),
        helper.make_node("Relu", ["norm"], ["relu"]),
        helper.make_node("Conv", ["relu", "w2"], ["grouped"], pads=[1, 1, 1, 1], group=4),
        helper.make_node("Add", ["grouped", "relu"], ["residual"]),
        helper.make_node("MaxPool", ["residual"], ["pool"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Conv", ["pool", "w3"], ["features"]),
        helper.make_node("GlobalAveragePool", ["features"], ["average"]),
        helper.make_node("Flatten", ["average"], ["flat"]),
        helper.make_node("Gemm", ["flat", "dense", "bias"], ["scores"], transB=1),
    ]
    described = {"image": [2, 3, 10, 8], "features": [2, 18, 5, 4], "scores": [2, 10]}
    image, *results = (
        helper.make_tensor_value_info(k, onnx.TensorProto.FLOAT, v) for k, v in described.items()
    )
    initializers = [numpy_helper.from_array(each.astype(np.float32), name) for name, each in weights.items()]
    graph = helper.make_graph(nodes, "cnn", [image], results, initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def test_a_small_cnn_gives_onnxruntimes_outputs_before_and_after_lower():
    random = np.random.default_rng(0)
    model = small_cnn(random).SerializeToString()
    inputs = {"image": random.normal(size=(2, 3, 10, 8)).astype(np.float32)}
    expected = onnxruntime.InferenceSession(model).run(None, inputs)

    run = passes.run(passes.from_bytes(model, "cnn.onnx"), "lower", check=True)
    assert_sound(run)
    convolutions = [node for node in run.graph.nodes if node.op == "Conv2D"]
    formats = [tuple(each.tensor.format for each in node.inputs[:2]) for node in convolutions]
    assert formats == [("NC1HWC0", "FRACTAL_Z")] * 3
    assert run.graph.producer(convolutions[0], 1).attrs["value"].array().shape == (9, 2, 16, 16)
    for graph in (run.input, run.graph):
        for actual, wanted in zip(passes.evaluate(graph, inputs), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-4)


def test_the_example_keeps_its_activations_blocked_and_its_outputs_the_same():
    example = examples.find("small-cnn")
    run = passes.run(example.build(), example.pipeline)
    assert [node.op for node in run.graph.producers(run.graph.node("residual"))] == ["Conv2D", "Relu"]
    inputs = {"image": np.random.default_rng(0).normal(size=(1, 3, 8, 8)).astype(np.float16)}
    (before,), (after,) = (passes.evaluate(graph, inputs) for graph in (run.input, run.graph))
    assert before.sum() == pytest.approx(1, abs=0.01)
    np.testing.assert_array_equal(before, after)
