import itertools

import numpy as np
import pytest

from passes.ir.expressions import substitute
from passes.ops import Invalid, Unsupported, evaluation, shape_rule
from passes.ops.symbolic import KERNELS, Answerer, Working
from passes.ops.symbolic.values import elements, operand
from tests.support.symbols import call_of, expressions, guards_of, nested, run_kernel, shaped, tensor

ABC = ["a", "b", "c"]
TABLE = [["a", "b", "c"], ["d", "e", "f"]]
FLOAT32, INT8, INT64, BOOL = 0, 2, 9, 12

RESULTS = [
    ("Shape", [shaped("a", 3)], {}, ["a", 3]),
    ("Shape", [shaped()], {}, []),
    ("Gather", [ABC, [[2, 0]]], {}, [["c", "a"]]),
    ("Gather", [TABLE, 1], {}, ["d", "e", "f"]),
    ("GatherV2", [TABLE, 1, -1], {}, ["b", "e"]),
    ("GatherV2", [TABLE, [[2], [0]], 1], {"batch_dims": 1}, [["c"], ["d"]]),
    ("Pack", ["a", 2], {}, ["a", 2]),
    ("Pack", [["a", "b"], [1, 2]], {"axis": -1}, [["a", 1], ["b", 2]]),
    ("Pack", ["a", [2]], {}, ["a", 2]),
    ("ConcatD", ["a", 1, "b"], {"concat_dim": 0}, ["a", 1, "b"]),
    ("ConcatV2D", [TABLE, [[1], [2]]], {"concat_dim": -1}, [[*TABLE[0], 1], [*TABLE[1], 2]]),
    ("StridedSlice", [ABC, [1], [0], [1]], {"end_mask": 1}, ["b", "c"]),
    ("StridedSlice", [ABC, [0], [0], [-1]], {"begin_mask": 1}, ["c", "b"]),
    ("StridedSlice", [ABC, [-1], [0], [1]], {"shrink_axis_mask": 1}, "c"),
    ("StridedSlice", [TABLE, [0, 0, 1], [0, 1, 2], [1, 1, 1]], {"ellipsis_mask": 1, "new_axis_mask": 2},
     [[["b"]], [["e"]]]),
    ("StridedSliceD", [ABC], {"begin": [0], "end": [9], "strides": [2]}, ["a", "c"]),
    ("StridedSliceV2", [TABLE, [1], [2], [1]], {}, [["b"], ["e"]]),
    ("StridedSliceV3", [ABC, [1], [2]], {"end_mask": 1}, ["b"]),
    ("Squeeze", [[["a"]]], {}, "a"),
    ("Squeeze", [[["a"]]], {"axis": [-1]}, ["a"]),
    ("Unsqueeze", [["a", "b"]], {"axes": [0, -1]}, [[["a"], ["b"]]]),
    ("ExpandDims", [["a", "b"], 1], {}, [["a"], ["b"]]),
    ("Fill", [[2, 1], "a"], {}, [["a"], ["a"]]),
    ("Tile", [["a", 1], [2, 2]], {}, [["a", 1, "a", 1]] * 2),
    ("Tile", [[["a"], [1]], [2]], {}, [["a", "a"], [1, 1]]),
    ("Select", [[1, -1, 0], TABLE, [[1, 2, 3]] * 2], {}, [["a", 2, 3], ["d", 2, 3]]),
    ("Select", [tensor(["0.5", "-0.5"], "float32"), ["a", "b"], [1, 2]], {}, ["a", 2]),
    ("Add", [[["a"], [1]], ["b", 2]], {}, [["a + b", "a + 2"], ["b + 1", 3]]),
    ("Add", [[1, 2], 3], {}, [4, 5]),
]  # fmt: skip
CARRIED = [
    ("Size", [shaped("a", 3)], {}, "3*a"),
    ("Rank", [shaped("a", 3)], {}, 2),
    ("ShapeN", [shaped("a", 3)], {}, ["a", 3]),
    ("Sub", [["a", 5], 1], {}, ["a - 1", 4]),
    ("Mul", [["a", 5], "b"], {}, ["a*b", "5*b"]),
    ("Div", [["768*a", "a", -7], [12, 2, 2]], {}, ["64*a", "Floor(a/2)", -3]),
    ("RealDiv", [tensor("a", "float32"), tensor(2, "float32")], {}, "a/2"),
    ("FloorDiv", [["a", -7], 2], {}, ["Floor(a/2)", -4]),
    ("Cast", [["a", 2]], {"dst_type": FLOAT32}, ["a", 2]),
    ("Cast", [tensor(["0.5*a", "-2.5"], "float32")], {"dst_type": INT64}, ["Floor(a/2)", -2]),
    ("Cast", [["a", 0]], {"dst_type": BOOL}, [1, 0]),
    ("Reshape", [TABLE, [-1]], {}, [*TABLE[0], *TABLE[1]]),
    ("Identity", [ABC], {}, ABC),
    ("Concat", [0, ["a"], [1]], {}, ["a", 1]),
    ("ConcatV2", [["a"], [1], 0], {}, ["a", 1]),
    ("Slice", [ABC, [1], [-1]], {}, ["b", "c"]),
    ("Transpose", [[["a", "b"]], [1, 0]], {}, [["a"], ["b"]]),
    ("Expand", ["a", [2]], {}, ["a", "a"]),
    ("Range", ["a", "a + 5", 2], {}, ["a", "a + 2", "a + 4"]),
    ("Range", [3, 0, -1], {}, [3, 2, 1]),
    ("Equal", [["a", -1], -1], {}, [0, 1]),
    ("SelectV2", [tensor([0, 1], "bool"), 1, ["a", -1]], {}, ["a", 1]),
    ("Minimum", ["a", 512], {}, "Min(512, a)"),
    ("onnx.Max", ["a", 1, 0], {}, "a"),
]


def table(rows):
    return pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), rows, ids=[row[0] for row in rows])


@table(RESULTS)
def test_the_kernels_of_the_original(op, inputs, attrs, expected):
    answer = Answerer(carry_values=False).answer(call_of(op, *inputs, **attrs))
    assert nested(*answer.outputs) == expected
    assert answer.working.remarks == []


@table(CARRIED)
def test_values_are_carried_where_the_original_loses_them(op, inputs, attrs, expected):
    call = call_of(op, *inputs, **attrs)
    answer = Answerer().answer(call)
    assert nested(*answer.outputs) == expected
    assert [remark.severity for remark in answer.working.remarks] == ["note"]
    assert guards_of(call.dims) == []
    assert all(each.value is None for each in Answerer(carry_values=False).answer(call).outputs)


@table([
    ("Gather", [ABC, "a"], {}, "not all constants"),
    ("GatherV2", [ABC, 0, "a"], {}, "not all constants"),
    ("Gather", [shaped(3), 0], {}, "no symbolic value"),
    ("Gather", [shaped(201), 0], {}, "more than 200 elements"),
    ("Pack", [["a"], [1, 2]], {}, "element counts"),
    ("StridedSlice", [ABC, [0], ["a"], [1]], {}, "not all constants"),
    ("StridedSliceV2", [shaped(3), [0], [1]], {}, "no symbolic value"),
    ("Squeeze", [shaped(1)], {}, "no symbolic value"),
    ("Fill", [["a"], 1], {}, "not all constants"),
    ("Fill", [2, 1], {}, "not a vector"),
    ("Fill", [[1] * 26, 1], {}, "more than 25"),
    ("Fill", [[1025], 1], {}, "more than 1024"),
    ("Tile", [["a"], [1] * 9], {}, "more than 8"),
    ("Tile", [["a", "b"], [513]], {}, "more than 1024"),
    ("Select", ["a", 1, 2], {}, "not all constants"),
    ("Select", [1, [1], [1, 2]], {}, "differ in shape"),
    ("Select", [[1, 1], ABC, ABC], {}, "does not broadcast"),
    ("Range", [0, "a", 1], {}, "not all constants"),
    ("Div", ["a", 0], {}, "divides by 0"),
    ("Cast", ["a"], {"dst_type": INT8}, "may not hold"),
    ("Cast", [tensor("0.7*a", "float32")], {"dst_type": INT64}, "floating-point error"),
])  # fmt: skip
def test_unsupported(op, inputs, attrs, expected):
    with pytest.raises(Unsupported, match=expected):
        run_kernel(call_of(op, *inputs, **attrs))


@table([
    ("Gather", [ABC, 3], {}, "index 3"),
    ("Gather", [ABC, -4], {}, "index -4"),
    ("Pack", ["a"], {"axis": 1}, "out of range"),
    ("Unpack", [ABC], {"outputs": 2}, "number of outputs"),
    ("ConcatD", [TABLE, [[1, 2]]], {"concat_dim": 0}, "must be equal"),
    ("StridedSlice", [ABC, [0], [1], [0]], {}, "stride is 0"),
    ("Squeeze", [ABC], {"axis": [0]}, "squeezed"),
    ("Unsqueeze", [ABC], {"axes": [0, 0]}, "repeated"),
    ("ExpandDims", [ABC, 2], {}, "out of range"),
    ("Add", [ABC, [1, 2]], {}, "cannot broadcast"),
])  # fmt: skip
def test_failures(op, inputs, attrs, expected):
    with pytest.raises(Invalid, match=expected):
        Answerer().answer(call_of(op, *inputs, **attrs))


def test_several_outputs():
    columns = run_kernel(call_of("Unpack", TABLE, outputs=3, axis=1))
    assert list(map(nested, columns)) == [["a", "d"], ["b", "e"], ["c", "f"]]
    assert list(map(nested, run_kernel(call_of("Split", 0, TABLE, outputs=2)))) == [[TABLE[0]], [TABLE[1]]]
    assert list(map(nested, run_kernel(call_of("ShapeN", shaped("a"), shaped(), outputs=2)))) == [["a"], []]


def test_strided_slice_v3_gives_a_shape_without_a_value():
    answer = Answerer().answer(call_of("StridedSliceV3", shaped(4, 5), [1], [3], [1]))
    assert (answer.source, answer.outputs[0].shape, answer.outputs[0].value) == ("kernel", (4, 2), None)


def test_squeeze_asserts_that_a_symbolic_dim_is_one():
    call = call_of("Squeeze", operand("int64", expressions(["a", 2]), [7, 8]), axis=[0], hints={"a": 1})
    assert nested(*run_kernel(call)) == [7, 8]
    assert [(str(guard), guard.asserted) for guard in call.dims.guards] == [("a == 1", True)]


@pytest.mark.parametrize(
    ("x", "axis", "corrected", "shape", "severities"),
    [
        (ABC, -1, False, (1, 3), ["error"]),
        (ABC, -1, True, (3, 1), []),
        (["a"], -1, False, (1, 1), []),
        (ABC, -2, True, (1, 3), []),
        ("a", -1, False, (1,), []),
    ],
)
def test_expand_dims_with_a_negative_axis(x, axis, corrected, shape, severities):
    working = Working(corrected)
    assert run_kernel(call_of("ExpandDims", x, axis), working)[0].shape == shape
    assert [remark.severity for remark in working.remarks] == severities


def test_expand_dims_fails_at_the_lowest_axis_unless_corrected():
    with pytest.raises(Invalid, match="corrected=true"):
        run_kernel(call_of("ExpandDims", ABC, -2))


@pytest.mark.parametrize(
    ("call", "wrong", "right"),
    [
        (call_of("StridedSlice", ABC, [1], [0], [-1], end_mask=1), "b", "ba"),
        (call_of("StridedSlice", ABC, [0], [0], [1], new_axis_mask=1), "", "abc"),
    ],
)
def test_two_masks_of_a_slice_lose_elements_unless_corrected(call, wrong, right):
    for corrected, expected, severities in ((False, wrong, ["error"]), (True, right, [])):
        working = Working(corrected)
        assert "".join(map(str, run_kernel(call, working)[0].value.flat)) == expected
        assert [remark.severity for remark in working.remarks] == severities


def test_expand_dims_is_right_without_a_value():
    assert Answerer().answer(call_of("ExpandDims", shaped(3), -1)).outputs[0].shape == (3, 1)


def test_gather_counts_a_negative_index_from_the_end():
    working = Working()
    assert nested(*run_kernel(call_of("Gather", ABC, -1), working)) == "c"
    assert "wrong memory" in working.remarks[0].message


def test_a_kernel_of_the_original_does_not_see_a_bool_constant():
    call = call_of("Select", tensor([1, 0, 1], "bool"), ABC, ABC)
    assert Answerer().answer(call, constants=[0]).source == "rule"
    assert Answerer().answer(call).source == "kernel"


def test_a_kernel_of_ours_does_not_stop_inference():
    answer = Answerer().answer(call_of("Div", [4], [0]))
    assert (answer.source, answer.outputs[0].shape) == ("rule", (1,))


def test_an_expression_that_grows_too_large_is_dropped():
    answer = Answerer().answer(call_of("Mul", "a**200", "a**200"))
    assert answer.source == "rule"
    assert "too large" in answer.obstacles[0]


@pytest.mark.parametrize(
    "op",
    ["Sub", "Mul", "Div", "FloorDiv", "Mod", "FloorMod", "Maximum", "Minimum", "Less", "GreaterEqual",
     "NotEqual", "LogicalAnd", "LogicalOr"],
)  # fmt: skip
def test_arithmetic_agrees_with_the_evaluation_on_the_hints(op):
    for a, b in itertools.product((3, 10, 17), (6, 13)):
        hints = {"a": a, "b": b}
        (result,) = run_kernel(call_of(op, ["a - 10"], ["b - 10"], hints=hints))
        expected = evaluation.get(op)(call_of(op, [a - 10], [b - 10]))
        assert [substitute(item, hints) for item in elements(result.value)] == np.ravel(expected).tolist()


def test_every_kernel_has_a_rule_to_fall_back_on():
    assert KERNELS.keys() <= shape_rule.by_op.keys() & evaluation.by_op.keys()
