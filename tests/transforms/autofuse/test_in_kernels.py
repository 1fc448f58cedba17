"""``kernels(...)`` in pipeline text, raised precision, and the automatic schedule."""

import numpy as np
import pytest

import passes
from passes import OperatorBuilder
from tests.support.autofuse import FUSE, HAND_OVER, holders, ran, reduced, why_not


def model(results, dtype="float32"):
    b = OperatorBuilder()
    return b.outputs(*results(b, b.data("x", ["s0", "s1"], dtype)))


def elementwise(b, x):
    return [b.op("Neg", b.op("Abs", x))]


def biased(b, x):
    return [b.op("Relu", b.op("Add", x, b.data("bias", ["s1"])))]


def summed(axis):
    return lambda b, x: [reduced(b, "Sum", b.op("Abs", x), [axis])]


def test_the_text_reads_back():
    text = "prune,kernels((pow-equiv-substitution,masked-fill-input-reorder),tile-split{axis=z0}),prune"
    assert str(passes.parse_pipeline(text, "operator")) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kernels(infer-shape)", "infer-shape works on operator graphs"),
        ("kernels(kernels(cse))", "run in a kernel already"),
        ("kernels(cse", "Expected a comma or"),
        ("kernels()", "Expected the name of a pass"),
        (f"{FUSE},kernels(tile-split{{axis=z7}})", "There is no axis 'z7'"),
    ],
)
def test_bad_text_is_bad_input(text, message):
    with pytest.raises(passes.Error, match=message):
        passes.run(model(elementwise), text)


def test_a_kernel_that_lacks_the_axis_is_passed_over():
    graph = model(lambda b, x: [*elementwise(b, x), *elementwise(b, b.data("row", [8]))])
    run = ran(graph, f"{FUSE},kernels(tile-split{{axis=z1}})", check=True)
    (step,) = run.stages[-1].steps
    assert (step.inner.after, len(step.phases)) == (
        run.graph.node(step.subject).kernel,
        len(step.inner.phases),
    )
    assert run.checks[step].status == "same"
    assert "There is no axis 'z1'" in why_not(run)["autofuse_pointwise_1_Abs_Neg"]


def test_a_failure_inside_a_kernel_names_its_node_and_changes_nothing():
    run = passes.run(model(elementwise), f"{FUSE},kernels(merge-axis{{axes=z0}})")
    assert run.error.node == "autofuse_pointwise_0_Abs_Neg"
    assert run.graph is run.stages[-1].before


def test_without_kernels_there_is_a_note():
    (note,) = ran(model(elementwise), "kernels(cse)").findings
    assert "No node holds a kernel" in note.message


@pytest.mark.parametrize(
    ("results", "candidate", "schedule", "vectorized", "loop_axes"),
    [
        (elementwise, 0, "z0z1TB z0z1Tb z0z1t", "z0z1t", ["z0z1Tb"] * 4),
        (biased, 0, "z0TB z0Tb z0t z1", "z0t z1", ["z0Tb"] * 6),
        (biased, 1, "z0z1TB z0z1Tb z1t", "z1t", ["z0z1Tb"] * 5),
        (summed(1), 0, "z0TB z0Tb z1T z0t z1t", "z0t z1t", ["z1T"] * 3 + ["z0Tb"]),
        (summed(0), 0, "z1TB z1Tb z0T z0t z1t", "z0t z1t", ["z0T"] * 3 + ["z1Tb"]),
    ],
)
def test_the_schedule_is_the_originals_candidate(results, candidate, schedule, vectorized, loop_axes):
    passes_inside = f"merge-contiguous-axes,auto-schedule{{candidate={candidate}}}"
    run = ran(model(results), f"{HAND_OVER},kernels({passes_inside})", check=True)
    kernel = holders(run.graph)[0].kernel
    nodes = [node for node in kernel.nodes if node.schedule]

    def named(axes):
        return " ".join(kernel.axes[each].name for each in axes)

    assert {(named(node.schedule), named(node.views[0].vectorized_axes)) for node in nodes} == {
        (schedule, vectorized)
    }
    assert [named([node.loop_axis]) for node in nodes] == loop_axes
    assert {check.status for check in run.checks.values()} == {"same"}
    assert "one of the original's candidates" in run.steps[-1].reason


def test_16_bit_floats_are_computed_in_float32():
    def cancelling(b, x):
        return [b.op("Sub", b.op("Add", x, big := b.data("big", ["s1"], "float16")), big)]

    run = ran(model(cancelling, "float16"), f"{HAND_OVER},kernels(raise-precision)", check=True)
    dtypes = {(node.op, node.views[0].dtype) for node in holders(run.graph)[0].kernel.nodes}
    assert {("Load", "float16"), ("Add", "float32"), ("Sub", "float32"), ("Store", "float16")} <= dtypes
    feed = {"x": np.full((1, 2), 0.25, "float16"), "big": np.full(2, 2048, "float16")}
    assert [passes.evaluate(each, feed)[0][0, 0] for each in (run.input, run.graph)] == [0, 0.25]
    assert run.checks[run.steps[-1]].status == "same"


def test_a_cast_that_the_model_asked_for_goes_and_the_check_allows_for_it():
    def rounded(b, x):
        return [b.op("Neg", b.op("Cast", b.op("Cast", x, dst_type=1), dst_type=0))]

    run = ran(model(rounded), f"{HAND_OVER},kernels(raise-precision)", check=True)
    assert "Cast" not in [node.op for node in holders(run.graph)[0].kernel.nodes]
    check = run.checks[run.steps[-1]]
    assert (check.status, "declares" in check.note) == ("same", True)
