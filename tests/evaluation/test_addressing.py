"""Addresses of kernel views, held against NumPy's strided arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import passes
from passes.analysis import Addressing
from passes.evaluation.kernels import addressing


def kernel_of(shape, strides=None, offset=0, pipeline="", **view):
    kernel = passes.KernelBuilder({f"z{axis}": size for axis, size in enumerate(shape)})
    load = kernel.op("Load", kernel.data("x"), name="load", strides=strides, offset=offset, **view)
    run = passes.run(kernel.output("y", kernel.op("Store", load)), pipeline)
    assert run.error is None
    return run.graph


def addressing_of(graph, **sizes):
    return Addressing(graph, graph.node("load"), sizes)


def strided(shape, strides, offset=0):
    memory = np.arange(offset, offset + 1 + np.dot(strides, shape))
    return as_strided(memory, shape, [stride * memory.itemsize for stride in strides])


def every_element(shape):
    return np.argwhere(np.ones(shape))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(1, 5), st.integers(0, 12)), min_size=1, max_size=4),
    st.integers(0, 9),
    st.integers(0, 40),
)
def test_any_strides_agree_with_numpy(axes, offset, start):
    shape, strides = zip(*axes, strict=True)
    found, expected = addressing_of(kernel_of(shape, strides, offset)), strided(shape, strides, offset)
    assert found.addresses(every_element(shape)).tolist() == expected.ravel().tolist()
    assert (found.slots, found.used_slots) == (expected.max() + 1, len(np.unique(expected)))
    is_inside = (expected >= start) & (expected < start + 9)
    assert len(found.elements_in(start, start + 9)) * found.copies == is_inside.sum()


@pytest.mark.parametrize("strides", [(60, 10, 1), (1, 7, 42), (100, 0, 3), (3, 2, 1)])
def test_searching_by_strides_finds_what_listing_does(strides, monkeypatch):
    graph = kernel_of((7, 6, 10), strides, 5)
    listed = addressing_of(graph)
    monkeypatch.setattr(addressing, "LISTED_ELEMENTS", 69)
    searched = addressing_of(graph)
    assert searched.slots == listed.slots
    assert searched.used_slots == (None if strides == (3, 2, 1) else listed.used_slots)
    for start in range(0, listed.slots + 4, 2):
        assert (
            sorted(searched.elements_in(start, start + 2).tolist())
            == listed.elements_in(start, start + 2).tolist()
        )


def test_a_billion_elements_are_sliced_without_listing_them():
    graph = kernel_of((1000, 1000, 1000), pipeline="tile-split{axis=z1}")
    found = addressing_of(graph, z1t_size=7)
    assert found.elements_in(123_456_789, 123_456_791).tolist() == [[123, 456, 789], [123, 456, 790]]


@pytest.mark.parametrize(("tile", "block"), [(4, 5), (7, 4), (200, 3)])
def test_merges_and_splits_keep_each_address_and_the_order_of_the_walk(tile, block):
    pipeline = "merge-axis{axes=z0,z1,z2},tile-split{axis=z0z1z2},block-split{axis=z0z1z2T}"
    found = addressing_of(kernel_of((4, 5, 6), pipeline=pipeline), z0z1z2t_size=tile, z0z1z2Tb_size=block)
    walk = found.walk(10_000)
    assert len(walk.counters) == np.prod(found.trip_counts)
    reached = walk.elements[~walk.is_skipped]
    assert found.addresses(reached).tolist() == list(range(120))
    assert found.own_indices(reached).tolist() == walk.counters[~walk.is_skipped].tolist()


def test_the_walk_follows_the_schedule_and_not_the_view():
    found = addressing_of(kernel_of((2, 3), schedule=["z1", "z0"]))
    assert found.addresses(found.walk(100).elements).tolist() == strided((2, 3), (3, 1)).T.ravel().tolist()


def test_a_stride_of_zero_stays_on_its_slot_for_the_whole_loop():
    found = addressing_of(kernel_of((4, 3), repeats=[1, 3]))
    assert (found.shape, found.copies, found.slots) == ((4, 3), 4, 3)
    assert found.addresses(found.walk(100).elements).tolist() == [0, 1, 2] * 4


def test_symbols_include_those_of_the_offset_and_of_parent_axes():
    graph = kernel_of(("s0", 4), offset="k", pipeline="tile-split{axis=z0}")
    assert Addressing.symbols(graph, graph.node("load")) == {"s0", "k", "z0t_size"}


@pytest.mark.parametrize(
    ("shape", "strides", "cause"),
    [((3,), (-1,), "before the start"), ((2**40, 2**40), (1, 1), "too large"), (("s0",), None, "no size")],
)
def test_a_view_without_addresses_says_why(shape, strides, cause):
    with pytest.raises(passes.Error, match=cause):
        addressing_of(kernel_of(shape, strides))
