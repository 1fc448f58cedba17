"""Ops that are met in the compiler's dumps and have no namesake in ONNX."""

import numpy as np
import pytest

import passes
from passes import ops
from passes.ir import Tensor
from tests.ops.harness import computed, node, shapes
from tests.support.samples import sample

FUSION_DUMP = "ge/ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt.gz"


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("MatMulV3", [(8, -1), (5, 8)], {"transpose_x1": True, "transpose_x2": True}, [(-1, 5)]),
        ("GEMM", [(2, 3), (5, 3), (2, 5), (1,), (1,)], {"transpose_b": True}, [(2, 5)]),
        ("AddRmsNorm", [(-1, 5, 8)] * 2 + [(8,)], {"outputs": 3}, [(-1, 5, 8), (-1, 5, 1), (-1, 5, 8)]),
        ("TensorMove", [(-1, 3)], {}, [(-1, 3)]),
        ("AscendQuant", [(-1, 3)], {}, [(-1, 3)]),
        ("AscendDequant", [(-1, 3), (3,)], {}, [(-1, 3)]),
        ("ConvScaleBiasHost", [(), (1, 64, 1, 1)], {}, [(64,)]),
        ("Unique", [(64,)], {"outputs": 2}, [(-1,), (64,)]),
    ],
)
def test_shape(op, inputs, attrs, expected):
    assert shapes(op, *inputs, **attrs) == expected


@pytest.mark.parametrize(
    ("settings", "image"),
    [
        ({}, (100, 120)),
        ({"crop": 1, "crop_size_h": 50, "crop_size_w": 60}, (50, 60)),
        (
            {"resize": 1, "resize_output_h": 8, "resize_output_w": 9, "padding": 1, "top_padding_size": 2},
            (10, 9),
        ),
    ],
)
def test_aipp_crops_resizes_and_pads(settings, image):
    x, y = Tensor.plain("uint8", (5, 100, 120, 3), "NHWC"), Tensor.plain("float16", (1, 3, 1, 1), "NCHW")
    assert shapes("Aipp", x, outputs=[y], aipp={"aipp_mode": 1, **settings}) == [(5, 3, *image)]


def test_quantising_rounds_and_saturates():
    (steps,) = computed("AscendQuant", np.float32([-99, 0.26, 99]), scale=2.0, offset=3.0)
    np.testing.assert_array_equal(steps, np.int8([-128, 4, 127]), strict=True)


def test_add_rms_norm_also_gives_the_factor_and_the_sum():
    x = np.float32([[1, -1]])
    results = computed("AddRmsNorm", x, x, np.float32([3, 5]), outputs=3, epsilon=0.0)
    assert [each.tolist() for each in results] == [[[3, -5]], [[0.5]], [[2, -2]]]


def test_a_product_whose_factors_are_not_described_keeps_its_shapes():
    with pytest.raises(ops.Unsupported, match="not described as a matrix"):
        ops.infer(node("MatMulV3", (), ()))


def test_every_op_of_a_dump_with_aipp_is_confirmed_and_follows_a_new_batch():
    graph = passes.load(sample(FUSION_DUMP))
    for each in (each for each in graph.nodes if each.op == "Aipp" or each.op.endswith("Host")):
        assert [(r.dtype, r.shape) for r in ops.infer(each)] == [
            (t.dtype, t.model_shape) for t in each.tensors
        ]
    run = passes.run(graph, "set-input-shape{input=data shape=5,224,224,3},infer-shape{corrected=true}")
    assert [str(each) for each in run.findings] == []
    (sink,) = (each for each in run.graph.nodes if each.op == "NetOutput")
    assert sink.inputs[0].tensor.model_shape == (5, 1000, 1, 1)
