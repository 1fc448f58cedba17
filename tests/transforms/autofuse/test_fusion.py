import numpy as np
import pytest

import passes
from passes import OperatorBuilder
from tests.support.autofuse import FUSE, LOWER, holders, names, ran, reduced, why_not
from tests.support.onnx_text import floats


def built(results):
    """A graph on the square input x, from a function that gives its results."""
    b = OperatorBuilder()
    return b.outputs(*results(b, b.data("x", [16, 16])))


def cut(b, x, rows=8):
    return b.op("SliceD", x, offsets=[1, 0], size=[rows, 16])


def transposed(b, x):
    return b.op("TransposeD", x, perm=[1, 0])


def chain(b, x, length):
    for _ in range(length):
        x = b.op("Neg", x)
    return x


def test_a_vertical_pair_saves_a_store_and_a_load():
    step = ran(built(lambda b, x: [b.op("Neg", b.op("Exp", x))]), FUSE).steps[-1]
    assert step.title == "Fuse Exp with Neg vertically"
    assert step.reason.endswith("It is no longer stored. This saves 2,048 bytes of memory traffic.")


def test_a_horizontal_pair_loads_its_shared_input_once():
    run = ran(built(lambda b, x: [b.op("Abs", x), b.op("Neg", x)]), FUSE)
    (node,) = holders(run.graph)
    assert (len(node.inputs), len(node.outputs)) == (1, 2)
    assert run.steps[-1].reason == "Both read x. This saves 1,024 bytes of memory traffic."


def test_the_axes_of_a_square_matrix_are_mapped_by_index():
    graph = built(lambda b, x: [b.op("Sub", transposed(b, b.op("Mul", x, b.data("y", [16, 16]))), x)])
    run, feed = ran(graph, FUSE), {"x": floats(16, 16), "y": floats(16, 16)[::-1]}
    assert names(run.graph) == ["autofuse_4_Mul_TransposeD_Sub"]
    np.testing.assert_array_equal(passes.evaluate(run.graph, feed)[0], (feed["x"] * feed["y"]).T - feed["x"])


def with_inputs(b, x, prefix):
    return b.op("AddN", x, *(b.data(f"{prefix}{at}", [16, 16]) for at in range(4)))


def around_a_sine(b, x):
    first = b.op("Abs", x)
    return [b.op("Add", first, b.op("Sin", first))]


def broadcast_and_kept(b, x):
    row = b.op("Abs", b.data("row", [16]))
    return [row, b.op("Add", x, row)]


@pytest.mark.parametrize(
    ("code", "results"),
    [
        ("NF1001", lambda b, x: [b.op("Abs", x)]),
        ("NF1021", lambda b, x: [b.op("Abs", x), reduced(b, "Sum", x, [1])]),
        ("NF1031", lambda b, x: [chain(b, reduced(b, "Sum", x, [1]), 4)]),
        ("NF1031", lambda b, x: [reduced(b, "Max", reduced(b, "Sum", x, [1]), [0])]),
        ("NF1047", lambda b, x: [b.op("Add", b.op("Exp", cut(b, x, 1)), b.data("y", [16, 16]))]),
        ("NF1023", lambda b, x: [b.op("Abs", cut(b, x)), b.op("Neg", cut(b, x))]),
        ("NF1026", lambda b, x: [cut(b, b.op("Abs", x))]),
        ("NF1022", lambda b, x: [reduced(b, "Sum", transposed(b, x), [1])]),
        ("NF1025", lambda b, x: [b.op("Abs", x), b.op("Neg", x, _op_vectorcore_num=2)]),
        ("NF1010", lambda b, x: [chain(b, x, 30), chain(b, x, 30)]),
        ("NF1006", broadcast_and_kept),
        ("NF1007", lambda b, x: [with_inputs(b, x, "a"), with_inputs(b, x, "b")]),
        ("NF1002", around_a_sine),
    ],
)
def test_a_refusal_has_the_originals_code(code, results):
    run = ran(built(results), FUSE)
    assert not run.stages[-1].steps
    reasons = why_not(run)
    assert set(reasons) == set(names(run.graph))
    assert all(reason.endswith(f"({code})") for reason in reasons.values())


def test_three_nodes_may_follow_a_reduce():
    run = ran(built(lambda b, x: [chain(b, reduced(b, "Sum", x, [1]), 3)]), FUSE)
    assert names(run.graph) == ["autofuse_2_ReduceSumD_3Neg"]


def test_two_fusions_that_are_fine_alone_do_not_make_a_cycle_together():
    def crossed(b, x):
        y = b.data("y", [16, 16])
        left, right = b.op("Abs", x), b.op("Neg", y)
        return [b.op("Add", x, b.op("Sin", right)), b.op("Mul", y, b.op("Cos", left))]

    run = ran(built(crossed), FUSE, check=True)
    assert (len(run.stages[-1].steps), run.check_findings) == (1, [])


def test_a_lone_transpose_of_wide_rows_is_not_lifted():
    for width, kept in ((128, 1), (127, 0)):
        b = OperatorBuilder()
        graph = b.outputs(b.op("TransposeD", b.data("x", [2, 3, width]), perm=[1, 0, 2]))
        assert len(holders(ran(graph, f"{LOWER},lift-kernels").graph)) == kept
