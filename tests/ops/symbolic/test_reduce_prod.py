import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import passes
from passes.ir.expressions import provably_equal, substitute, symbol
from passes.ops import Invalid, Operand, Unsupported
from passes.ops.symbolic import Working
from passes.ops.symbolic.values import elements, operand
from tests.support.cases import REDUCE_PROD_CASES, each_case, from_json
from tests.support.symbols import call_of, expressions, nested, run_kernel, shape_of, shaped, value_of


def assert_result(case, shape, items):
    assert list(shape) == case["expect"]["dims"]
    expected = expressions(case["expect"]["values"])
    assert all(provably_equal(*pair) for pair in zip(items, expected, strict=True))


@each_case(REDUCE_PROD_CASES)
def test_cases_on_the_kernel(case):
    values = None if case["values"] is None else expressions(case["values"])
    x = operand("int64", expressions(case["dims"]), values)
    call, working = call_of("ReduceProd", x, case["axes"], keep_dims=case["keep_dims"]), Working()
    if "dims" not in case["expect"]:
        with pytest.raises(Invalid if "error" in case["expect"] else Unsupported):
            run_kernel(call)
        return
    (result,) = run_kernel(call, working)
    assert_result(case, result.shape, elements(result.value))
    assert [remark.severity for remark in working.remarks] == ["note"] * ("original" in case)
    assert call.dims.guards == []


def graph_of(case):
    x = {
        "dtype": "int64",
        "shape": [-1 if isinstance(dim, str) else dim for dim in case["dims"]],
        "symbolic_shape": [str(dim) for dim in case["dims"]],
        **({} if case["values"] is None else {"symbolic_value": case["values"]}),
    }
    axes = {"dtype": "int64", "shape": list(np.shape(case["axes"]))}
    nodes = [
        {"name": "x", "op": "Data", "outputs": [x]},
        {"name": "axes", "op": "Const", "attrs": {"value": case["axes"]}, "outputs": [axes]},
        {
            "name": "prod",
            "op": "ReduceProd",
            "inputs": ["x:0", "axes:0"],
            "attrs": {"keep_dims": case["keep_dims"]},
            "outputs": [{"dtype": "int64", "shape": [-2]}],
        },
    ]
    return from_json({"nodes": nodes})


@each_case(REDUCE_PROD_CASES)
def test_cases_through_the_pass(case):
    graph = graph_of(case)
    run = passes.run(graph, "infer-symbolic")
    if "error" in case["expect"]:
        assert (run.error.node, run.error.traceback, run.graph) == ("prod", "", graph)
        return
    result = run.graph.node("prod").tensors[0]
    if "unsupported" in case["expect"]:
        assert result.symbolic_shape == tuple(np.delete(np.array(case["dims"], object), case["axes"]))
        assert result.symbolic_value is None
        assert "shape rule gives" in run.steps[-1].reason
        assert "The kernel does not apply, as" in run.steps[-1].reason
    else:
        assert_result(case, result.symbolic_shape, result.symbolic_value)
        assert [finding.severity for finding in run.findings] == ["note"] * ("original" in case)


@pytest.mark.parametrize(("keep_dims", "shapes"), [(False, [[2, 2], [2]]), (True, [[1, 2, 2], [1, 2, 1]])])
def test_each_axis_is_a_phase_that_shows_the_half_reduced_tensor(keep_dims, shapes):
    case = next(case for case in REDUCE_PROD_CASES if case["name"] == "unsorted_axes")
    phases = passes.run(graph_of({**case, "keep_dims": keep_dims}), "infer-symbolic").steps[-1].phases
    assert [phase.title for phase in phases] == ["Reduce axis 0", "Reduce axis 2"]
    assert [shape_of(phase.after, "prod") for phase in phases] == shapes
    assert value_of(phases[0].after, "prod") == ["2*s0", "3*s1", "5*s2", "7*s3"]


@pytest.mark.parametrize(
    ("x", "axes", "attrs", "outcome", "words"),
    [
        (Operand("int64", None), [0], {}, Unsupported, "no symbolic shape"),
        (shaped("s0"), [9], {}, Unsupported, "not all constants"),
        (shaped(2), 0, {}, Invalid, "keep_dims"),
        (shaped(2), 0, {"keep_dims": "yes"}, Invalid, "keep_dims"),
        (shaped(2), 0, {"keep_dims": True}, Unsupported, "x has no symbolic value"),
        ([1, 2], [[7, 7]], {"keep_dims": True}, Unsupported, "of rank 2"),
        ([1, 2], shaped("s0"), {"keep_dims": True}, Unsupported, "dims of axes"),
        ([1, 2], shaped(5), {"keep_dims": True}, Unsupported, "axes has no symbolic value"),
        ([1, 2], [7, "s0"], {"keep_dims": True}, Unsupported, "elements of axes"),
        ([1, 2], [7, 7], {"keep_dims": True}, Invalid, "more axes"),
        ([1, 2], [-2], {"keep_dims": True}, Invalid, "axis -2 is out of range"),
    ],
)
def test_the_first_check_that_fails_decides(x, axes, attrs, outcome, words):
    with pytest.raises(outcome, match=words):
        run_kernel(call_of("ReduceProd", x, axes, **attrs))


def test_empty_axes_that_mean_all_are_a_fault():
    call = call_of("ReduceProd", ["s0", 3], [], keep_dims=False, noop_with_empty_axes=False)
    faithful, corrected = Working(), Working(corrected=True)
    assert nested(*run_kernel(call, faithful)) == ["s0", 3]
    assert faithful.remarks[0].severity == "error"
    assert nested(*run_kernel(call, corrected)) == "3*s0"
    assert corrected.remarks == []


def test_axes_left_out_by_onnx_mean_all():
    call = call_of("ReduceProd", ["s0", 3], keep_dims=False, noop_with_empty_axes=False)
    assert nested(*run_kernel(call)) == "3*s0"


@settings(max_examples=60)
@given(st.data(), arrays.array_shapes(min_dims=1, min_side=0, max_side=3), st.booleans())
def test_agrees_with_numpy(data, shape, keep_dims):
    axes = data.draw(arrays.valid_tuple_axes(len(shape)))
    numbers = data.draw(arrays.arrays(np.int64, shape, elements=st.integers(1, 4)))
    sizes = {f"s{index}": int(size) for index, size in enumerate(numbers.flat)}
    x = operand("int64", shape, list(map(symbol, sizes)))
    (result,) = run_kernel(call_of("ReduceProd", x, list(axes), keep_dims=keep_dims))
    expected = np.prod(numbers, axes, keepdims=keep_dims)
    assert result.shape == expected.shape
    assert [substitute(item, sizes) for item in elements(result.value)] == expected.ravel().tolist()
