"""What is drawn where, held against NumPy's pad, reshape and transpose."""

import numpy as np
import pytest

import passes
from passes import Axis, Tensor, formats
from workbench.figures.axis_tree import axis_tree, positions
from workbench.figures.memory_map import labels, memory_map, shades
from workbench.memory.comparison import MapComparison
from workbench.memory.options import SPANS, MapOptions
from workbench.memory.ports import TensorOperand, ViewOperand, origin_of
from workbench.panels.memory.maps import script_data, usage


def stored(shape, format, origin="NCHW", **choices):
    tensor = formats.stored_tensor(origin, shape, format, "float16")
    return MapComparison((origin_of(tensor), TensorOperand("stored", tensor)), {}, MapOptions(**choices))


def loaded(axes, **view):
    kernel = passes.KernelBuilder(axes)
    load = kernel.op("Load", kernel.data("x"), **view)
    return ViewOperand("output 0", kernel.graph, load, 0)


@pytest.mark.parametrize(
    ("origin", "shape", "format", "padded", "cut", "order"),
    [
        ("NCHW", (2, 3, 4, 5), "NHWC", (2, 3, 4, 5), (2, 3, 4, 5), (0, 2, 3, 1)),
        ("NCHW", (2, 18, 2, 3), "NC1HWC0", (2, 32, 2, 3), (2, 2, 16, 2, 3), (0, 1, 3, 4, 2)),
        ("NCHW", (17, 18, 1, 2), "FRACTAL_Z", (32, 32, 1, 2), (2, 16, 2, 16, 1, 2), (2, 4, 5, 0, 1, 3)),
        ("ND", (20, 35), "FRACTAL_NZ", (32, 48), (2, 16, 3, 16), (2, 0, 1, 3)),
    ],
)
def test_each_slot_holds_what_numpy_puts_there(origin, shape, format, padded, cut, order):
    widths = [(0, after - before) for before, after in zip(shape, padded, strict=True)]
    numbered = np.pad(np.arange(np.prod(shape)).reshape(shape), widths, constant_values=-1)
    before, after = script_data(stored(shape, format, origin, span=2048), {})
    drawn = [-1 if element is None else before["readings"][element][2] for *_, element in after["cells"]]
    assert drawn == numbered.reshape(cut).transpose(order).ravel().tolist()
    for _, working, address in before["readings"] + after["readings"]:
        assert sum(np.prod([int(each) for each in term.split("*")]) for term in working.split("+")) == address


@pytest.mark.parametrize("span", SPANS)
@pytest.mark.parametrize("format", ["NHWC", "NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ", "C1HWNCoC0"])
def test_slices_cover_every_slot_once_and_no_cells_collide(format, span):
    slot, slots = 0, 1
    while slot < slots:
        cut = stored((3, 17, 2, 3), format, slice=(1, slot), span=span).slices[1]
        assert cut.grid.start == slot
        corners = {cut.grid.corner(each) for each in range(slot, cut.grid.stop)}
        assert len(corners) == cut.grid.stop - slot
        assert all(x < cut.grid.extent[0] and y < cut.grid.extent[1] for x, y in corners)
        slot, slots = cut.grid.stop, cut.placement.slots


@pytest.mark.parametrize(("format", "outlines"), [("FRACTAL_Z", 2), ("FRACTAL_NZ", 2), ("NC1HWC0", 0)])
def test_tiles_are_outlined_and_padding_is_drawn_apart(format, outlines):
    comparison = stored((12, 18, 1, 1), format)
    cut, indices = comparison.slices[1], comparison.colour_indices(1)
    drawn = memory_map(cut, indices, shades(list(indices.values()), 1))
    elements, padding, _ = drawn["data"]
    assert len(drawn["layout"]["shapes"]) == outlines
    assert (len(elements["x"]), len(padding["x"])) == (
        len(cut.elements_by_slot),
        cut.grid.stop - len(cut.elements_by_slot),
    )


def test_a_typed_element_brings_both_slices_to_it():
    comparison = stored((32, 35, 224, 224), "NC1HWC0", element="(31, 34, 200, 7)")
    assert comparison.highlighted == ((31, 34, 200, 7),) * 2
    assert all(
        cut.shows((31, 34, 200, 7)) and len(cut.elements_by_slot) <= 512 for cut in comparison.slices.values()
    )


def test_the_other_side_follows_a_slice_that_is_moved():
    slices = stored((32, 35, 224, 224), "NC1HWC0", slice=(1, 40_000_000)).slices
    before, after = slices[0], slices[1]
    assert after.grid.start <= 40_000_000 < after.grid.stop
    assert before.shows(after.elements_by_slot[after.grid.start])


def test_padding_gaps_overlaps_and_strides_of_zero_are_counted():
    def said(**view):
        return usage(loaded({"a": 3, "b": 4}, **view).place({}), "float32")

    assert usage(stored((1, 18, 2, 2), "NC1HWC0").placements[1], "float16")[1] == "44% padding (56 slots)"
    assert said() == ["48 bytes"]
    assert said(strides=[6, 1]) == ["64 bytes", "25% gaps (4 slots)"]
    assert said(strides=[2, 1]) == ["32 bytes", "elements overlap"]
    assert said(repeats=[1, 4]) == ["16 bytes", "stride 0 on a: 3 turns to a slot"]


def test_a_slot_says_how_many_elements_overlap_in_it():
    comparison = MapComparison([loaded({"a": 2, "b": 3}, strides=[1, 1])], {}, MapOptions())
    assert labels(comparison.slices[0], comparison.colour_indices(0)) == {0: "0", 1: "×2", 2: "×2", 3: "2"}


@pytest.mark.parametrize(
    ("axes", "twin"),
    [
        ({"new": 1, "a": 2, "b": 3}, (0, 1, 0)),
        ({"b": 3, "a": 2}, (0, 1)),
        ({"ab": 6}, (3,)),
        ({"c": 5}, None),
    ],
)
def test_an_element_is_followed_through_added_reordered_and_relabelled_axes(axes, twin):
    comparison = MapComparison((loaded({"a": 2, "b": 3}), loaded(axes)), {}, MapOptions(element="1,0"))
    assert comparison.highlighted == ((1, 0), twin)


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (formats.stored_tensor("NCHW", (16, 16, 3, 3), "FRACTAL_Z_WINO", "float16"), "not established"),
        (Tensor.plain("float32", (-2,)), "rank is unknown"),
        (Tensor.plain("float32", (3, 0)), "no elements"),
    ],
)
def test_a_tensor_without_a_map_says_why(tensor, cause):
    assert cause in MapComparison([TensorOperand("", tensor)], {}, MapOptions()).problems[0]


def test_a_scalar_has_one_slot():
    (side,) = script_data(
        MapComparison([TensorOperand("", Tensor.plain("float32", ()))], {}, MapOptions()), {}
    )
    assert side["readings"] == [("", "0", 0)]


def test_the_tree_puts_halves_on_either_side_of_their_parent():
    axes = [Axis("a", 2), Axis("b", 3), Axis("ab", 6, "MERGED", (0, 1))]
    axes += [Axis("abT", 2, "TILE_OUT", (2,)), Axis("abt", 3, "TILE_IN", (2,)), Axis("bad", 1, parents=(9,))]
    assert positions(axes) == [(0, 0), (0, 1), (1, 0.5), (2, 0), (2, 1), (0, 2)]


def test_names_in_the_tree_are_escaped():
    (box,) = axis_tree([Axis("<i>%{x}&", 2)], [0], (), 1)["layout"]["annotations"]
    assert box["text"] == "<b>&lt;i&gt;&#37;{x}&amp;</b><br>2"
    assert "<" not in box["hovertext"].replace("<br>", "")
