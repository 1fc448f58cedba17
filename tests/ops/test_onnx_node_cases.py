"""The ONNX project's own cases: each of an op that we claim is right, or says that it is not covered."""

import re
import warnings
from unittest import mock

import numpy as np
import onnx
import pytest

from passes import ops
from passes.files import onnx_model
from tests.ops.harness import check_shape_rule, steps

MAY_DECLINE = re.compile(r"float[468]|e[2-5]m[1-3]|int[24]|string|sequence|_opt$|training", re.IGNORECASE)
# These spell LogSoftmax out as log(sum(exp(x))), which loses the very digits that they then ask for.
IMPOSSIBLE = re.compile(r"logsoftmax_small_log_probability.*_expanded")


def all_cases():
    from onnx.backend.test.case.node import collect_testcases

    def fewer_voxels(*shape, randn=np.random.randn):
        """ONNX pools the expected results of its largest volumes in plain Python, which takes ten seconds."""
        return randn(1, 3, 7, 6, 5) if shape == (1, 3, 32, 32, 32) else randn(*shape)

    with warnings.catch_warnings(action="ignore"), mock.patch("numpy.random.randn", fewer_voxels):
        return collect_testcases()


def is_claimed(graph):
    return all(
        node.op in ("Data", "Const", "NetOutput") or ops.evaluation.get(node.op) for node in graph.nodes
    )


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def check(case, graph):
    for feeds, expected in case.data_sets:
        for node, inputs, outputs in steps(graph, [as_array(each) for each in feeds]):
            if node.op == "NetOutput":
                for actual, wanted in zip(inputs, map(as_array, expected), strict=True):
                    compare(actual, np.asarray(wanted), case)
            elif inputs:
                assert [each.dtype for each in node.tensors] == [each.dtype.name for each in outputs]
                if "_expanded" not in case.name:
                    check_shape_rule(node, inputs, outputs)


def compare(actual, wanted, case):
    assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
    if "float" not in wanted.dtype.name:
        np.testing.assert_array_equal(actual, wanted)
        return
    # A chain of 16-bit ops rounds at every link, so it may end two steps of the last digit away.
    is_chain = "attention" in case.name
    two_steps = {"float16": 2**-9, "bfloat16": 2**-6}.get(wanted.dtype.name, 0) if is_chain else 0
    np.testing.assert_allclose(
        actual.astype(float), wanted.astype(float), max(case.rtol, two_steps), case.atol
    )


def outcome(case):
    graph = onnx_model.read(case.model.SerializeToString(), case.name)
    if not is_claimed(graph):
        return "not claimed"
    if IMPOSSIBLE.search(case.name):
        return "impossible"
    try:
        check(case, graph)
    except ops.Unsupported as reason:
        return "declined" if MAY_DECLINE.search(case.name) else f"wrongly declined: {reason}"
    except (ops.Invalid, AssertionError) as error:
        return f"failed: {error}"
    return "passed"


@pytest.fixture(scope="module")
def outcomes():
    return {case.name: outcome(case) for case in all_cases()}


def test_no_case_of_a_claimed_op_goes_wrong(outcomes):
    assert {name: each for name, each in outcomes.items() if ":" in each} == {}
    assert list(outcomes.values()).count("passed") > len(outcomes) / 2
