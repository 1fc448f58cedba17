"""A rule gives all that is knowable when values, dims or ranks are missing, and no more."""

import numpy as np
import pytest

from passes import ops
from passes.ir import Tensor
from tests.ops.harness import node, shapes

ANY = (-2,)


def unknown(*shape):
    return Tensor.plain("int64", shape)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("StridedSliceV2", [(512, 4), [0], unknown(1), [0]], {}, (-1, 4)),
        ("StridedSliceV2", [(512, 4), unknown(-2), unknown(-2), [1]], {}, (512, -1)),
        ("StridedSliceV2", [(512, 4), [0], [4], [0], unknown(1)], {}, (-1, 4)),
        ("StridedSliceV2", [(512, 4), [0], [9], unknown(1)], {}, (-1, 4)),
        ("StridedSliceV2", [ANY, [0], [9], [1]], {}, None),
        ("Slice", [(8, 4), unknown(2), [2, -1]], {}, (2, -1)),
        ("Reshape", [(6, 4), unknown(3)], {}, (-1, -1, -1)),
        ("Reshape", [(6, 4), unknown(1)], {}, (24,)),
        ("Reshape", [(6, 4), unknown(-1)], {}, None),
        ("Expand", [(3, 1), unknown(3)], {}, (-1, 3, -1)),
        ("Expand", [(3, 1), unknown(-1)], {}, None),
        ("Range", [0, unknown(), 1], {}, (-1,)),
        ("Range", [0.0, (), 0.5], {}, (-1,)),
        ("Fill", [unknown(2), 1.0], {}, (-1, -1)),
        ("Tile", [(0, 3), unknown(2)], {}, (0, -1)),
        ("PadV3", [(2, 3), unknown(-1)], {}, (-1, -1)),
        ("PadV3", [ANY, [0, 0, 1, 1]], {}, (-1, -1)),
        ("onnx.Pad", [(2, 3), unknown(2), None, [1]], {}, (2, -1)),
        ("onnx.Resize", [(1, 3, 8, 8), None, (2,)], {"axes": (2, 3)}, (1, 3, -1, -1)),
        ("onnx.Resize", [ANY, None, None, [1, 3, 8, 8]], {}, (1, 3, 8, 8)),
        ("SplitV", [(6, 4), unknown(1), 0], {}, (-1, 4)),
        ("ConcatD", [ANY, (2, 3), ANY, ANY, ANY], {"concat_dim": 0}, (-1, 3)),
        ("ConcatV2", [(2, 3), (2, 4), unknown()], {}, (2, 7)),
        ("Flatten", [ANY], {}, (-1, -1)),
        ("Squeeze", [(-1, 1)], {}, None),
        ("SqueezeV3", [(2, 1, 3), unknown(1)], {}, (2, 3)),
        ("UnsqueezeV3", [(2, 3), unknown(1)], {}, (-1, -1, -1)),
        ("TransposeD", [ANY], {"perm": (1, 0)}, (-1, -1)),
        ("Transpose", [(2, 3), unknown(2)], {}, (-1, -1)),
        ("ReduceSum", [(1, 3), unknown(1)], {"keep_dims": True}, (1, -1)),
        ("ReduceSumD", [ANY], {"axes": ()}, ()),
        ("ReduceSumD", [ANY], {"axes": (7,)}, None),
        ("onnx.Conv", [ANY, (8, 3, 5)], {}, (-1, 8, -1)),
        ("MatMulV2", [ANY, (3, 5)], {}, (-1, 5)),
        ("BatchMatMulV2", [ANY, (3, 5)], {}, None),
        ("onnx.TopK", [(2, 9), unknown(1)], {}, (2, -1)),
        ("onnx.OneHot", [(2,), unknown(), (2,)], {}, (2, -1)),
        ("onnx.NonZero", [ANY], {}, (-1, -1)),
        ("GatherElements", [ANY, (2, 3)], {}, (2, 3)),
    ],
)
def test_shape(op, inputs, attrs, expected):
    assert shapes(op, *inputs, **attrs) == [expected]


@pytest.mark.parametrize("op", ["GatherNd", "BatchMatMulV2", "Reshape", "Expand", "ExpandDims"])
def test_a_dtype_is_known_without_the_rank(op):
    (result,) = ops.infer(node(op, Tensor.plain("float16", ANY), unknown(-2)))
    assert (result.dtype, result.shape) == ("float16", None)


def test_a_backward_slice_from_far_before_the_start_differs_between_onnx_and_tensorflow():
    far = np.iinfo(np.int64).min
    assert shapes("StridedSliceV2", (5,), [-99], [far], [0], [-1]) == [(1,)]
    assert shapes("StridedSlice", (5,), [-99], [far], [-1]) == [(0,)]
