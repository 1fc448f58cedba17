from dataclasses import replace

import pytest

import passes
from passes.ir import Axis, View
from tests.support.kernels import (
    applied,
    axis_names,
    changed,
    failure,
    findings,
    loaded,
    refusals,
    same_values,
    stored,
    view_of,
    with_axes,
)

EXPAND = "expand-dims-for-all-reduce"
CORRECTED = EXPAND + "{corrected=true}"


def summed(table=None, *, op="Sum", to=(1, 1), **load):
    kernel, source = loaded(table, **load)
    return stored(kernel, kernel.op(op, source, name="total", repeats=to))


def test_one_step_shows_the_table_and_then_each_node():
    graph = summed({"z0": "s0", "z1": "s1"})
    (step,) = applied(graph, EXPAND).steps
    assert step.title == "Add a leading axis for total"
    titles = [phase.title for phase in step.phases]
    assert titles == ["Rebuild the axis table", "Rewrite load", "Rewrite total", "Rewrite store"]
    assert step.explanations[graph.node("load").id].endswith("first repeat × first stride = s0 × s1")
    assert step.explanations[graph.node("total").id] == "first stride was 0, so the new one is 1"


@pytest.mark.parametrize("op", ["Sum", "Mean", "Max", "Min", "Prod", "Any", "All", "ArgMax"])
@pytest.mark.parametrize("pipeline", [EXPAND, CORRECTED])
def test_every_reduce_counts_and_a_second_run_changes_nothing(op, pipeline):
    once = applied(summed(op=op), pipeline).graph
    assert view_of(once, "load") == (["axis_1d", "z0", "z1"], ["1", "4", "6"], ["24", "6", "1"])
    assert refusals(once, pipeline) == {"total": "output stride on axis_1d is 1, so axis_1d is not reduced"}


def test_two_reduces_share_one_new_axis():
    kernel, load = loaded()
    total, peak = (kernel.op(op, load, repeats=[1, 1]) for op in ("Sum", "Max"))
    graph = applied(stored(kernel, kernel.op("Div", total, peak)), EXPAND).graph
    assert [axis.name for axis in graph.axes] == ["axis_1d", "z0", "z1"]


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (summed(to=[4, 1]), "output stride on z0 is 1, so z0 is not reduced"),
        (summed(repeats=[4, 1]), "input stride on z1 is already 0"),
        (changed(summed(), "total", schedule=[0]),
         "it has 1 loop axis, 2 input strides and 2 output strides"),
        (changed(summed(), "total", inputs=[]), "its input is not connected"),
        (summed({"z0": 4, "z1": 1}, kind="hint"), "input stride on z1 is already 0"),
        (summed({"z0": 4, "z1": 6, "z2": 2}, kind="hint", axes=["z0", "z1"]),
         "it has 3 loop axes, 3 input strides and 2 output strides"),
    ],
)  # fmt: skip
def test_declines(graph, reason):
    assert refusals(graph, EXPAND) == {"total": reason}


def test_a_hint_graph_ignores_the_real_input():
    graph = applied(summed(kind="hint", repeats=[1, 6]), EXPAND).graph
    assert view_of(graph, "load") == (["axis_1d", "z0", "z1"], ["1", "1", "6"], ["1", "0", "1"])


@pytest.mark.parametrize("pipeline", [EXPAND, CORRECTED])
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"schedule": [1, 0]}, "its schedule [z1, z0] differs from that of total, [z0, z1]"),
        ({"outputs": [View("float32", (0, 1), (1,), (0,))]}, "its output 0 has 1 stride for 2 loop axes"),
        ({"outputs": [View("float32", (0, 1), (1,), (0, 0))]}, "its output 0 has 1 repeat for 2 loop axes"),
    ],
)
def test_fails(pipeline, fields, cause):
    assert failure(changed(summed(), "store", **fields), pipeline) == ("store", cause)


def test_only_the_original_edits_before_it_checks():
    graph = changed(summed(), "store", schedule=[])
    (unfinished,) = passes.run(graph, EXPAND).stages[0].steps
    assert [phase.title for phase in unfinished.phases][1:] == ["Rewrite load", "Rewrite total"]
    assert passes.run(graph, CORRECTED).stages[0].steps == ()


@pytest.mark.parametrize("op", ["Workspace", "IndexExpr"])
def test_a_buffer_without_a_schedule_fails_unless_corrected(op):
    graph = changed(summed(), "x", op=op)
    assert failure(graph, EXPAND) == ("x", "it has no schedule, while total has [z0, z1]")
    assert applied(graph, CORRECTED).graph.node("x") == graph.node("x")


def test_a_reduce_without_axes_fails_unless_corrected():
    graph = summed({}, to=[])
    assert failure(graph, EXPAND) == ("load", "it has no schedule to extend, and neither has total")
    assert view_of(applied(graph, CORRECTED).graph, "total") == (["axis_1d"], ["1"], ["1"])


def test_the_correction_finds_a_hidden_full_reduction():
    graph = summed({"z0": 64, "z1": 1})
    assert findings(applied(graph, EXPAND)) == [("warning", "total")]
    assert view_of(applied(graph, CORRECTED).graph, "total")[2] == ["1", "0", "0"]


def test_a_data_view_goes_stale_unless_corrected():
    graph = changed(summed(), "x", schedule=[0, 1], outputs=[View("float32", (0, 1), (4, 6), (6, 1))])
    assert findings(applied(graph, EXPAND)) == [("warning", "x")]
    assert view_of(applied(graph, CORRECTED).graph, "x") == view_of(graph, "x")


def test_loop_and_vectorized_axes_go_stale_unless_corrected():
    graph = summed()
    view = replace(graph.node("load").views[0], vectorized_axes=(1,))
    graph = changed(graph, "load", loop_axis=0, outputs=[view])
    assert findings(applied(graph, EXPAND)) == [("error", "load")] * 2
    mended = applied(graph, CORRECTED).graph
    load = mended.node("load")
    assert axis_names(mended, [load.loop_axis, *load.views[0].vectorized_axes]) == ["z0", "z1"]


def test_axis_details_are_lost_unless_corrected():
    hinted = with_axes(summed(), [Axis("z0", 4, align=16, bind_block=True), Axis("z1", 6)])
    graph = applied(hinted, "tile-split{axis=z1}").graph
    run = applied(graph, EXPAND)
    assert {(a.parents, a.split_pair, a.align, a.bind_block) for a in run.graph.axes} == {
        ((), None, -1, False)
    }
    assert findings(run) == [("error", None), ("warning", None), ("error", "total")]
    mended = applied(graph, CORRECTED).graph
    assert mended.axes[1] == hinted.axes[0]
    assert [(axis.parents, axis.split_pair) for axis in mended.axes[3:]] == [((2,), 4), ((2,), 3)]
    assert same_values(graph, mended)


def test_relabelling_axes_of_repeat_one_is_harmless():
    graph = changed(summed(), "store", outputs=[View("float32", (1, 0), (1, 1), (0, 0))])
    assert applied(graph, EXPAND).findings == []


@pytest.mark.parametrize(("pipeline", "copies"), [("kernel-v1", 2), ("kernel-v1{corrected=true}", 1)])
def test_a_new_scalar_leads_to_a_second_unit_axis_unless_corrected(pipeline, copies):
    kernel, load = loaded()
    inverse = kernel.op("Pow", load, kernel.scalar("k", -1))
    graph = stored(kernel, kernel.op("Sum", inverse, repeats=[1, 1]))
    run = applied(graph, pipeline)
    assert [axis.name for axis in run.graph.axes].count("axis_1d") == copies
    assert {finding.severity for finding in run.findings} == ({"warning"} if copies == 2 else set())
    assert same_values(graph, run.graph)
