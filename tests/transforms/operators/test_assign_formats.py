from pathlib import Path

import numpy as np
import onnx
import pytest

import passes
from passes import OperatorBuilder, examples, ops
from passes.ir.order import ancestry, topological

PIPELINE = "infer-shape,assign-formats"


def weights(*shape):
    return np.random.default_rng(0).uniform(0.5, 1, shape).astype(np.float32)


def conv(graph, x, *filter_shape, data_format="NCHW", **attrs):
    w = graph.const("w_conv", weights(*filter_shape))
    return graph.op(
        "Conv2D", x, w, name="conv", strides=[1] * 4, pads=[0] * 4, data_format=data_format, **attrs
    )


def result_of(graph):
    values = {}
    for node in topological(graph):
        inputs = [source and values[source.node][source.output] for source, _ in node.inputs]
        if node.op == "NetOutput":
            return inputs[0]
        if node.op == "Data":
            values[node.id] = [weights(*(3 if dim < 0 else dim for dim in node.outputs[0].shape))]
        else:
            values[node.id] = (
                [node.attrs["value"].array()] if node.op == "Const" else ops.evaluate(node, inputs)
            )
    raise AssertionError("the graph has no NetOutput")


def assigned(builder, result):
    """The run, after checking that it computes the same values and that infer-shape agrees with it."""
    run = passes.run(builder.outputs(result), PIPELINE)
    assert run.error is None, run.error.traceback or str(run.error)
    np.testing.assert_allclose(result_of(run.graph), result_of(run.stages[0].after), rtol=1e-5)
    again = passes.run(run.graph, PIPELINE)
    assert not again.steps
    assert not again.findings
    return run


def formats(run, name):
    node = run.graph.node(name)
    return [each.format for each in (*(tensor for _, tensor in node.inputs), node.outputs[0])]


def refusal(run, name):
    return next(each.why.reason for each in run.stages[-1].refusals if each.node.name == name)


def test_one_convolution():
    example = examples.find("one-convolution")
    run = passes.run(example.build(), "infer-shape,assign-formats")
    assert [step.title for step in run.stages[1].steps] == ["Store conv in blocked formats"]
    assert [(node.name, *(each.shape for each in node.outputs)) for node in run.graph.nodes] == [
        ("x", (1, 18, 2, 2)),
        ("x_to_5hd", (1, 2, 2, 2, 16)),
        ("w", (16, 18, 1, 1)),
        ("w_to_fz", (2, 1, 16, 16)),
        ("conv", (1, 1, 2, 2, 16)),
        ("conv_to_nchw", (1, 16, 2, 2)),
        ("out",),
    ]
    assert run.graph.producer(run.graph.node("out")).name == "conv_to_nchw"


@pytest.mark.parametrize(
    ("data_format", "shape", "filter_shape", "filter_origin"),
    [("NCHW", [-1, 6, 4, 5], (8, 3, 2, 2), "NCHW"), ("NHWC", [2, 4, 5, 6], (2, 2, 3, 8), "HWCN")],
)
def test_nd_tensors_first_get_lettered_origins(data_format, shape, filter_shape, filter_origin):
    graph = OperatorBuilder()
    run = assigned(
        graph, conv(graph, graph.data("x", shape), *filter_shape, data_format=data_format, groups=2)
    )
    (_, image), (_, filters) = run.graph.node("conv").inputs
    assert (image.origin_format, image.shape[1:]) == (data_format, (1, 4, 5, 16))
    assert (filters.origin_format, filters.groups, filters.shape) == (filter_origin, 2, (4, 1, 16, 16))
    assert [phase.title for phase in run.steps[-1].phases] == ["Name the axes", "Block"]


def test_a_three_dimensional_convolution():
    graph = OperatorBuilder()
    x, w = graph.data("x", [1, 3, 2, 3, 4]), graph.const("w", weights(5, 3, 2, 2, 2))
    run = assigned(graph, graph.op("onnx.Conv", x, w, name="conv"))
    assert formats(run, "conv") == ["NDC1HWC0", "FRACTAL_Z_3D", "NDC1HWC0"]


def test_batch_norm_blocks_its_vectors_along_the_channels():
    graph = OperatorBuilder()
    vectors = [graph.const(name, weights(20)) for name in ("scale", "offset", "mean", "variance")]
    x = graph.data("x", [2, 20, 3, 3])
    norm = graph.op("BatchNorm", x, *vectors, name="norm", data_format="NCHW", is_training=False)
    run = assigned(graph, graph.op("GlobalAveragePool", norm, name="pool"))
    assert {tensor.shape for _, tensor in run.graph.node("norm").inputs[1:]} == {(1, 2, 1, 1, 16)}
    assert formats(run, "pool") == ["NC1HWC0", "NC1HWC0"]


@pytest.mark.parametrize(
    ("op", "data_format", "shape", "expected"),
    [
        ("AddN", "NCHW", (1, 4, 4, 4), "NC1HWC0"),
        ("Mul", "NCHW", (4, 1, 1), "NC1HWC0"),
        ("Mul", "NHWC", (4, 4), "NC1HWC0"),
        ("BiasAdd", "NCHW", (4,), "NC1HWC0"),
        ("Mul", "NCHW", (), "ND"),
        ("Mul", "NCHW", (4,), None),
        ("Mul", "NCHW", (1, 1, 4, 4), None),
    ],
)
def test_an_elementwise_op_follows_its_producer_unless_the_channels_broadcast(
    op, data_format, shape, expected
):
    graph = OperatorBuilder()
    filter_shape = (4, 4, 1, 1) if data_format == "NCHW" else (1, 1, 4, 4)
    image = conv(graph, graph.data("x", [1, 4, 4, 4]), *filter_shape, data_format=data_format)
    run = assigned(
        graph,
        graph.op(op, image, graph.const("other", weights(*shape)), name="node", data_format=data_format),
    )
    if expected:
        assert formats(run, "node") == ["NC1HWC0", expected, "NC1HWC0"]
    else:
        assert "cannot be broadcast" in refusal(run, "node")


def test_matrix_products_and_what_follows_them():
    graph = OperatorBuilder()
    x, w, bias = graph.data("x", [2, 5, 20]), graph.const("w", weights(20, 18)), graph.const("b", weights(18))
    relu = graph.op("Relu", graph.op("BatchMatMulV2", x, w, name="product"), name="relu")
    run = assigned(graph, graph.op("Add", relu, bias, name="add"))
    assert formats(run, "product") + formats(run, "relu") == ["FRACTAL_NZ"] * 5
    assert run.graph.node("relu").outputs[0].shape == (2, 2, 1, 16, 16)
    assert "cannot be broadcast" in refusal(run, "add")


def test_each_way_to_decline():
    graph = OperatorBuilder()
    x, line = graph.data("x", [1, 4, 4, 4]), graph.data("line", [1, 4, 4])
    graph.op("Relu", x, name="unled")
    graph.op("Relu", graph.op("Mystery", x), name="unknown")
    graph.op("onnx.Conv", line, graph.const("w", weights(4, 4, 1)), name="thin")
    graph.op("BatchMatMulV2", line, graph.const("v", weights(4)), name="vector")
    graph.op("Cast", conv(graph, x, 4, 4, 1, 1), name="narrow", dst_type=2)
    run = passes.run(graph.graph, f"{PIPELINE},assign-formats")
    expected = {
        "unled": "no producer",
        "unknown": "infer-shape",
        "thin": "rank 4 or 5",
        "vector": "not a matrix",
        "narrow": "different block sizes",
        "conv": "already",
    }
    for name, words in expected.items():
        assert words in refusal(run, name)


def test_lowering_keeps_resnet_blocked_from_the_first_convolution_to_the_last():
    model = Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"
    run = passes.run(passes.load(model), "lower")
    assert run.error is None
    graph = run.graph
    convolutions = [node for node in topological(graph) if node.op == "Conv2D"]
    assert [formats(run, node.name) for node in convolutions] == [["NC1HWC0", "FRACTAL_Z", "NC1HWC0"]] * 53
    upstream = [graph.node(each) for each in ancestry(graph, [convolutions[-1]], control=False)]
    plain = [node.op for node in upstream if node.outputs[0].format not in ("NC1HWC0", "FRACTAL_Z")]
    assert plain == ["Data"]
