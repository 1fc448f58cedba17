import pytest

from passes.formats import origin_axes, stored_axes, stored_tensor
from passes.ir import Tensor
from tests.formats.test_storage import ROWS


def summary(axes):
    return " ".join(f"{axis.name}<{','.join(axis.origins)}" for axis in axes)


def test_a_split_axis_has_two_strides():
    tensor = stored_tensor("NCHW", [8, 17, 5, 5], "NC1HWC0", "float16")
    assert [axis.stride for axis in stored_axes(tensor)] == [800, 400, 80, 16, 1]
    assert [(axis.name, axis.size, axis.stride) for axis in origin_axes(tensor)] == [
        ("N", 8, 425), ("C", 17, 25), ("H", 5, 5), ("W", 5, 1),
    ]  # fmt: skip


def test_an_unknown_dim_hides_the_strides_outside_it():
    axes = stored_axes(stored_tensor("NCHW", [8, 17, -1, 5], "NC1HWC0", "float16"))
    assert [(axis.size, axis.stride) for axis in axes] == [(8, None), (2, None), (None, 80), (5, 16), (16, 1)]


@pytest.mark.parametrize(
    ("origin", "shape", "format", "groups", "expected"),
    [
        ("NHWC", [8, 5, 5, 17], "NC1HWC0", 1, "N<N C1<C H<H W<W C0<C"),
        ("NCHW", [64], "NC1HWC0", 1, "N< C1<C H< W< C0<C"),
        ("NCHW", [64], "NCHW", 1, "C<C"),
        ("NCHW", [1, 2, 3, 4], "NHWC", 1, "N<N H<H W<W C<C"),
        ("ND", [1, 2, 3, 4], "NHWC", 1, "N<d0 H<d1 W<d2 C<d3"),
        ("ND", [2, 3], "ND", 1, "d0<d0 d1<d1"),
        ("HWCN", [3, 3, 8, 32], "FRACTAL_Z", 1, "C1·H·W<C,H,W N1<N N0<N C0<C"),
        ("HWCN", [3, 3, 1, 32], "FRACTAL_Z", 32, "G·C1·H·W<N,C,H,W N1<N N0<N C0<C,N"),
        ("ND", [20, 40], "FRACTAL_Z", 1, "C1<d0 N1<d1 N0<d1 C0<d0"),
        ("ND", [2, 20, 40], "FRACTAL_NZ", 1, "d0<d0 N1<d2 M1<d1 M0<d1 N0<d2"),
        ("NCHW", [1, 2, 3, 4], "NHWC1C0", 1, "d0< d1< d2< d3<"),
        ("NCHW", [-2], "NC1HWC0", 1, ""),
    ],
)
def test_names_and_origins(origin, shape, format, groups, expected):
    assert summary(stored_axes(stored_tensor(origin, shape, format, "float16", groups=groups))) == expected


def test_any_description_has_one_axis_per_dim():
    for row in ROWS:
        shape = tuple(row.get("shape", row["expanded"]))
        for origin_shape in (tuple(row["origin_shape"]), None):
            tensor = Tensor(
                row["dtype"], shape, row["format"], origin_shape, row["origin_format"], row["groups"]
            )
            axes = stored_axes(tensor)
            assert len(axes) == (0 if shape == (-2,) else len(shape))
            assert {name for axis in axes for name in axis.origins} <= {a.name for a in origin_axes(tensor)}
