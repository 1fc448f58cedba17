"""Shape rules on known, unknown and symbolic dims."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passes
from passes import ops
from passes.ir import Tensor
from passes.ir.expressions import symbol
from tests.ops.harness import Hinted, computed, node, shapes
from tests.support.samples import sample

NCHW = Tensor.plain("float16", [-1, 3, 224, 224], "NCHW")
FILTER = Tensor.plain("float16", [64, 3, 7, 7], "NCHW")
CONV = {"strides": (1, 1, 2, 2), "pads": (3, 3, 3, 3), "data_format": "NHWC"}
S0, S1 = symbol("s0"), symbol("s1")


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("Conv2D", [NCHW, FILTER], CONV, (-1, 64, 112, 112)),
        ("Conv2D", [(1, 9, 8, 3), (3, 3, 3, 5)], {"strides": (1, 2, 1, 1), "padding": "SAME"}, (1, 5, 8, 5)),
        ("Pooling", [(1, 64, 112, 112)], {"window": (3, 3), "stride": (2, 2)}, (1, 64, 56, 56)),
        ("Pooling", [(1, 8, 112, 112)], {"window": (3, 3), "stride": (2, 2), "ceil_mode": 1}, (1, 8, 55, 55)),
        ("Pooling", [(1, 8, -1, 7)], {"global_pooling": True}, (1, 8, 1, 1)),
        ("FullyConnection", [(8, 2048, 1, 1), (1000, 2048, 1, 1)], {"num_output": 1000}, (8, 1000, 1, 1)),
        ("Add", [(-1, 1, -1), (5, -1, 1)], {}, (5, -1, -1)),
        ("Add", [(-2,), (5,)], {}, None),
        ("Relu", [(-2,)], {}, None),
        ("Shape", [(-2,)], {}, (-1,)),
        ("Reshape", [(-1, 3, 4), [0, -1]], {}, (-1, 12)),
        ("Reshape", [(-2,), [0, 6, -1]], {}, (-1, 6, -1)),
        ("Reshape", [(2, 12, 5), [3, -1]], {"axis": 1, "num_axes": 1}, (2, 3, 4, 5)),
        ("ExpandDims", [(3,), -1], {}, (3, 1)),
        ("ReduceProd", [(2, 3, 4), [1, -2]], {}, (2, 4)),
        ("ReduceSum", [(2, 3), 0], {"keep_dims": True}, (1, 3)),
        ("ReduceSum", [(2, 3), np.zeros(0, int)], {}, (2, 3)),
        ("ReduceMeanD", [(2, 3)], {"axes": (-1,)}, (2,)),
        ("StridedSlice", [(-1, 9), [0, 1], [2, 8], [1, 3]], {}, (-1, 3)),
        ("Slice", [(-1, 9), [1, 2], [4, -1]], {}, (4, 7)),
        ("ConcatV2", [(-1, 2), (3, 5), 1], {}, (3, 7)),
        ("Concat", [0, (-1, 2), (3, 2)], {}, (-1, 2)),
        ("ConcatD", [(), (), ()], {"concat_dim": 0}, (3,)),
        ("Tile", [(2, 3), [4, 1, 2]], {}, (4, 2, 6)),
        ("BatchMatMulV2", [(-1, 1, 4, 3), (7, 5, 4)], {"adj_x1": True, "adj_x2": True}, (-1, 7, 3, 5)),
    ],
)
def test_shape(op, inputs, attrs, expected):
    assert shapes(op, *inputs, **attrs) == [expected]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "kind", "reason"),
    [
        ("MyOp", [(2,)], {}, ops.Unsupported, "no shape rule for MyOp"),
        ("Reshape", [(6,), (999,)], {}, ops.Unsupported, "value of input 1"),
        ("Reshape", [(6,), None], {}, ops.Unsupported, "input 1 is not connected"),
        ("Conv2D", [NCHW, FILTER], {}, ops.Unsupported, "no attribute strides"),
        ("ReduceSumD", [(-2,)], {"axes": (20,)}, ops.Unsupported, "rank of input 0"),
        ("Relu", [(2,)], {"outputs": 2}, ops.Unsupported, "gives 1 output"),
        ("Add", [(2,), (3,)], {}, ops.Invalid, "2 and 3 cannot be broadcast"),
        ("Reshape", [(6,), [4, -1]], {}, ops.Invalid, "do not divide"),
        ("Reshape", [(6,), [-1, -1]], {}, ops.Invalid, "more than one -1"),
        ("Reshape", [(6,), [5]], {}, ops.Invalid, "6 and 5"),
        ("Reshape", [(6,), [-2, -3]], {}, ops.Invalid, "would have the shape"),
        ("Conv2D", [(1, 224, 224, 4), FILTER], CONV, ops.Invalid, "channels"),
        ("Pooling", [(1, 1, 2, 2)], {"window": (7, 7)}, ops.Invalid, "window of 7 does not fit"),
        ("TransposeD", [(2, 3)], {"perm": (0, 0)}, ops.Invalid, "repeated"),
        ("TransposeD", [(2, 3)], {"perm": "ab"}, ops.Invalid, "should hold integers"),
        ("MatMul", [(2, 3), (4, 5)], {}, ops.Invalid, "inner dims"),
        ("Slice", [(4,), [2], [3]], {}, ops.Invalid, "outside the input"),
        ("StridedSlice", [(4,), [0], [4], [0]], {}, ops.Invalid, "stride is 0"),
        ("Split", [0, (5,)], {"outputs": 2}, ops.Invalid, "sum of the parts"),
    ],
)
def test_refusal(op, inputs, attrs, kind, reason):
    with pytest.raises(kind, match=reason):
        shapes(op, *inputs, **attrs)


def holding(value):
    array = np.array(value, object)
    return ops.Operand("int64", array.shape, array)


@pytest.mark.parametrize(
    ("op", "inputs", "expected"),
    [
        ("Reshape", [(S0, S1, 768), holding([S0, -1])], (S0, 768 * S1)),
        ("Reshape", [(S0, S1, 768), holding([0, S1, 12, 64])], (S0, S1, 12, 64)),
        ("Expand", [(1, S1), holding([S0, 1])], (S0, S1)),
        ("Range", [holding(1), holding(S0 + 1), holding(1)], (S0,)),
        ("Fill", [holding([S0, 2]), ()], (S0, 2)),
        ("Tile", [(2, S1), holding([S0, 3])], (2 * S0, 3 * S1)),
        ("StridedSliceV2", [(1, 512), holding([0]), holding([S1]), holding([1])], (1, S1)),
        ("StridedSliceV2", [(S0, 4), holding([1]), holding([2**63 - 1])], (S0 - 1, 4)),
        ("PadV3", [(S0,), holding([1, S1])], (S0 + S1 + 1,)),
    ],
)
def test_values_may_hold_symbols(op, inputs, expected):
    operands = tuple(ops.Operand("float32", each) if isinstance(each, tuple) else each for each in inputs)
    call = ops.Call(op, {}, operands, (ops.Operand("float32", None),), Hinted(s0=5, s1=7))
    assert ops.apply_rule(call)[0].shape == expected


@given(st.integers(0, 6), st.integers(-8, 8), st.integers(-8, 8), st.integers(-3, 3).filter(bool))
def test_a_slice_is_as_long_as_in_python(dim, begin, end, step):
    assert shapes("StridedSlice", (dim,), [begin], [end], [step]) == [(len(range(dim)[begin:end:step]),)]


ODD = st.one_of(
    st.integers(-2, 4),
    st.lists(st.integers(-2, 4), max_size=4).map(tuple),
    st.sampled_from([1.5, "x", b"", None, {}]),
)
ATTRIBUTES = (
    "axis", "axes", "perm", "strides", "pads", "ksize", "window", "kernel_shape", "concat_dim", "dst_type",
    "groups", "mode", "equation", "num_output", "blocksize", "size", "data_format", "begin_mask", "dtype",
)  # fmt: skip
ARRAYS = st.tuples(st.lists(st.integers(0, 3), max_size=4), st.sampled_from([-1, 0, 1, 2, 0.5, True]))


@settings(max_examples=25)
@given(
    st.lists(st.none() | ARRAYS.map(lambda each: np.full(*each)), max_size=4),
    st.dictionaries(st.sampled_from(ATTRIBUTES), ODD, min_size=8),
    st.integers(0, 2),
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_node_is_refused_in_words_or_evaluated_to_its_inferred_shape(inputs, attrs, outputs):
    for op in ops.shape_rule.by_op:
        try:
            inferred = ops.infer(node(op, *inputs, outputs=outputs, **attrs), inputs)
            values = computed(op, *inputs, outputs=outputs, **attrs)
        except (ops.Unsupported, ops.Invalid):
            continue
        assert [each.shape for each in inferred] == [each.shape for each in values], op


@pytest.mark.parametrize("number", ["00026", "00046"])
def test_rules_agree_with_what_the_compiler_wrote(number):
    graph = passes.load(sample(f"ge/ge_proto_{number}_afterUBMatch.txt.gz"))
    # The one Reshape has no shape input, and the others stand for what lies outside the partition.
    checked = [each for each in graph.nodes if each.op not in ("PlaceHolder", "End", "Reshape")]
    assert len(checked) > 120
    for each in checked:
        assert [(r.dtype, r.shape) for r in ops.infer(each)] == [
            (t.dtype, t.model_shape) for t in each.tensors
        ]
