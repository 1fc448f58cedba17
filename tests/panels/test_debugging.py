"""The panels that debug a pass, drawn without a browser."""

import json

import numpy as np
import pytest

import passes
from tests.support.debugging import CRASHING, PLUGIN, UNLOADABLE, WRONG, plugin_resolver
from tests.support.visiting import parts_of
from workbench.actions.dispatch import navigate
from workbench.panels import pipeline, plugins, stepper
from workbench.panels.compare import two_pipelines
from workbench.panels.tabs import checks, pass_source, why_not
from workbench.resolver import Resolver
from workbench.runtime.background import synchronously
from workbench.server.page import create_app
from workbench.sources import graph_edits
from workbench.state.address import Address
from workbench.ui import live


@pytest.fixture
def resolver():
    return Resolver()


def at(resolver, query):
    return resolver.resolve(Address.parse(query))


def with_node(resolver, query, name):
    state = at(resolver, query)
    return resolver.resolve(state.address.changed(node=state.pair.before.node(name).id))


def text(tree):
    return " ".join(" ".join(each for each in parts_of(tree) if isinstance(each, str)).split())


def is_waiting(tree):
    return any(getattr(each, "className", "") == "unanswered" for each in parts_of(tree))


def settled(resolver, render, state):
    """What a panel shows once the page has nothing more to poll for."""
    while is_waiting(drawn := render(state)):
        asked = [
            json.loads(vars(each)["data-live"]) for each in parts_of(drawn) if hasattr(each, "data-live")
        ]
        live.refresh(resolver, asked)
        resolver.background.wait()
    return drawn


def ask(resolver, state, **action):
    return navigate(resolver, state.address, [action], lambda state: None)


def click(resolver, state, tree, label):
    control = next(each for each in parts_of(tree) if hasattr(each, "data-action") and text(each) == label)
    arrival = ask(resolver, state, **json.loads(vars(control)["data-action"]))
    assert arrival.error == ""
    return arrival.state


@pytest.mark.parametrize(
    ("example", "verdict", "mark"),
    [
        ("sum-of-squares", "✓ Same values on 3 inputs", "✓"),
        ("transposed-load", "✕ Differs", "⚑"),
        ("blocked-shapes", "Not checked: the step infers no shape that a trial could contradict", "–"),
    ],
)
def test_a_step_is_drawn_before_its_verdict_is_known(resolver, example, verdict, mark):
    state = at(resolver, f"example={example}&at=1.1")
    assert "Checking…" in text(stepper.description(state))
    assert verdict in text(settled(resolver, stepper.description, state))
    assert f"{state.pair.title} {mark}" in text(settled(resolver, pipeline.render, state)).replace(" ✕ ", " ")


def test_with_checks_off_nothing_is_polled_for_even_on_the_next_graph(resolver):
    state = ask(
        resolver, at(resolver, "example=flatten&checks=off"), do="open", example="transposed-load"
    ).state
    assert not is_waiting([stepper.description(state), pipeline.render(state), checks.render(state)])
    assert is_waiting(checks.render(click(resolver, state, checks.render(state), "Switch them on")))


def test_the_first_bad_step_shows_its_counterexample(tmp_path):
    resolver = plugin_resolver(tmp_path, WRONG)
    state = ask(resolver, at(resolver, ""), do="first-bad-step").state
    assert (state.pair.title, state.address.get("tab")) == ("Turn less", "checks")
    shown = text(settled(resolver, checks.render, state))
    assert "✕ Differs Output Index Before After less [1,1]" in shown
    assert "3 steps: 1 bad, 2 the same" in shown


def test_a_sound_run_has_no_bad_step_and_nothing_to_shrink(resolver):
    state = at(resolver, "example=sum-of-squares")
    assert ask(resolver, state, do="first-bad-step").notice.startswith("There is no bad step")
    assert "Shrink" not in text(settled(resolver, checks.render, state))


def test_shrinking_opens_a_smaller_graph_at_its_bad_step_with_both_downloads(tmp_path):
    resolver = plugin_resolver(tmp_path, WRONG)
    state = at(resolver, "at=1.1")
    small = click(resolver, state, settled(resolver, checks.render, state), "Shrink")
    assert len(small.timeline.input) < len(state.timeline.input)
    assert small.pair.title == "Turn less"
    client = create_app(resolver).server.test_client()
    links = [each.href for each in parts_of(checks.render(small)) if hasattr(each, "href")]
    graph, case = (client.get(f"/{link}", buffered=True) for link in links)
    assert not passes.diff(passes.from_bytes(graph.data, "small.json"), small.timeline.input)
    assert "def test_" in case.text
    assert case.headers["Content-Disposition"] == "attachment; filename=test_shrunk.py"
    assert client.get("/stored?key=../sums.json").status_code == 400


def test_refusals_name_the_condition_and_lead_to_the_node(tmp_path):
    resolver = plugin_resolver(tmp_path)
    state = at(resolver, "p=swap,swap&at=2")
    drawn = settled(resolver, why_not.render, state)
    assert "first Add x comes before y · see x" in text(drawn)
    assert click(resolver, state, drawn, "second").selected.name == "second"


def test_a_pass_that_met_no_node_says_what_it_looks_for(tmp_path):
    state = at(plugin_resolver(tmp_path), "example=split-shape-n&p=swap&at=1")
    assert "swap looks for Add nodes, and found none" in text(why_not.render(state))


def test_one_rewrite_is_applied_after_the_current_pass(tmp_path):
    resolver = plugin_resolver(tmp_path)
    state = with_node(resolver, "p=infer-shape,infer-shape&at=1", "second")
    applied = click(resolver, state, settled(resolver, why_not.render, state), "Apply here")
    assert str(applied.timeline.pipeline) == "infer-shape,swap{at=second},infer-shape"
    assert (applied.pair.title, len(applied.pair.stage.steps)) == ("Swap in second", 1)


def test_the_pass_that_would_help_is_inserted_first(resolver):
    state = at(resolver, "example=split-shape-n&p=dimension-compute&at=1")
    assert "Trying other passes first…" in text(why_not.render(state))
    drawn = settled(resolver, why_not.render, state)
    assert "Running split-shape-n first would make it fire." in text(drawn)
    helped = click(resolver, state, drawn, "Insert it")
    assert str(helped.timeline.pipeline) == "split-shape-n,dimension-compute"
    assert helped.pair.step.pass_name == "dimension-compute"


@pytest.mark.parametrize(
    ("code", "query", "line", "did"),
    [
        (PLUGIN, "at=1.1", "return passes.Applied", "made this step"),
        (PLUGIN, "at=1", "class Swap", ""),
        (PLUGIN, "p=swap,swap&at=2", "return passes.Declined", "declined first"),
        (CRASHING, "at=1", "1 / 0", "raised"),
    ],
)
def test_the_marked_line_is_the_one_that_acted(tmp_path, code, query, line, did):
    _, found, said = pass_source.line_of_interest(with_node(plugin_resolver(tmp_path, code), query, "first"))
    assert found.text.splitlines()[found.line - 1].strip().startswith(line)
    assert said == did


def test_code_cannot_close_the_fence_that_it_is_shown_in(tmp_path):
    state = at(plugin_resolver(tmp_path, PLUGIN + '"""\n```\n![](picture)\n"""\n'), "at=1.1")
    listing = next(each for each in parts_of(pass_source.render(state)) if type(each).__name__ == "Markdown")
    assert listing.children.startswith("````python\n")


def test_a_plugin_that_stops_loading_keeps_its_last_version(tmp_path):
    resolver = plugin_resolver(tmp_path)
    before = plugins.stamp(resolver)
    (tmp_path / "swap.py").write_text(UNLOADABLE)
    assert plugins.stamp(resolver) != before
    assert at(resolver, "at=1.2").pair.title == "Swap in second"


def test_an_edit_is_stored_and_keeps_the_pipeline_and_the_step(tmp_path):
    resolver = plugin_resolver(tmp_path)
    state = at(resolver, "at=1.2")
    edited = graph_edits.editable_text(state.timeline.input).replace('"second', '"other')
    after = ask(
        resolver, state, do="open", **graph_edits.store_edit(resolver.uploads, state, edited.encode())
    ).state
    assert (after.timeline.source.title, after.pair.title) == ("sums-edited.json", "Swap in other")


def test_an_edit_into_the_other_level_drops_the_pipeline(resolver):
    kernel = graph_edits.editable_text(at(resolver, "example=sum-of-squares").timeline.input)
    assert "p" not in graph_edits.store_edit(
        resolver.uploads, at(resolver, "example=flatten"), kernel.encode()
    )


@pytest.mark.parametrize(("nodes", "values", "cause"), [(2001, 1, "nodes"), (1, 200_001, "values")])
def test_a_large_graph_says_why_it_cannot_be_edited(nodes, values, cause):
    build = passes.OperatorBuilder("large")
    constants = [build.const(f"c{index}", np.zeros(values), "float32") for index in range(nodes)]
    with pytest.raises(passes.Error, match=rf"too large to edit here: .* {cause}, and the limit"):
        graph_edits.editable_text(build.outputs(constants[0]))


def test_switching_a_pass_off_parts_the_pipelines_at_its_first_step(resolver):
    state = at(resolver, "example=sum-of-squares&at=4&edit=compare")
    both = click(
        resolver, state, two_pipelines.chooser(state), "With expand-dims-for-all-reduce switched off"
    )
    assert len(both.pair.before.axes) == len(both.pair.after.axes) + 1
    banner = two_pipelines.banner(resolver, both)
    assert "The pipelines part after 2 shared steps." in text(banner)
    left = click(resolver, both, banner, "Add a leading axis for sum")
    assert (left.timeline.pipeline, str(left.position)) == (state.timeline.pipeline, "4.1")


@pytest.mark.parametrize(
    ("right", "said"),
    [
        ("pow-equiv-substitution", "take the same steps"),
        ("", "takes no further step"),
        ("pow-equiv-substitution{at=nowhere}", "pow-equiv-substitution failed"),
    ],
)
def test_any_typed_pipeline_can_be_compared(resolver, right, said):
    state = at(resolver, "example=sum-of-squares")
    both = ask(resolver, state, do="compare-pipelines", left="pow-equiv-substitution", right=right).state
    assert said in text(two_pipelines.banner(resolver, both))


def test_a_bad_pipeline_is_named_by_its_side(resolver):
    arrival = ask(resolver, at(resolver, "example=flatten"), do="compare-pipelines", left="cse", right="cze")
    assert arrival.error.startswith("On the right: Pipeline, column 1: There is no pass 'cze'")


def test_a_page_that_cannot_ask_again_gets_its_verdict_at_once(resolver):
    with synchronously():
        drawn = stepper.description(resolver.resolve(Address.parse("example=transposed-load")))
    assert "✕ Differs" in text(drawn)
    assert not is_waiting(drawn)
