"""The format explorer, and the figures that lessons point at."""

import pytest

import passes
from tests.support.visiting import parts_of, state_after, text_of
from workbench.memory.ports import TensorOperand
from workbench.panels.memory import explorer
from workbench.panels.tabs import axis_tree, memory, products
from workbench.resolver import Resolver
from workbench.state.address import Address

RESOLVER = Resolver()


def explored(**typed):
    return explorer.explore(
        explorer.typed_in(Address({f"explore-{key}": text for key, text in typed.items()}))
    )[1]


@pytest.mark.parametrize(
    "shape", ["8×17×5×5", "8X17X5X5", "8*17*5*5", "8，17，5，5", "torch.Size([8, 17, 5, 5])"]
)
def test_the_explorer_reads_a_shape_as_people_write_it(shape):
    assert explored(shape=shape).shape == (8, 2, 5, 5, 16)


def test_the_explorer_knows_the_short_names():
    tensor = explored(shape="(None, 17, 5, 5)", format="5HD", dtype="half")
    assert (tensor.shape, tensor.format, tensor.dtype) == ((-1, 2, 5, 5, 16), "NC1HWC0", "float16")
    assert explored(origin="ND", format="nz").format == "FRACTAL_NZ"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"reshape": "CN"}, "some axes of NCHW in their order"),
        ({"reshape": "Q"}, "some axes of NCHW in their order"),
        ({"reshape": "NC", "origin": "ND"}, "no named axes"),
        ({"groups": "0"}, "1 or more"),
    ],
)
def test_the_explorer_passes_over_nothing(typed, cause):
    with pytest.raises(passes.Error, match=cause):
        explored(shape="3,4", **typed)


def test_unknown_dims_move_with_their_axes():
    tensor = explored(shape="1,?,?,?", format="NHWC")
    assert TensorOperand("stored", tensor).at({"C": 3, "H": 4, "W": 5}).shape == (1, 4, 5, 3)


def _tiled(sizes):
    return state_after(
        RESOLVER,
        f"example=sum-of-squares&p=merge-axis{{axes=z0,z1}},tile-split{{axis=z0z1}}&at=2&sizes={sizes}",
    )


def test_the_axis_tree_shows_the_chosen_sizes():
    drawn = axis_tree.render(_tiled("s0:3,s1:5"))
    boxes = [
        box
        for each in parts_of(drawn)
        if hasattr(each, "figure")
        for box in each.figure["layout"]["annotations"]
    ]
    assert "<b>z0z1</b><br>15" in [box["text"] for box in boxes]
    assert max(len(line) for box in boxes for line in box["hovertext"].split("<br>")) <= 24


def test_a_repeat_that_is_no_whole_number_is_explained():
    state = _tiled("s0:3,s1:5,z0z1t_size:2")
    state = RESOLVER.resolve(state.address.changed(node=state.pair.after.node("load").id))
    assert "15/2: the split is uneven, so the last of 8" in text_of(memory.render(state))


def test_products_count_an_axis_anew_once_an_earlier_one_is_gone():
    tensors = [
        passes.Tensor("int64", shape, symbolic_shape=shape, symbolic_value=(1,) * size)
        for shape, size in (((3, 2), 6), ((3,), 3))
    ]
    assert "axis 2 of the input, by now axis 1 of [3,2]" in text_of(
        products._row(products.Reduction(2, 1, *tensors))
    )
