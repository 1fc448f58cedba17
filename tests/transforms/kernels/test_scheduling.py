import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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

COPY = stored(*loaded())


def transposing():
    kernel, load = loaded()
    other = kernel.op("Load", kernel.data("w"), name="other", axes=["z1", "z0"])
    return stored(kernel, kernel.op("Sub", load, kernel.op("Transpose", other, axes=["z0", "z1"])))


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("tile-split{axis=z11}", "no axis 'z11'. Did you mean 'z1'"),
        ("block-split{axis=rows}", "The graph has: z0, z1"),
        ("merge-axis{axes=z0,z0}", "The axis z0 is given twice"),
        ("reorder{order=z1,2}", "no axis '2'"),
    ],
)
def test_a_bad_axis_is_bad_input(pipeline, message):
    with pytest.raises(passes.Error, match=message):
        passes.run(COPY, pipeline)


def test_an_axis_whose_name_is_not_unique_goes_by_number():
    graph = with_axes(COPY, [Axis("z", 4), Axis("z", 6)])
    with pytest.raises(passes.Error, match="Give its number instead: 0 or 1"):
        passes.run(graph, "tile-split{axis=z}")
    assert applied(graph, "tile-split{axis=1}").graph.node("load").schedule == (0, 2, 3)


def test_the_halves_name_each_other_and_bring_a_size_variable():
    graph = applied(COPY, "block-split{axis=z1}").graph
    assert [(axis.name, axis.type, axis.split_pair) for axis in graph.axes[2:]] == [
        ("z1B", "BLOCK_OUT", 3),
        ("z1b", "BLOCK_IN", 2),
    ]
    assert graph.header.size_vars == ("z1b_size",)


def test_splitting_an_axis_again_only_adds_to_the_table():
    once = applied(COPY, "tile-split{axis=z1}").graph
    run = applied(once, "tile-split{axis=z1}")
    assert (run.graph.nodes, findings(run)) == (once.nodes, [("warning", None)] * 3)
    assert run.stages[0].refusals[0].why.reason == "it loops over [z0, z1T, z1t], without z1"
    assert applied(once, "tile-split{axis=z1 corrected=true}").graph.axes[-1].name == "z1t_1"


@pytest.mark.parametrize(
    ("fields", "pipeline", "cause"),
    [
        ({"outputs": [View("float32")]}, "tile-split{axis=z0}", "its output 0 has no axes to split"),
        ({"outputs": [View("float32", (0, 1), (4,), (6, 1))]}, "block-split{axis=z0}",
         "its view has 2 axes, 1 repeats and 2 strides"),
        ({"schedule": [1]}, "merge-axis{axes=z0,z1}", "its schedule has [z1] but not [z0]"),
        ({"schedule": [1]}, "reorder{order=z1,z0}", "its schedule [z1] does not have [z0]"),
        ({}, "reorder{order=z1 corrected=true}", "the order leaves out [z0] of its schedule [z0, z1]"),
    ],
)  # fmt: skip
def test_fails(fields, pipeline, cause):
    assert failure(changed(COPY, "load", **fields), pipeline) == ("load", cause)


def test_a_merge_needs_two_axes():
    assert failure(COPY, "merge-axis{axes=z0}") == (None, "a merge needs at least two axes, not 1")


def test_a_merged_axis_takes_the_first_place_in_a_schedule_and_the_last_in_a_view():
    graph = stored(*loaded({"a": 2, "b": 3, "c": 4}, strides=[4, 8, 1]))
    result = applied(graph, "merge-axis{axes=a,c}").graph
    assert axis_names(result, result.node("load").schedule) == ["ac", "b"]
    assert view_of(result, "load") == (["b", "ac"], ["3", "8"], ["8", "1"])
    assert same_values(graph, result)


@pytest.mark.parametrize(
    ("repeats", "axes"), [([1, 6], ["z0", "z1"]), ([1, 1], ["z0z1"]), ([2, 6], ["z0z1"])]
)
def test_only_a_contiguous_view_is_merged(repeats, axes):
    run = applied(stored(*loaded(repeats=repeats)), "merge-axis{axes=z0,z1}")
    assert (view_of(run.graph, "load")[0], run.findings) == (axes, [])


def test_a_merge_loses_a_transposition_unless_corrected():
    graph = transposing()
    run = applied(graph, "merge-axis{axes=z0,z1}")
    assert findings(run) == [("error", "other")]
    assert not same_values(graph, run.graph)
    assert same_values(graph, applied(graph, "merge-axis{axes=z0,z1 corrected=true}").graph)


def test_a_merge_in_another_order_is_only_a_warning_if_all_views_agree():
    run = applied(COPY, "merge-axis{axes=z1,z0}")
    assert findings(run) == [("warning", "load"), ("warning", "store")]
    assert same_values(COPY, run.graph)


def test_a_view_that_kept_older_axes_does_not_agree():
    kernel, load = loaded()
    graph = stored(kernel, kernel.op("Add", load, kernel.op("Load", kernel.data("w"), repeats=[1, 6])))
    run = applied(graph, "merge-axis{axes=z0,z1},tile-split{axis=z0z1},merge-axis{axes=z0z1t,z0z1T}")
    assert {finding.severity for finding in run.findings} == {"error"}
    assert not same_values(graph, run.graph, numbers=[4])


def test_a_short_order_drops_axes():
    run = applied(COPY, "reorder{order=z1}")
    assert view_of(run.graph, "load") == (["z1"], ["6"], ["1"])
    assert findings(run) == [("error", "load"), ("error", "store")]
    assert not same_values(COPY, run.graph)


def test_the_present_order_changes_nothing():
    assert refusals(COPY, "reorder{order=z0,z1}")["load"] == "it already loops over [z0, z1]"


def test_a_concat_input_with_an_axis_of_its_own_is_reordered_by_position():
    kernel, loops = passes.KernelBuilder({"z0": 4, "z1": 6, "half": 3}), {"schedule": ["z0", "z1"]}
    halves = [kernel.op("Load", kernel.data(name), axes=["z0", "half"], **loops) for name in "ab"]
    graph = stored(kernel, kernel.op("Concat", *halves, axes=["z0", "z1"], **loops), **loops)
    result = applied(graph, "reorder{order=z1,z0}").graph
    assert view_of(result, "load")[0] == ["half", "z0"]
    assert same_values(graph, result)


@st.composite
def kernels(draw):
    sizes = {f"z{index}": draw(st.sampled_from([1, 4, 6, f"s{index}"])) for index in range(3)}
    kernel, load = loaded(sizes)
    order = draw(st.permutations(list(sizes)))
    other = kernel.op(
        "Load", kernel.data("w"), axes=order, repeats=[draw(st.sampled_from([sizes[a], 1])) for a in order]
    )
    result = kernel.op("Sub", load, kernel.op("Broadcast", other, axes=list(sizes)))
    repeats = [draw(st.sampled_from([size, 1])) for size in sizes.values()]
    return stored(
        kernel, kernel.op(draw(st.sampled_from(["Sum", "Mean", "ArgMax"])), result, repeats=repeats)
    )


@settings(max_examples=60)
@given(kernels(), st.lists(st.integers(1, 7), min_size=1, max_size=5), st.data())
def test_any_corrected_schedule_keeps_values(graph, numbers, data):
    result = applied(graph, "expand-dims-for-all-reduce{corrected=true}").graph
    for _ in range(4):
        loops = data.draw(st.permutations(axis_names(result, result.node("load").schedule)))
        choices = [
            f"tile-split{{axis={loops[0]}",
            f"block-split{{axis={loops[0]}",
            f"reorder{{order={','.join(loops)}",
        ]
        choices += [f"merge-axis{{axes={','.join(loops[:2])}"] * (len(loops) > 1)
        result = applied(result, data.draw(st.sampled_from(choices)) + " corrected=true}").graph
    assert same_values(graph, result, numbers)
