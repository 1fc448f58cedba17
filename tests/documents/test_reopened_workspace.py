"""What could be done before a workspace was saved can be done after it is opened."""

import json
from pathlib import Path

import pytest

import passes
from passes import examples
from tests.support.dump_folders import write_story
from tests.support.visiting import action_of, arrive, state_after
from workbench.export import kinds
from workbench.panels import panes, pipeline
from workbench.panels.compare.recorded_stages import pane_title
from workbench.resolver import Resolver


def saved(resolver, state):
    return kinds.export("a.workspace", kinds.ExportRequest(resolver, state))


def address_of(resolver, content):
    return f"?upload={resolver.uploads.store(content, 'a.workspace')}"


@pytest.fixture
def resolver(tmp_path):
    write_story(tmp_path / "dumps", 5)
    return Resolver([tmp_path / "dumps"])


def test_passes_start_from_any_stage_of_a_saved_story(resolver):
    address = address_of(resolver, saved(resolver, state_after(resolver, "?at=1")))
    state = state_after(resolver, address)
    cut = state_after(resolver, state.address, action_of(pipeline.render(state), "passes from here"))
    assert [each.label for each in cut.timeline.lazy_stages] == ["Stage1"]
    whole = state_after(resolver, cut.address, action_of(pipeline.render(cut), "Show them"))
    assert len(whole.timeline.lazy_stages) == 4
    assert "no graph '9'" in arrive(resolver, f"{address}&dump=9").error


def test_a_saved_comparison_can_be_swapped(resolver):
    state = state_after(
        resolver, "?example=split-shape-n&at=input", {"do": "compare", "example": "small-cnn"}
    )
    state = state_after(resolver, address_of(resolver, saved(resolver, state)))
    swapped = state_after(resolver, state.address, action_of(pipeline.render(state), "swap"))
    assert pane_title(swapped, "before") == pane_title(state, "after")
    assert len(swapped.timeline.input) == len(state.timeline.result) != len(state.timeline.input)


def test_a_workspace_is_compared_at_its_position(resolver):
    there = state_after(resolver, "?example=split-shape-n&at=1.1")
    key = address_of(resolver, saved(resolver, there)).partition("=")[2]
    state = state_after(resolver, "?example=split-shape-n&at=input", {"do": "compare", "upload": key})
    assert not passes.diff(state.timeline.result, there.pair.after)
    assert state.pair.changes


def test_a_workspace_saved_in_a_kernel_opens_there_with_the_way_out(tmp_path):
    graph = passes.run(examples.find("model-to-kernel").build(), "autofuse").graph
    passes.save(graph, tmp_path / "fused.json")
    resolver = Resolver([tmp_path / "fused.json"])
    holder = next(node for node in state_after(resolver, "").pair.after.nodes if node.kernel)
    inside = state_after(resolver, "", {"do": "enter", "node": holder.id, "into": "kernel"})
    chosen = inside.pair.after.nodes[-1]
    inside = state_after(resolver, inside.address.changed(p="kernel-v1", node=chosen.id, tab="loops"))
    content = saved(resolver, inside)
    state = state_after(resolver, address_of(resolver, content))
    assert (state.selected.name, state.address.get("tab")) == (chosen.name, "loops")
    assert str(state.timeline.pipeline) == str(inside.timeline.pipeline)
    outside = state_after(
        resolver, state.address, action_of(panes.legend("after", state), graph.name or "root")
    )
    assert (outside.selected.name, len(outside.pair.after)) == (holder.name, len(graph))
    assert [json.loads(each)["workspace"] for each in (content, saved(resolver, outside))] == [2, 1]


def test_version_2_opens(resolver):
    content = (Path(__file__).parent / "fixtures/version-2.workspace").read_bytes()
    state = state_after(resolver, address_of(resolver, content))
    assert (state.pair.after.level, state.selected.name, state.address.get("tab")) == (
        "kernel",
        "relu_out0_graph/Load_0",
        "loops",
    )
    assert [name for name, _ in state.timeline.source.ancestors] == ["outer"]


@pytest.mark.parametrize("spell", [float, str])
def test_whole_numbers_may_be_written_as_other_tools_do(resolver, spell):
    document = json.loads((Path(__file__).parent / "fixtures/version-1.workspace").read_bytes())
    document["workspace"], document["selection"]["namesake"] = spell(1), spell(0)
    first = document["graphs"][0]["graph"]["nodes"][0]
    first["op"], first["attrs"]["index"] = " Data ", spell(0)
    state = state_after(resolver, address_of(resolver, json.dumps(document).encode()))
    read = state.timeline.input.nodes[0]
    assert (state.selected.name, read.op, repr(read.attrs["index"])) == ("shapes", "Data", "0")


def test_a_workspace_whose_kernel_is_not_found_opens_outside_it(resolver):
    document = json.loads((Path(__file__).parent / "fixtures/version-2.workspace").read_bytes())
    document["selection"]["name"] = "renamed"
    assert (
        state_after(resolver, address_of(resolver, json.dumps(document).encode())).pair.after.name == "outer"
    )
