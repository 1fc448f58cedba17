"""Each op of ours, written as ONNX from its meaning, gives in onnxruntime what our evaluation gives."""

import numpy as np
import onnx
import pytest

from passes import ops
from passes.files.onnx_writer import one_node_model
from passes.files.onnx_writer.meanings import MEANINGS
from passes.ir import Graph, Header, Tensor
from tests.files.test_onnx_model import run_in_onnxruntime
from tests.ops.harness import node

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def ints(*values):
    return np.array(values, np.int32)


X, Y, IMAGE, ROW = floats(2, 3, 4), floats(2, 3, 4), floats(2, 4, 7, 4), floats(4)
ONE, WHOLE, DIVISORS = np.int32(1), ints(-7, 7, -7, 6), ints(2, -2, -2, 3)
WINDOW = {"ksize": (1, 3, 2, 1), "strides": (1, 2, 2, 1), "data_format": "NHWC"}
CONVOLVES = {"strides": (1, 2, 1, 1), "pads": (1, 0, 2, 1)}

CASES = [
    *[(op, [X], {}) for op in ("Square", "Relu6", "Expm1", "ZerosLike", "OnesLike", "Rank", "Size", "Shape")],
    *[(op, [X], {}) for op in ("StopGradient", "LeakyRelu", "SoftmaxV2", "Gelu", "ReFormat", "onnx.Softmax")],
    *[(op, [abs(X)], {}) for op in ("Rsqrt", "Log1p")],
    *[(op, [X, Y], {}) for op in ("AddV2", "RealDiv", "SquaredDifference", "NotEqual", "Maximum", "AddN")],
    *[(op, [X, Y], {}) for op in ("FloorDiv", "FloorMod", "Mod")],
    *[(op, [WHOLE, DIVISORS], {}) for op in ("FloorDiv", "FloorMod", "TruncateDiv", "AddN")],
    ("IdentityN", [X, WHOLE], {"outputs": 2}),
    ("Mul", [X, Y.astype(np.float16)], {}),
    ("Gelu", [X], {"approximate": "tanh"}),
    ("Cast", [X], {"dst_type": 3}),
    ("Exp", [X], {"base": 2.0, "scale": 0.5, "shift": 1.0}),
    ("Log", [abs(X)], {"base": 10.0, "shift": 1.0}),
    ("Eltwise", [X, Y], {"coeff": (2.0, -3.0)}),
    ("Eltwise", [X, Y, -X], {"mode": 2}),
    ("ClipByValue", [X, -abs(ROW), abs(ROW)], {}),
    ("ClipByValue", [X, np.float32(1), np.float32(-1)], {}),
    ("Elu", [X], {"alpha": 0.3, "scale": 2.0}),
    ("Elu", [X], {"alpha": 0.3, "input_scale": 0.5}),
    ("Select", [np.array([True, False]), X, Y], {}),
    ("BiasAdd", [X, floats(3)], {"data_format": "NCHW"}),
    ("BiasAdd", [X, ROW], {}),
    ("Reshape", [X, ints(0, -1)], {}),
    ("Squeeze", [X[:1, :1]], {}),
    ("SqueezeV2", [X[:1, :1]], {"axis": (-2,)}),
    ("ExpandDims", [X, ONE], {}),
    ("UnsqueezeV2", [X], {"axis": (0, -1)}),
    ("Transpose", [X, ints(2, 0, -2)], {}),
    ("Fill", [ints(2, 3), np.float32(4)], {}),
    ("Range", [ints(1), ints(9), ints(3)], {}),
    ("BroadcastToD", [ROW], {"shape": (2, 4)}),
    ("Tile", [X, ints(2)], {}),
    ("TileD", [ROW], {"multiples": (2, 3)}),
    ("PadD", [X], {"paddings": ((0, 1), (2, 0), (1, 3))}),
    ("PadV3", [ROW, ints(1, 2), floats(1)], {}),
    ("MirrorPad", [ROW, ints((1, 2))], {"mode": "REFLECT"}),
    ("Concat", [ONE, X, Y], {}),
    ("ConcatV2", [ONE, ONE, np.int32(0)], {}),
    ("Pack", [X, Y], {"axis": -1}),
    ("Unpack", [X], {"axis": 1, "outputs": 3}),
    ("SplitD", [X], {"split_dim": 2, "outputs": 2}),
    ("SplitVD", [X], {"split_dim": -1, "size_splits": (1, -1), "outputs": 2}),
    ("Slice", [X, ints(1, 0, 1), ints(1, -1, 2)], {}),
    ("StridedSlice", [X, ints(1, 0), ints(2, 0), ints(1, -1)],
     {"shrink_axis_mask": 1, "begin_mask": 2, "end_mask": 2}),
    ("StridedSlice", [X, ints(0, 0, 1), ints(0, 0, 3), ints(1, 1, 1)],
     {"ellipsis_mask": 1, "new_axis_mask": 2}),
    ("StridedSliceD", [X], {"begin": (-1,), "end": (0,), "strides": (1,), "shrink_axis_mask": 1}),
    ("Gather", [X, ints(1)], {}),
    ("GatherV2D", [X, ints(3, 0)], {"axis": 2}),
    ("GatherNd", [X, ints((1, 2))], {}),
    ("Trilu", [X, ONE], {}),
    ("ArgMaxV2", [X, ONE], {}),
    ("ArgMinD", [X], {"dimension": -1, "dtype": 9}),
    ("ReduceSum", [X, ints()], {}),
    ("ReduceMeanD", [X], {"axes": ()}),
    ("ReduceProd", [X, ONE], {"keep_dims": True}),
    ("ReduceAll", [X > -1, ints(2)], {}),
    ("ReduceAnyD", [X > 1], {"axes": (0, 1)}),
    ("CumsumD", [X], {"axis": 1, "exclusive": True, "reverse": True}),
    *[(op, [X], {"axes": axes}) for op in ("SoftmaxV2", "LogSoftmaxV2") for axes in ((1,), (1, 2), (0, 2))],
    ("MatMulV2", [X[0], Y[0], floats(3)], {"transpose_x2": True}),
    ("GEMM", [X[0], Y[0], floats(3, 3), floats(1), floats(1)], {"transpose_b": True}),
    ("AscendQuant", [X], {"scale": 9.0, "offset": 3.0, "sqrt_mode": True}),
    ("AscendQuant", [X], {"scale": 9.0, "offset": -1.0, "round_mode": "Trunc"}),
    ("AscendDequant", [(IMAGE * 99).astype(np.int32), ROW], {"relu_flag": True}),
    ("BatchMatMul", [X, Y], {"adj_x1": True}),
    ("FullyConnection", [IMAGE, floats(3, 4, 7, 4), floats(3)], {"num_output": 3}),
    ("FullyConnection", [X, floats(4, 5)], {"num_output": 5, "axis": 2, "transpose": True}),
    ("LayerNorm", [X, ROW, ROW], {"begin_norm_axis": -1, "outputs": [Tensor.plain("float32", [-2])] * 3}),
    ("BatchNorm", [IMAGE, ROW, ROW, ROW, abs(ROW)], {"is_training": False}),
    *[(op, [X], {"value": 1.5, "scale": 1.7}) for op in ("Adds", "Muls", "Swish")],
    ("AddCustom", [X, Y], {}),
    ("Conv2DV2", [floats(1, 2, 5, 5), floats(4, 2, 3, 3)], {"strides": (1, 1, 2, 1), "pad_mode": "SAME"}),
    ("Conv2D", [IMAGE, floats(3, 2, 2, 6), floats(6)], {**CONVOLVES, "groups": 2}),
    ("Conv2D", [IMAGE, floats(3, 2, 4, 6)], {**CONVOLVES, "padding": "SAME"}),
    ("MaxPool", [IMAGE], {**WINDOW, "padding": "VALID"}),
    ("AvgPool", [IMAGE], {**WINDOW, "padding": "SAME"}),
    ("AvgPoolV2", [IMAGE], {**WINDOW, "pads": (1, 1, 0, 1), "exclusive": False, "ceil_mode": True}),
    ("Pooling", [IMAGE], {"window": (3, 3), "stride": (2, 2), "pad": (1, 1, 1, 1), "mode": 1}),
    ("Pooling", [IMAGE], {"global_pooling": True}),
]  # fmt: skip


def written(op, inputs, attrs, opset=18):
    values = [np.asarray(each) for each in inputs]
    graph, one = Graph.of(header=Header(attrs={"onnx_opset": opset})), node(op, *values, **attrs)
    return one, values, *one_node_model(graph, one, values)


@pytest.mark.parametrize("opset", [7, 12, 21])
@pytest.mark.parametrize(("op", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_the_meaning_is_kept(op, inputs, attrs, opset):
    one, values, model, feed = written(op, inputs, attrs, opset)
    onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    for actual, expected in zip(run_in_onnxruntime(model, **feed), ops.evaluate(one, values), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "opset"),
    [
        ("Unsqueeze", [X], {"axes": (0,)}, 9),
        ("Unsqueeze", [X], {"axes": (-1,)}, 11),
        ("Relu", [WHOLE], {}, 14),
        ("LayerNorm", [X, ROW], {}, 17),
        ("Gelu", [X], {}, 20),
        ("onnx.RMSNormalization", [X, ROW], {}, 23),
    ],
)
def test_the_opset_rises_only_as_far_as_it_must(op, inputs, attrs, opset):
    assert written(op, inputs, attrs, 9)[2].opset_import[0].version == opset


def test_every_op_that_can_be_evaluated_can_be_written():
    ours = {op for op in ops.evaluation.by_op if not op.startswith("onnx.")}
    assert ours - MEANINGS.keys() == set()


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "reason"),
    [
        ("Aipp", [X], {}, "no counterpart"),
        ("onnx.Invented", [X], {}, "no op Invented"),
        ("MirrorPad", [ROW, ints((1, 2))], {"mode": "SYMMETRIC"}, "no mode symmetric"),
        ("Sqrt", [WHOLE], {}, "does not take int32"),
        ("Mul", [WHOLE, ROW], {}, "mixes int32 with float32"),
    ],
)
def test_what_onnx_cannot_say_is_unsupported(op, inputs, attrs, reason):
    with pytest.raises(ops.Unsupported, match=reason):
        written(op, inputs, attrs)
