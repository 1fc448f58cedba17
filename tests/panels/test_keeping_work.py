"""What the user wrote or chose outlasts an edit, an error and a plugin that changed."""

import json

import pytest

from tests.support.debugging import CRASHING, PLUGIN, plugin_resolver
from tests.support.visiting import action_of, arrive, parts_of, state_after, text_of
from workbench.actions import dispatch
from workbench.actions.table import ActionTable
from workbench.panels import inspector, pipeline, search
from workbench.panels.compare import two_pipelines
from workbench.panels.tabs import changes
from workbench.resolver import Resolver
from workbench.server.page import create_app
from workbench.state.address import Address

COMPARING = "pipelines=example%3Dsplit-shape-n&left=prune&right=split-shape-n"


@pytest.fixture(scope="module")
def resolver():
    return Resolver()


def of_type(tree, name):
    return [each for each in parts_of(tree) if type(each).__name__ == name]


def test_no_two_actions_share_a_name():
    tables = [getattr(each, "ACTIONS", None) for each in vars(dispatch).values()]
    assert sum(len(each) for each in tables if isinstance(each, ActionTable)) == len(dispatch.ACTIONS)


@pytest.mark.parametrize(("text", "word"), [("prune,swap,identity", "swap"), ("prune,turn{by=2}", "by")])
def test_a_pipeline_that_a_plugin_no_longer_fits_is_kept_and_marked(tmp_path, text, word):
    resolver = plugin_resolver(tmp_path, PLUGIN.replace("class Swap", "class Turn"))
    state = arrive(resolver, Address({"open": "sums.json", "p": text})).state
    assert [text_of(each) for each in of_type(pipeline.render(state), "Mark")] == [word]
    editing = state_after(resolver, state.address, action_of(pipeline.render(state), "Edit"))
    assert [each.value for each in of_type(pipeline.render(editing), "Textarea")] == [text]
    mended = state_after(resolver, editing.address, {"do": "set-pipeline", "text": "prune,turn"})
    assert (mended.address.pipeline, mended.address.get("aside")) == ("prune,turn", "")


def test_the_text_stays_open_when_a_pass_is_switched_off(resolver):
    switch = {"do": "switch-pass", "group": 0, "member": 0}
    assert state_after(resolver, "example=split-shape-n&edit=text", switch).address.get("edit") == "text"


def test_to_stop_comparing_sets_the_other_pipeline_aside(resolver):
    banner = two_pipelines.banner(resolver, state_after(resolver, COMPARING))
    alone = state_after(resolver, COMPARING, action_of(banner, "Stop comparing"))
    again = state_after(resolver, alone.address, action_of(pipeline.render(alone), "Compare"))
    assert (again.address.get("left"), again.address.get("right")) == ("prune", "split-shape-n")
    other = state_after(resolver, alone.address, action_of(pipeline.render(alone), "Run it"))
    assert (other.address.pipeline, other.address.get("aside")) == ("split-shape-n", "prune")


def test_an_edited_graph_is_compared_under_both_pipelines(resolver):
    client, asked = create_app(resolver).server.test_client(), {"address": COMPARING}
    text = client.get("/graph-text", query_string=asked).json["text"]
    keys = client.post("/graph-text", query_string=asked, data=text).json
    state = state_after(resolver, COMPARING, {"do": "open", **keys})
    assert state.address.get("pipelines").startswith("upload=")
    assert (state.address.get("left"), state.address.get("right")) == ("prune", "split-shape-n")


def test_an_error_in_a_form_of_options_names_no_column(resolver):
    form = {"do": "add-pass", "name": "prune", "option:enabled": "maybe"}
    error = arrive(resolver, "example=split-shape-n", form).error
    assert error == "The option enabled takes true or false, not 'maybe'."


def test_a_failed_pass_explains_no_rewrite_that_was_rolled_back(tmp_path):
    code = CRASHING.replace("1 / 0", 'edit.explain(node, "turned round"); 1 / (node.name == "first")')
    resolver = plugin_resolver(tmp_path, code)
    whole = state_after(resolver, "open=sums.json&at=1")
    assert whole.pair.failure and whole.pair.explanations == {}
    step = state_after(resolver, "open=sums.json&at=1.1")
    assert step.pair.explanations and "was rolled back" in text_of(changes.render(step))


def test_search_counts_removed_nodes_apart(resolver):
    found = search.results(state_after(resolver, "example=pow-substitution&at=result"), "op:Pow")
    assert [text_of(each) for each in of_type(found, "H2")] == ["0 nodes", "2 nodes removed here"]


def _tabs(state):
    """The labels of the tabs that have a button, and of those under More."""
    row = inspector.render(state)[0]
    return [
        [text_of(each) for each in of_type(row, "Button") if each.className.startswith(kind)]
        for kind in ("tab-button", "menu-item")
    ]


def test_the_tabs_that_matter_are_shown_and_the_others_wait(resolver):
    shown, more = _tabs(state_after(resolver, "example=pow-substitution&checks=off"))
    assert {"Changes", "Values", "Loops"} <= set(shown) and {"Overview", "Pass source"} <= set(more)
    assert "Symbols" in _tabs(state_after(resolver, "example=flatten&p=infer-symbolic&at=1.1"))[0]


def test_a_tab_that_was_chosen_under_more_is_shown(resolver):
    state = state_after(resolver, "example=pow-substitution&checks=off")
    chosen = state_after(resolver, state.address, action_of(inspector.render(state), "Overview"))
    shown, more = _tabs(chosen)
    assert "Overview" in shown and "Overview" not in more


def test_a_wrong_token_is_told_in_words_to_a_tab_and_as_json_to_a_script(resolver):
    client = create_app(resolver, "secret").server.test_client()
    page = client.get("/?token=wrong", headers={"Accept": "text/html,*/*;q=0.8"})
    assert (page.status_code, page.mimetype) == (403, "text/plain")
    assert json.loads(client.get("/plugins", headers={"Accept": "*/*"}).text) == {"error": page.text}
