"""Values of the ops that ONNX's cases do not reach, and how evaluation honours formats."""

from dataclasses import replace

import numpy as np
import pytest

from passes import ops
from passes.formats import pack, stored_tensor
from passes.ir import Tensor
from tests.ops.harness import computed, node

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
IMAGE = np.random.default_rng(0).normal(size=(2, 17, 5, 5)).astype(np.float32)
GRID = np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3)
PLAIN = Tensor.plain("float32", IMAGE.shape, "NCHW")
BLOCKED = stored_tensor("NCHW", IMAGE.shape, "NC1HWC0", "float32")


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("StridedSlice", [X, [1, 0], [2, 0], [1, -1]],
         {"shrink_axis_mask": 1, "begin_mask": 2, "end_mask": 2},
         X[1, ::-1]),
        ("StridedSlice", [X, [0, 0, 1], [0, 0, 3], [1, 1, 1]], {"ellipsis_mask": 1, "new_axis_mask": 2},
         X[..., None, 1:3]),
        ("StridedSliceD", [X], {"begin": (-1,), "end": (0,), "strides": (1,), "shrink_axis_mask": 1}, X[-1]),
        ("Slice", [X, [1, 0, 1], [1, -1, 2]], {}, X[1:2, :, 1:3]),
        ("Pack", [X, X + 1], {"axis": -1}, np.stack([X, X + 1], -1)),
        ("Gather", [X, [1]], {}, X[1:]),
        ("GatherV2", [X, [[3], [0]], 2], {"batch_dims": 1}, np.stack([X[0, :, 3:], X[1, :, :1]])),
        ("Select", [[True, False], X, -X], {}, np.stack([X[0], -X[1]])),
        ("BiasAdd", [X, X[0, :, 0]], {"data_format": "NCHW"}, X + X[0, :, :1]),
        ("BiasAdd", [X, X[0, 0]], {}, X + X[0, 0]),
        ("Eltwise", [X, X], {"coeff": (2.0, -3.0)}, -X),
        ("Eltwise", [X, X], {"mode": 0}, X * X),
        ("Exp", [X], {"base": 2.0, "scale": 0.5, "shift": 1.0}, 2 ** (X / 2 + 1)),
        ("Div", [[-7, 7], [2, 2]], {}, [-3, 3]),
        ("FloorDiv", [[-7, 7], [2, 2]], {}, [-4, 3]),
        ("ReduceProd", [[[1, 2], [3, 4]], [0, 1]], {}, 24),
        ("SoftmaxV2", [X * 0], {"axes": (1, 2)}, np.full(X.shape, 1 / 12)),
        ("PadV3", [[1, 2], [1, 2], 9], {}, [9, 1, 2, 9, 9]),
        ("Pad", [[[5]], [[1, 0], [0, 1]]], {}, [[0, 0], [5, 0]]),
        ("Pooling", [GRID], {"window": (2, 2), "stride": (2, 2)}, [[[[4, 5], [7, 8]]]]),
        ("Pooling", [GRID], {"window": (2, 2), "stride": (2, 2), "mode": 1}, [[[[2, 3.5], [6.5, 8]]]]),
        ("FullyConnection", [GRID, np.ones((2, 1, 3, 3)), [1.0, 2.0]], {"num_output": 2}, [[[[37]], [[38]]]]),
        ("Rank", [X], {}, 3),
    ],
)  # fmt: skip
def test_value(op, inputs, attrs, expected):
    (result,) = computed(op, *inputs, **attrs)
    assert result.shape == np.shape(expected)
    np.testing.assert_allclose(result, expected, rtol=1e-6)


def test_unpack_gives_one_output_for_each_index():
    np.testing.assert_array_equal(computed("Unpack", X, axis=1, outputs=3), X.swapaxes(0, 1))


def test_a_missing_value_and_a_division_by_zero_are_told():
    with pytest.raises(ops.Unsupported, match="value of input 0"):
        ops.evaluate(node("Relu", (2,)), [None])
    with pytest.raises(ops.Invalid, match="divided by 0"):
        computed("Div", [1], [0])


def test_convolution_gives_the_same_in_every_layout():
    filters = np.random.default_rng(1).normal(size=(20, 17, 3, 3)).astype(np.float32)
    attrs = {"strides": (1, 1, 2, 1), "pads": (1, 0, 2, 1), "data_format": "NCHW"}
    (plain,) = computed("Conv2D", IMAGE, filters, **attrs)

    last = [IMAGE.transpose(0, 2, 3, 1), filters.transpose(2, 3, 1, 0)]
    (channels_last,) = computed("Conv2D", *last, strides=(1, 2, 1, 1), pads=(1, 0, 2, 1))
    np.testing.assert_allclose(channels_last.transpose(0, 3, 1, 2), plain, atol=1e-5)

    fractal = stored_tensor("NCHW", filters.shape, "FRACTAL_Z", "float32")
    result = stored_tensor("NCHW", plain.shape, "NC1HWC0", "float32")
    blocked = node("Conv2D", BLOCKED, fractal, outputs=[result], **attrs)
    (stored,) = ops.evaluate(blocked, [pack(IMAGE, BLOCKED), pack(filters, fractal)])
    np.testing.assert_allclose(stored, pack(plain, result), atol=1e-5)


def test_trans_data_really_moves_the_elements():
    (stored,) = ops.evaluate(node("TransData", PLAIN, outputs=[BLOCKED]), [IMAGE])
    padded = np.pad(IMAGE, [(0, 0), (0, 15), (0, 0), (0, 0)])
    np.testing.assert_array_equal(stored, padded.reshape(2, 2, 16, 5, 5).transpose(0, 1, 3, 4, 2))


def test_a_dynamic_dim_is_read_off_the_data_unless_the_format_pads_it():
    dynamic = stored_tensor("NCHW", [-1, 17, -1, 5], "NC1HWC0", "float32")
    back = node("TransData", dynamic, outputs=[Tensor.plain("float32", [-2], "NCHW")])
    np.testing.assert_array_equal(ops.evaluate(back, [pack(IMAGE, BLOCKED)])[0], IMAGE)

    padded = stored_tensor("NCHW", [2, -1, 5, 5], "NC1HWC0", "float32")
    with pytest.raises(ops.Unsupported, match="pads a dynamic dim"):
        ops.evaluate(node("Relu", padded, outputs=[padded]), [pack(IMAGE, BLOCKED)])


def test_a_transpose_between_formats_acts_on_what_is_stored():
    last = replace(PLAIN, format="NHWC", shape=(2, 5, 5, 17))
    transpose = node("TransposeD", PLAIN, outputs=[last], perm=(0, 2, 3, 1))
    assert ops.infer(transpose)[0].shape == IMAGE.shape
    np.testing.assert_array_equal(ops.evaluate(transpose, [IMAGE])[0], IMAGE.transpose(0, 2, 3, 1))


def test_an_input_takes_the_shape_that_its_consumer_describes():
    assert ops.evaluate(node("Relu", (6, 4)), [X])[0].shape == (6, 4)
