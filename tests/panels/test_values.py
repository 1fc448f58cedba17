"""The Values tab, and the values in the Memory tab."""

import io
import json

import numpy as np
import pytest

import passes
from tests.panels.test_debugging import ask, at, click, settled, text, with_node
from tests.support.visiting import parts_of
from workbench.export.kinds import ExportRequest, export
from workbench.figures.values import error_chart
from workbench.panels import stepper
from workbench.panels.tabs import memory, values
from workbench.resolver import Resolver
from workbench.runtime.background import synchronously
from workbench.sources.uploads import Uploads
from workbench.state.statistics import Statistics

CASTS = "example=narrowing-cast&at=1.1"
X = np.array([[1.5, -2, 3, 0], [0, 1, 2, 4.25]], np.float32)


@pytest.fixture
def resolver(tmp_path):
    return Resolver(uploads=Uploads(tmp_path))


def shown(resolver, state, tab=values):
    return settled(resolver, tab.TAB.render, state)


def use(resolver, state, **arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return ask(resolver, state, do="set-checks", inputs=resolver.uploads.store(file.getvalue(), "mine.npz"))


def figures(tree):
    return [each.figure for each in parts_of(tree) if hasattr(each, "figure")]


def test_a_tensor_on_the_users_inputs(resolver):
    state = use(resolver, with_node(resolver, CASTS, "relu"), x=X).state
    assert text(shown(resolver, state)).endswith(
        "relu f32 [2,4] ✕ Differs: carried in Before After Range 0 … 4 0 … 4.25 NaN, Inf 0, 0 0, 0 "
        "Worst element [0,0] 1.0 1.5 Largest error 0.5 (relative 0.12) Cosine 0.9964978 Cut out this step"
    )


def test_the_users_inputs_and_tolerances_decide_the_verdict_too(resolver):
    def verdict(state):
        return text(settled(resolver, stepper.description, state))

    state = at(resolver, CASTS)
    assert "Differs, and the difference reaches relu" in verdict(state)
    assert "Same values on 1 input" in verdict(use(resolver, state, x=X.round()).state)
    loose = ask(resolver, state, do="set-checks", rtol="", atol=" 1e9 ").state
    assert "but the difference stays within the tolerance" in verdict(loose)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"y": X}, "The graph has no input 'y'."),
        ({"x": X.T}, "The input 'x' has the shape [4,2], but the graph takes float32 [2, 4]."),
        ({"x": X.astype(float)}, "The input 'x' is float64, but the graph takes float32 [2, 4]."),
        ({"x": np.array([{}])}, "mine.npz: 'x' holds Python objects, which are never unpickled."),
    ],
)
def test_inputs_that_do_not_fit_are_refused_and_nothing_changes(resolver, arrays, message):
    state = at(resolver, CASTS)
    arrival = use(resolver, state, **arrays)
    assert arrival.error.startswith(message)
    assert arrival.state.address == state.address


@pytest.mark.parametrize("typed", ["0,1", "-1", "nan"])
def test_a_tolerance_that_is_no_number_is_refused(resolver, typed):
    assert ask(resolver, at(resolver, CASTS), do="set-checks", rtol=typed).error.startswith("rtol must be")


def test_inputs_that_are_no_longer_on_the_server_leave_a_way_out(resolver):
    state = at(resolver, f"{CASTS}&inputs={'0' * 32}/gone.npz")
    assert "gone.npz is not on this server" in text(tree := shown(resolver, state))
    assert "The results differ" in text(shown(resolver, click(resolver, state, tree, "Use seeded ones")))


def test_the_saved_inputs_show_the_difference(resolver):
    state = at(resolver, CASTS)
    inputs = passes.load_inputs(io.BytesIO(export("inputs.npz", ExportRequest(resolver, state))))
    (before,), (after,) = (passes.evaluate(each, inputs) for each in (state.pair.before, state.pair.after))
    assert np.abs(before - after).max() > 0.1


def test_each_point_of_the_chart_names_its_port(resolver):
    state = at(resolver, CASTS)
    differing = next(each for each in figures(shown(resolver, state))[0]["data"] if each["name"] == "differs")
    node, output = differing["customdata"][-1]
    assert ask(resolver, state, do="select-output", node=node, output=output).state.selected.name == "relu"


def test_the_chart_of_a_long_graph_keeps_the_tensor_that_differs():
    pairs = [passes.analysis.TensorPair(passes.Port(at), passes.Port(at)) for at in range(9000)]
    tensors = [passes.analysis.TensorComparison(each, "n", "same") for each in pairs]
    tensors[4001] = passes.analysis.TensorComparison(pairs[4001], "n", "differs", relative_error=np.inf)
    chart = error_chart(tensors, None)
    assert {each["name"]: len(each["x"]) for each in chart["data"]} == {"same": 1499, "differs": 1}
    assert "Infinity" not in json.dumps(chart)


@pytest.mark.parametrize("example", [each.name for each in passes.examples.catalogue()])
def test_every_example_has_values(resolver, example):
    with synchronously():
        for tab in (values, memory):
            tree = tab.TAB.render(at(resolver, f"example={example}&slots=values"))
            assert "finding error" not in [getattr(each, "className", "") for each in parts_of(tree)]
            assert "Error:" not in text(tree)


def test_the_slots_hold_the_values(resolver):
    state = use(resolver, with_node(resolver, f"{CASTS}&slots=values", "relu"), x=X).state
    before, after = (each["data"][-1]["text"] for each in figures(shown(resolver, state, memory)))
    assert before == ["1", "0", "3", "0", "0", "1", "2", "4"]
    assert after == ["1.5", "0", "3", "0", "0", "1", "2", "4.25"]


def test_statistics_count_what_is_no_number_apart():
    huge = np.finfo(np.float64).max
    wild, empty = Statistics.of([np.array([-huge, huge, np.nan, np.inf, -np.inf]), np.zeros((0, 2), bool)])
    assert (wild.range, wild.nans, wild.infinities, sum(wild.counts)) == ((-huge, huge), 1, 2, 2)
    assert (empty.range, sum(empty.counts)) == (None, 0)
