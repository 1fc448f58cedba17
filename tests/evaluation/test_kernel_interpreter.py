import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal

import passes
from passes.evaluation.kernels import (
    CannotEvaluate,
    InconsistentGraph,
    input_buffers,
    run,
    size_symbols,
)
from passes.ir import Input, View
from passes.ir.expressions import parse
from passes.ops.kernel import compute_type
from passes.ops.kernel.evaluation import ELEMENTWISE, REDUCES
from tests.support.kernels import applied, changed, loaded, stored, with_axes

X = np.arange(24, dtype=np.float32)
COPY = stored(*loaded())
TILED = applied(COPY, "tile-split{axis=z1}").graph
TILE = {"z1t_size": 4}


def result_of(graph, sizes=None, **inputs):
    return run(graph, sizes or {}, inputs or {"x": X})["y"]


def with_view(graph, node, **fields):
    return changed(graph, node, outputs=[replace(graph.node(node).views[0], **fields)])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-3, 9)), max_size=3), st.integers(27, 40))
def test_a_load_reads_what_numpy_does(dimensions, offset):
    shape, strides = [repeat for repeat, _ in dimensions], [stride for _, stride in dimensions]
    table = {f"z{index}": repeat for index, repeat in enumerate(shape)}
    graph, memory = (
        stored(*loaded(table, strides=strides, offset=str(offset))),
        np.arange(200, dtype=np.float32),
    )
    expected = as_strided(memory[offset:], shape, [stride * memory.itemsize for stride in strides])
    assert_array_equal(result_of(graph, x=memory), expected.ravel())
    assert input_buffers(graph, {})["x"].length == expected.max() + 1


def test_a_store_writes_what_numpy_does():
    expected = np.zeros(2 + 3 * 1 + 5 * 5 + 1, np.float32)
    as_strided(expected[2:], (4, 6), (4, 20))[...] = X.reshape(4, 6)
    assert_array_equal(result_of(stored(*loaded(), strides=[1, 5], offset=2)), expected)


def test_several_stores_fill_one_output():
    kernel, load = loaded()
    second = kernel.op("Store", kernel.op("Neg", load), name="second", offset="24")
    kernel.output("tail", second)
    graph = stored(kernel, load)
    same_index = changed(graph, "y", attrs={"index": 0})
    two_inputs = changed(graph, "y", inputs=[*graph.node("y").inputs, Input(second.port())])
    for each in (same_index, two_inputs):
        assert_array_equal(result_of(each), [*X, *-X])


def test_values_pass_through_a_workspace():
    kernel, load = loaded()
    workspace = kernel.op("Workspace", kernel.op("Store", load, strides=[1, 4]))
    assert_array_equal(result_of(stored(kernel, kernel.op("Load", workspace))), X.reshape(4, 6).T.ravel())


@pytest.mark.parametrize("tile", [1, 4, 5, 6, 7])
@pytest.mark.parametrize(
    "pipeline",
    [
        "tile-split{axis=z1},reorder{order=z1t,z0,z1T}",
        "tile-split{axis=z1},merge-axis{axes=z0,z1T},block-split{axis=z0z1T}",
        "merge-axis{axes=z0,z1},tile-split{axis=z0z1},block-split{axis=z0z1T}",
    ],
)
def test_a_tile_that_is_not_full_adds_nothing(pipeline, tile):
    kernel, load = loaded()
    graph = applied(stored(kernel, kernel.op("Mean", load, repeats=[4, 1])), pipeline).graph
    sizes = dict.fromkeys(size_symbols(graph), tile)
    assert input_buffers(graph, sizes)["x"].length == 24
    assert_array_equal(result_of(graph, sizes), X.reshape(4, 6).mean(axis=1))


def test_a_split_needs_neither_named_pairs_nor_exact_repeats():
    unpaired = with_axes(TILED, [replace(axis, split_pair=None) for axis in TILED.axes])
    rounded_up = with_view(unpaired, "load", repeats=(4, parse("Ceiling(6 / z1t_size)"), parse("z1t_size")))
    assert_array_equal(result_of(rounded_up, TILE), X)


def test_the_stride_of_an_outer_half_is_really_used():
    assert result_of(with_view(TILED, "load", strides=(6, 3, 1)), TILE)[:6].tolist() == [0, 1, 2, 3, 3, 4]


A, B, C = [-1.5, 0.0, 2.0], [2.0, -4.0, 2.0], [3.0, 5.0, 7.0]
ERF = [math.erf(each) for each in A]
EXPECTED = {
    "Abs": [1.5, 0, 2], "Neg": [1.5, 0, -2], "Exp": np.exp(A), "Ln": [np.nan, -np.inf, math.log(2)],
    "Sqrt": [np.nan, 0, 2**0.5], "Rsqrt": [np.nan, np.inf, 2**-0.5], "Reciprocal": [-2 / 3, np.inf, 0.5],
    "Erf": ERF, "Sign": [-1, 0, 1], "Tanh": np.tanh(A), "Sigmoid": [0.1824255, 0.5, 0.8807971],
    "Relu": [0, 0, 2], "Gelu": [-0.1002108, 0, 1.9544997], "LogicalNot": [0, 1, 0], "Isnan": [0, 0, 0],
    "IsInf": [0, 0, 0], "IsFinite": [1, 1, 1], "LeakyRelu": [-0.75, 0, 2],
    **dict.fromkeys(["Cast", "Nop", "Pad", "RemovePad", "Ub2ub"], A),
    "Add": [0.5, -4, 4], "Sub": [-3.5, 4, 0], "Mul": [-3, 0, 4],
    "Div": [-0.75, 0, 1], "TrueDiv": [-0.75, 0, 1],
    "FloorDiv": [-1, 0, 1], "Remainder": [0.5, 0, 0], "Pow": [2.25, np.inf, 4], "Minimum": [-1.5, -4, 2],
    "Maximum": [2, 0, 2], "BitwiseAnd": [2, 0, 2], "Axpy": [4.5, -12, 8], "Eq": [0, 0, 1], "Ne": [1, 1, 0],
    "Gt": [0, 1, 0], "Ge": [0, 1, 1], "Lt": [1, 0, 0], "Le": [1, 0, 1], "LogicalAnd": [1, 0, 1],
    "LogicalOr": [1, 1, 1], "Select": [2, 5, 2], "Where": [2, 5, 2], "MaskedFill": C,
    "ClipByValue": [2, 0, 2],
}  # fmt: skip


@pytest.mark.parametrize("op", ELEMENTWISE)
def test_elementwise_ops(op):
    kernel, dtype = passes.KernelBuilder({"z0": 3}), "int32" if op == "BitwiseAnd" else "float32"
    loads = [kernel.op("Load", kernel.data(name, dtype)) for name in "abc"[: ELEMENTWISE[op].inputs]]
    graph = stored(kernel, kernel.op(op, *loads, negative_slope=0.5, alpha=3.0))
    assert compute_type(op) == "elementwise"
    assert_allclose(result_of(graph, a=A, b=B, c=C), EXPECTED[op], rtol=1e-5)


@pytest.mark.parametrize("op", REDUCES)
@pytest.mark.parametrize(("repeats", "axis"), [([4, 1], 1), ([1, 6], 0), ([1, 1], None)])
def test_reduces(op, repeats, axis):
    kernel, load = loaded()
    values = (X * 7 % 5).reshape(4, 6)
    graph = stored(kernel, kernel.op(op, load, repeats=repeats))
    assert_allclose(result_of(graph, x=values), np.ravel(getattr(values, op.lower())(axis=axis)), rtol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        ("int8", [-1, 1, 44]),
        ("float16", [-1.900390625, 1.0078125, 300.5]),
        ("bfloat16", [-1.8984375, 1.0078125, 300]),
    ],
)
def test_a_cast_narrows(dtype, expected):
    kernel, load = loaded({"z0": 3})
    graph = stored(kernel, kernel.op("Cast", kernel.op("Cast", load, dtype=dtype), dtype="float32"))
    assert result_of(graph, x=[-1.9, 1.0077, 300.6]).tolist() == expected


@pytest.mark.parametrize(
    ("text", "dtype", "expected"),
    [
        ("998.5f", "float32", 998.5),
        ("2.0e+00", "int32", 2),
        (str(-(2**62) - 1), "int64", -(2**62) - 1),
        ("true", "bool", 1),
    ],
)
def test_a_scalar_is_its_value_in_its_dtype(text, dtype, expected):
    kernel = passes.KernelBuilder({"z0": 2})
    assert result_of(stored(kernel, kernel.scalar("k", text, dtype))).tolist() == [expected] * 2


def test_a_run_time_scalar_is_an_input():
    kernel, load = loaded()
    graph = changed(stored(kernel, kernel.op("Mul", load, kernel.data("k"))), "k", op="ScalarData")
    assert input_buffers(graph, {})["k"].length == 1
    assert_array_equal(result_of(graph, x=X, k=[2]), 2 * X)


def test_split_and_concat():
    kernel, load = loaded()
    split = kernel.op("Split", load)
    graph = stored(kernel, kernel.op("Concat", split.port(1), split.port(0)))
    pieces = [View("float32", (0, 1), (4, width), (width, 1)) for width in (2, 4)]
    assert_array_equal(
        result_of(changed(graph, "split", outputs=pieces)), np.roll(X.reshape(4, 6), -2, 1).ravel()
    )


def gathering(**attrs):
    kernel = passes.KernelBuilder({"z0": 4, "z1": 2, "z2": 6})
    loops = {"schedule": ["z0", "z1"]}
    gather = kernel.op(
        "Gather", kernel.data("x"), kernel.data("i", "int32"), axes=["z0", "z1"], **loops, **attrs
    )
    graph = with_view(stored(kernel, gather, **loops), "x", axes=(0, 2), repeats=(4, 6), strides=(6, 1))
    return with_view(graph, "i", axes=(1,), repeats=(2,), strides=(1,))


def test_gather():
    graph = gathering(axis=1, negative_index_support=True)
    assert input_buffers(graph, {})["i"] == (np.int32, 2, 6)
    for each in (graph, applied(graph, "reorder{order=z1,z0}").graph):
        assert_array_equal(result_of(each, x=X, i=[-1, 2]), X.reshape(4, 6)[:, [-1, 2]].ravel())
    with pytest.raises(InconsistentGraph, match="the index -1 is outside its table of 6 rows"):
        result_of(gathering(axis=1), x=X, i=[-1, 2])


def test_size_symbols_come_from_axes_views_and_offsets():
    assert size_symbols(stored(*loaded({"z0": "n"}, strides=["step"], offset="2 * skip"))) == [
        "n",
        "skip",
        "step",
    ]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (with_view(COPY, "load", strides=(7, 1)), "load: it reads the address 26 of a buffer of 24 elements"),
        (changed(COPY, "store", attrs={"offset": -1}), "store: it reaches the address -1"),
        (with_view(COPY, "load", axes=(1, 0)), "its repeat on z0 is 6, but that axis has the size 4"),
        (with_view(COPY, "load", axes=(1, 1)), "its view has the axis z1 twice"),
        (with_view(COPY, "load", axes=(0, 5)), "there is no axis 5"),
        (with_view(COPY, "load", axes=(0,)), "its view has 1 axes, 2 repeats and 2 strides"),
        (with_view(COPY, "load", repeats=(4, 3)), r"shape \[4, 3\] does not fit the output's \[4, 6\]"),
        (with_view(COPY, "store", axes=(0,), repeats=(4,), strides=(1,)), "an axis that the output lacks"),
        (with_view(TILED, "load", repeats=(4, 2, 3)), "its repeat on z1t is 3, but that axis has the size 4"),
        (changed(COPY, "store", inputs=[Input(None)]), "its input 0 is not connected"),
        (changed(COPY, "store", op="Add"), "Add takes 2 inputs, not 1"),
        (changed(COPY, "store", inputs=COPY.node("y").inputs), "it is part of a cycle"),
        (
            changed(COPY, "store", op="Concat", inputs=COPY.node("store").inputs * 2),
            "do not make up the shape",
        ),
    ],
)
def test_an_inconsistent_graph(graph, message):
    with pytest.raises(InconsistentGraph, match=message):
        result_of(graph, TILE)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (changed(COPY, "store", op="MatMul"), "store: there is no rule for the op MatMul"),
        (changed(COPY, "store", op="LeakyRelu"), "it has no attribute negative_slope"),
        (changed(COPY, "load", op="Abs"), "it reads the Data x, which gives no tensor"),
        (changed(COPY, "x", name="w"), "w: no values are given"),
        (changed(COPY, "load", attrs={"offset": "1 +"}), "Cannot read the expression"),
        (with_view(COPY, "load", dtype="string"), "no arithmetic for the dtype string"),
        (with_view(COPY, "load", strides=(parse("n"), 1)), "no size is given for n"),
        (with_view(TILED, "load", repeats=(4, 2, 1)), "it varies along only one half of the split of z1"),
        (with_view(COPY, "store", strides=(10**12, 1)), "beyond the limit"),
        (stored(*loaded({"z0": 10**6, "z1": 10**6})), "more than 4,000,000 elements"),
    ],
)
def test_what_cannot_be_evaluated(graph, message):
    with pytest.raises(CannotEvaluate, match=message):
        result_of(graph, TILE)
