from dataclasses import replace

import pytest

import passes
from passes import Graph, Node, examples
from tests.support.visiting import action_of, arrive, text_of, view_after
from workbench.panels import panes
from workbench.panels.tabs import overview
from workbench.resolver import Bench

ENTER = {"do": "enter", "node": 0}


def holding(kernel):
    return Graph.of([Node(0, "fused", "AscGraph", kernel=kernel), Node(1, "plain", "Data")])


@pytest.fixture
def kernel():
    return examples.find("sum-of-squares").build()


@pytest.fixture
def bench(tmp_path, kernel):
    passes.save(holding(kernel), tmp_path / "old.json")
    passes.save(holding(passes.run(kernel, "pow-equiv-substitution").graph), tmp_path / "new.json")
    return Bench([tmp_path])


def test_a_kernel_is_entered_changed_and_left(bench, kernel):
    outside = view_after(bench, "open=old.json&node=0")
    inside = view_after(bench, outside.address, action_of(panes.legend("after", outside), "Enter its kernel"))
    assert len(inside.moment.after) == len(kernel)
    changed = view_after(bench, inside.address, {"do": "add-pass", "name": "pow-equiv-substitution"})
    assert changed.moment.changes
    back = view_after(bench, changed.address, action_of(panes.legend("after", changed), "root"))
    assert back.address == outside.address


def test_a_kernel_that_differs_opens_on_its_diff(bench):
    view = view_after(bench, "compare=open=old.json&with=open=new.json", ENTER)
    assert "Pow" in {change.before.op for change in view.moment.changes.values() if change.before}
    assert view.moment.after.level == "kernel"


def test_the_overview_lists_kernels(bench, kernel):
    view = view_after(bench, "open=old.json")
    inside = view_after(bench, view.address, action_of(overview.render(view), "kernel of fused"))
    assert len(inside.moment.after) == len(kernel)


def test_a_node_without_a_kernel_cannot_be_entered(bench):
    assert arrive(bench, "inside=open=old.json%26node=1").error == "plain holds no kernel here."


def test_a_subgraph_that_no_node_owns_can_be_reached(tmp_path):
    nodes = [Node(0, "x", "Data"), Node(1, "y", "Data", scope="then_branch")]
    passes.save(
        Graph.of(nodes, replace(Graph.of().header, subgraphs={"then_branch": {}})), tmp_path / "g.json"
    )
    bench = Bench([tmp_path / "g.json"])
    root = view_after(bench, "")
    inside = view_after(bench, root.address, action_of(panes.legend("after", root), "Enter then_branch"))
    assert inside.scope == "then_branch"
    assert "root then_branch" in text_of(panes.legend("after", inside))
