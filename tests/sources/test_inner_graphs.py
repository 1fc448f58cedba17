from dataclasses import replace

import pytest

import passes
from passes import Graph, Node, examples
from tests.support.visiting import action_of, arrive, state_after, text_of
from workbench.panels import panes
from workbench.panels.tabs import overview
from workbench.resolver import Resolver

ENTER = {"do": "enter", "node": 0}


def holding(kernel):
    return Graph.of([Node(0, "fused", "AscGraph", kernel=kernel), Node(1, "plain", "Data")])


@pytest.fixture
def kernel():
    return examples.find("sum-of-squares").build()


@pytest.fixture
def resolver(tmp_path, kernel):
    passes.save(holding(kernel), tmp_path / "old.json")
    passes.save(holding(passes.run(kernel, "pow-equiv-substitution").graph), tmp_path / "new.json")
    return Resolver([tmp_path])


def test_a_kernel_is_entered_changed_and_left(resolver, kernel):
    outside = state_after(resolver, "open=old.json&node=0")
    inside = state_after(
        resolver, outside.address, action_of(panes.legend("after", outside), "Enter its kernel")
    )
    assert len(inside.pair.after) == len(kernel)
    changed = state_after(resolver, inside.address, {"do": "add-pass", "name": "pow-equiv-substitution"})
    assert changed.pair.changes
    back = state_after(resolver, changed.address, action_of(panes.legend("after", changed), "root"))
    assert back.address == outside.address


def test_a_kernel_that_differs_opens_on_its_diff(resolver):
    state = state_after(resolver, "compare=open=old.json&with=open=new.json", ENTER)
    assert "Pow" in {change.before.op for change in state.pair.changes.values() if change.before}
    assert state.pair.after.level == "kernel"


def test_the_overview_lists_kernels(resolver, kernel):
    state = state_after(resolver, "open=old.json")
    inside = state_after(resolver, state.address, action_of(overview.render(state), "kernel of fused"))
    assert len(inside.pair.after) == len(kernel)


def test_a_node_without_a_kernel_cannot_be_entered(resolver):
    assert arrive(resolver, "inside=open=old.json%26node=1").error == "plain holds no kernel here."


def test_a_subgraph_that_no_node_owns_can_be_reached(tmp_path):
    nodes = [Node(0, "x", "Data"), Node(1, "y", "Data", scope="then_branch")]
    passes.save(
        Graph.of(nodes, replace(Graph.of().header, subgraphs={"then_branch": {}})), tmp_path / "g.json"
    )
    resolver = Resolver([tmp_path / "g.json"])
    root = state_after(resolver, "")
    inside = state_after(resolver, root.address, action_of(panes.legend("after", root), "Enter then_branch"))
    assert inside.scope == "then_branch"
    assert "root then_branch" in text_of(panes.legend("after", inside))


@pytest.mark.parametrize("action", [ENTER, {"do": "compare-pipelines", "left": "", "right": ""}])
def test_preferences_outlast_entering_a_kernel_and_comparing_pipelines(resolver, action):
    there = state_after(resolver, "open=old.json&checks=off&panes=merged", action).address
    assert there.source[0] != "open"
    assert (there.get("checks"), there.get("panes")) == ("off", "merged")
