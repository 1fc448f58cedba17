import math

import numpy as np
import pytest

from passes._support.errors import Error
from passes.formats import Layout, UnknownElementOrder, pack, stored_tensor, unpack
from passes.ir import Tensor
from tests.formats.test_storage import ROWS


def numbered(*shape):
    return np.arange(1, math.prod(shape) + 1).reshape(shape)


def cut(array, blocks):
    """Pad the given axes to whole blocks and split each in two."""
    padded = np.pad(array, [(0, -size % blocks.get(axis, 1)) for axis, size in enumerate(array.shape)])
    parts = [
        (size // blocks[axis], blocks[axis]) if axis in blocks else (size,)
        for axis, size in enumerate(padded.shape)
    ]
    return padded.reshape([size for part in parts for size in part])


def fractal_z(nchw, c0=16):
    tiles = cut(nchw, {0: 16, 1: c0}).transpose(2, 4, 5, 0, 1, 3)
    return tiles.reshape(-1, *tiles.shape[3:])


def fractal_z_3d(ncdhw):
    return np.concatenate([fractal_z(ncdhw[:, :, depth]) for depth in range(ncdhw.shape[2])])


def four_channels(nchw):
    pixels = np.pad(nchw.transpose(0, 2, 3, 1), [(0, 0)] * 3 + [(0, 4 - nchw.shape[1])])
    return cut(pixels.reshape(len(nchw), -1), {0: 16, 1: 16}).transpose(2, 0, 1, 3)


def diagonal(nchw):
    return cut(nchw, {1: 16}).transpose(1, 3, 4, 0, 2)[..., np.newaxis] * np.eye(16, dtype=int)


@pytest.mark.parametrize(
    ("origin", "shape", "format", "dtype", "reference"),
    [
        ("NCHW", (2, 3, 4, 5), "HWCN", "float16", lambda x: x.transpose(2, 3, 1, 0)),
        ("NCHW", (2, 17, 3, 5), "NC1HWC0", "float16", lambda x: cut(x, {1: 16}).transpose(0, 1, 3, 4, 2)),
        ("NHWC", (2, 3, 5, 33), "NC1HWC0", "int8", lambda x: cut(x, {3: 32}).transpose(0, 3, 1, 2, 4)),
        ("NCHW", (2, 3, 3, 5), "NC1HWC0_C04", "float16", lambda x: cut(x, {1: 4}).transpose(0, 1, 3, 4, 2)),
        ("NCHW", (17,), "NC1HWC0", "float16", lambda x: cut(x, {0: 16}).reshape(1, 2, 1, 1, 16)),
        (
            "NCDHW",
            (2, 17, 2, 3, 2),
            "NDC1HWC0",
            "float16",
            lambda x: cut(x, {1: 16}).transpose(0, 3, 1, 4, 5, 2),
        ),
        ("NCHW", (18, 33, 2, 3), "FRACTAL_Z", "int8", lambda x: fractal_z(x, 32)),
        ("HWCN", (2, 3, 17, 18), "FRACTAL_Z", "float16", lambda x: fractal_z(x.transpose(3, 2, 0, 1))),
        ("ND", (20, 40), "FRACTAL_Z", "float16", lambda x: cut(x, {0: 16, 1: 16}).transpose(0, 2, 3, 1)),
        ("NCDHW", (18, 17, 2, 3, 2), "FRACTAL_Z_3D", "float16", fractal_z_3d),
        (
            "NCDHW",
            (18, 3, 2, 3, 2),
            "FRACTAL_Z_3D_TRANSPOSE",
            "float16",
            lambda x: fractal_z_3d(x.swapaxes(0, 1)),
        ),
        ("NCHW", (18, 3, 3, 3), "FRACTAL_Z_C04", "float16", four_channels),
        ("NCHW", (2, 17, 2, 3), "C1HWNCoC0", "float16", diagonal),
        ("ND", (2, 20, 40), "FRACTAL_NZ", "int8", lambda x: cut(x, {1: 16, 2: 32}).transpose(0, 3, 1, 2, 4)),
        ("ND", (20, 9), "FRACTAL_NZ_C0_4", "float16", lambda x: cut(x, {0: 16, 1: 4}).transpose(2, 0, 1, 3)),
        ("ND", (), "FRACTAL_NZ", "float16", lambda x: x),
    ],
)
def test_packing_is_pad_reshape_transpose(origin, shape, format, dtype, reference):
    tensor, array = stored_tensor(origin, shape, format, dtype), numbered(*shape)
    np.testing.assert_array_equal(pack(array, tensor), reference(array), strict=True)
    np.testing.assert_array_equal(unpack(reference(array), tensor), array, strict=True)


@pytest.mark.parametrize(
    ("groups", "inputs", "outputs", "shared"), [(32, 1, 1, 16), (6, 4, 8, 4), (2, 17, 3, 2)]
)
def test_a_grouped_filter_is_block_diagonal(groups, inputs, outputs, shared):
    weights = numbered(groups * outputs, inputs, 2, 3)
    dense = np.zeros((-(-groups // shared), shared * outputs, shared * inputs, 2, 3), int)
    for group, rows in enumerate(np.split(weights, groups)):
        block, place = divmod(group, shared)
        dense[block, place * outputs : (place + 1) * outputs, place * inputs : (place + 1) * inputs] = rows
    tensor = stored_tensor("NCHW", weights.shape, "FRACTAL_Z", "float16", groups=groups)
    np.testing.assert_array_equal(
        pack(weights, tensor), np.concatenate([fractal_z(block) for block in dense])
    )


def test_the_stored_shape_tells_which_order_is_meant():
    vector, matrix = numbered(40), numbered(20, 40)
    row = Tensor("float16", (3, 1, 16, 16), "FRACTAL_NZ", (40,))
    column = Tensor("float16", (1, 3, 16, 16), "FRACTAL_NZ", (40,))
    tiles = Tensor("float16", (2, 3, 16, 16), "FRACTAL_ZZ", (20, 40))
    assert (pack(vector, row)[:, 0, 0].ravel()[:40] == vector).all()
    assert (pack(vector, column)[0, :, :, 0].ravel()[:40] == vector).all()
    assert (pack(matrix, tiles) == cut(matrix, {0: 16, 1: 16}).transpose(0, 2, 1, 3)).all()


def test_an_expanded_plain_tensor_keeps_its_order():
    tensor = Tensor("float16", (1, 5, 1, 1), "NCHW", (5,), "NCHW")
    assert pack(numbered(5), tensor).shape == (1, 5, 1, 1)
    assert Layout(tensor).stored_index([3]).tolist() == [0, 3, 0, 0]


def test_one_element_worked_out():
    layout = Layout(stored_tensor("NCHW", [8, 17, 5, 5], "NC1HWC0", "float16"))
    assert layout.stored_index([1, 16, 2, 3]).tolist() == [1, 1, 2, 3, 0]
    assert layout.offset([1, 16, 2, 3]) == 1408
    assert layout.contents(1408).origin_index.tolist() == [1, 16, 2, 3]
    assert layout.contents(1409).is_padding
    assert (layout.slots, layout.padding) == (6400, 3000)


def test_a_slice_of_a_tensor_too_large_to_build():
    layout = Layout(stored_tensor("NCHW", [10**6, 17, 1000, 1000], "NC1HWC0", "float16"))
    index, is_padding = layout.contents(np.arange(layout.slots - 16, layout.slots))
    assert is_padding.tolist() == [False] + [True] * 15
    assert index[0].tolist() == [10**6 - 1, 16, 999, 999]


def test_positions_agree_with_packing_and_with_the_shapes_of_the_original():
    formats = set()
    for row in ROWS:
        shape, origin = tuple(row.get("shape", [-1])), tuple(row["origin_shape"])
        if "quirk" in row or min(shape + origin, default=0) < 0 or math.prod(shape) > 20_000:
            continue
        fields = (row["origin_format"], row["groups"], row.get("c0"), row["reshape_type"])
        tensor = Tensor(row["dtype"], shape, row["format"], origin, *fields)
        try:
            layout = Layout(tensor)
        except UnknownElementOrder as error:
            excuses = ("not established", "equal groups", "four channels", "as FRACTAL_Z_3D_TRANSPOSE")
            assert any(excuse in str(error) for excuse in excuses), row
            continue
        array = numbered(*origin)
        stored = pack(array, tensor).ravel()
        index, is_padding = layout.contents(np.arange(layout.slots))
        assert (is_padding == (stored == 0)).all(), row
        assert is_padding.sum() == layout.padding, row
        assert (array[tuple(index[~is_padding].T)] == stored[~is_padding]).all(), row
        formats.add(row["format"])
    assert len(formats) >= 15


@pytest.mark.parametrize(
    ("tensor", "words"),
    [
        (stored_tensor("NCHW", [16, 16, 3, 3], "FRACTAL_Z_WINO", "float16"), "not established"),
        (stored_tensor("NCHW", [-1, 16, 3, 3], "NC1HWC0", "float16"), "unknown"),
        (stored_tensor("ND", [8, 17], "NC1HWC0", "float16"), "which dim is which"),
        (stored_tensor("NCDHW", [2, 3, 4, 5, 6], "NC1HWC0", "float16"), "axis D"),
        (stored_tensor("NCHW", [16, 5, 3, 3], "FRACTAL_Z_C04", "float16"), "four channels"),
        (stored_tensor("NCHW", [7, 5, 3, 3], "FRACTAL_Z", "float16", groups=2), "equal groups"),
        (Tensor("float16", (7,), "ND", (2, 3)), "the stored shape is"),
    ],
)
def test_an_order_that_is_not_established_says_why(tensor, words):
    with pytest.raises(UnknownElementOrder, match=words):
        Layout(tensor)


def test_bad_indices_and_arrays_are_named():
    tensor = stored_tensor("NCHW", [1, 2, 3, 4], "NC1HWC0", "float16")
    layout = Layout(tensor)
    for call, words in [
        (lambda: layout.offset([0, 2, 0, 0]), r"no element \[0,2,0,0\]"),
        (lambda: layout.offset([0, 0]), "4 numbers"),
        (lambda: layout.offset([0.5] * 4), "whole numbers"),
        (lambda: layout.contents([192]), "192 slots"),
        (lambda: pack(numbered(2), tensor), "origin shape"),
        (lambda: unpack(numbered(2), tensor), "stored shape"),
    ]:
        with pytest.raises(Error, match=words):
            call()
