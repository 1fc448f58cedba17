from dataclasses import replace

import pytest

import passes
from passes import Graph, examples
from tests.support.samples import NODE_COUNTS, sample
from tests.support.visiting import action_of, arrive, parts_of, state_after, text_of
from workbench.drawing.frames import frame
from workbench.panels import inspector, panes, pipeline, source_picker, stepper
from workbench.panels.tabs import overview
from workbench.resolver import Resolver
from workbench.state.address import Address, Position
from workbench.wording import byte_size, distinctive

NEXT, PREVIOUS = ({"do": "walk", "to": to} for to in ("next", "previous"))
WITH_CASTS, WITHOUT_CASTS = "ge_proto_00026_afterUBMatch.txt.gz", "ge_proto_00046_afterUBMatch.txt.gz"
BUILT = "ge_proto_00000062_Build.txt.gz"
NODES = NODE_COUNTS | {"kernel/test_seri_compute_graph.txt": 3}


@pytest.fixture(scope="module")
def samples():
    return Resolver([sample("ge"), sample("kernel")])


def two_files(tmp_path, before, after):
    """They have one name, as the same model from two builds does."""
    paths = [tmp_path / side / "model.json" for side in ("old", "new")]
    for path, graph in zip(paths, (before, after), strict=True):
        path.parent.mkdir()
        passes.save(graph, path)
    return Resolver(paths)


def with_nodes(graph, edit):
    return Graph.of(map(edit, graph.nodes), graph.header)


@pytest.fixture
def convolution():
    return examples.find("one-convolution").build()


@pytest.fixture
def pair(tmp_path, convolution):
    return two_files(tmp_path, convolution, passes.run(convolution, "infer-shape,assign-formats").graph)


@pytest.mark.parametrize(("name", "nodes"), NODES.items())
def test_every_sample_opens(samples, name, nodes):
    state = samples.resolve(Address({"open": name}))
    assert f"{nodes} node" in text_of(panes.legend("after", state))
    assert "TransData and Cast" in text_of(overview.render(state))


def test_the_samples_folder_opens_on_a_story_and_offers_its_files(samples):
    state = samples.resolve(Address())
    offered = text_of(source_picker.render(samples, state))
    assert state.timeline.source.title == "ResNet-50"
    assert WITH_CASTS in offered
    assert "SOURCES.md" not in offered


def test_real_dumps_show_their_groups_and_summary(samples):
    state = samples.resolve(Address({"compare": f"open={WITH_CASTS}", "with": f"open={WITHOUT_CASTS}"}))
    assert state.timeline.source.title == "00026 → 00046"
    assert "Cast and TransData removed, PlaceHolder changed (float32 → float16) 54×" in text_of(
        pipeline.render(state)
    )
    summary = text_of(inspector.render(state))
    for line in (
        "Cast 109 → 1 −108",
        "53 × NCHW → FRACTAL_Z",
        "108 × float32 → float16",
        "Guessed matches 110",
    ):
        assert line in summary


def test_a_fusion_shows_many_to_one(samples):
    state = samples.resolve(Address({"compare": f"open={WITHOUT_CASTS}", "with": f"open={BUILT}"}))
    assert "conv1 + conv1_relu → conv1conv1_relu" in text_of(inspector.render(state))
    members = [state.pair.before.node(name).id for name in ("conv1", "conv1_relu")]
    for member in members:
        selected = samples.resolve(state.address.changed(node=member))
        assert "conv1 + conv1_relu fused into conv1conv1_relu" in text_of(inspector.render(selected))
        assert sorted(frame(selected)["fused"]) == sorted(members)


def test_two_files_open_on_their_diff(pair):
    state = state_after(pair, "")
    assert state.pair.changes
    assert "Before old/model.json" in text_of(panes.legend("before", state))
    assert "After new/model.json" in text_of(panes.legend("after", state))
    swapped = state_after(pair, state.address, action_of(pipeline.render(state), "swap"))
    assert len(swapped.pair.before) == len(state.pair.after)


def test_a_guess_is_labelled(tmp_path, convolution):
    renamed = with_nodes(convolution, lambda node: replace(node, name=f"other_{node.id}"))
    resolver = two_files(tmp_path, convolution, renamed)
    node = next(each for each in convolution.nodes if each.op == "Conv2D")
    arrival = arrive(resolver, f"node={node.id}")
    assert f"{node.name} matched with other_{node.id} a guess" in text_of(inspector.render(arrival.state))
    assert node.id in arrival.drawn["guessed"]


def test_bookkeeping_is_one_click_away(tmp_path, convolution):
    streams = with_nodes(convolution, lambda node: replace(node, fields={"stream_id": 7}))
    resolver = two_files(tmp_path, convolution, streams)
    state = state_after(resolver, "tab=changes")
    assert "The graphs are equal" in text_of(stepper.description(state))
    assert state_after(resolver, state.address, NEXT, PREVIOUS).address == state.address
    strict = state_after(resolver, state.address, action_of(pipeline.render(state), "bookkeeping"))
    assert len(strict.pair.changes) == len(convolution)
    assert "stream_id" in text_of(inspector.render(strict))


def walk(resolver, state, action):
    stops = []
    while (there := state_after(resolver, state.address, action)).address != state.address:
        stops.append((there.position, there.selected.id))
        state = there
    return stops, state


def test_keys_walk_every_change_of_a_diff_and_back(pair):
    state = state_after(pair, "")
    stops, last = walk(pair, state, NEXT)
    assert sorted(node for _, node in stops) == sorted(state.pair.changes)
    assert walk(pair, last, PREVIOUS)[0] == stops[-2::-1]


def test_keys_walk_on_through_the_steps_of_a_run():
    resolver = Resolver()
    state = state_after(resolver, "example=one-convolution&at=input")
    expected = {
        (Position(index, number), node)
        for index, stage in enumerate(state.timeline.stages())
        for number, step in enumerate(stage.steps)
        for node in step.changes
    }
    stops, _ = walk(resolver, state, NEXT)
    assert (set(stops), len(stops)) == (expected, len(expected))


def test_the_result_of_a_pipeline_compares_with_a_file(pair):
    state = state_after(
        pair, "example=one-convolution&at=result", {"do": "compare", "open": "new/model.json"}
    )
    assert state.pair.title == "No difference"


def test_a_bad_second_file_leaves_the_first_open(pair, tmp_path):
    (tmp_path / "new" / "model.json").write_text('{"nodes": [')
    arrival = arrive(pair, "open=old/model.json", {"do": "compare", "open": "new/model.json"})
    assert "model.json" in arrival.error
    assert arrival.state.address.source == ("open", "old/model.json")
    assert "two graphs" in arrive(pair, "compare=open=old/model.json").error


def test_graphs_of_two_levels_are_not_compared():
    arrival = arrive(Resolver(), "example=flatten", {"do": "compare", "example": "sum-of-squares"})
    assert arrival.error == "Sum of squares is a kernel graph, and cannot be compared with an operator graph."


def test_the_overview_ranks_conversions_and_charts_the_ops():
    state = Resolver().resolve(Address({"example": "one-convolution", "at": "result"}))
    drawn = overview.render(state)
    moved = passes.analysis.conversions(state.pair.after)[0]
    assert f"moved {byte_size(moved.bytes_moved)} {moved.node.name}" in text_of(drawn)
    chart = next(each.figure for each in parts_of(drawn) if hasattr(each, "figure"))
    totals = [sum(column) for column in zip(*(trace["y"] for trace in chart["data"]), strict=True)]
    assert totals == [len(state.timeline.input), *(len(stage.after) for stage in state.timeline.stages())]


def test_the_overview_says_where_dynamic_shapes_begin():
    state = Resolver().resolve(Address({"example": "flatten", "at": "input"}))
    first = passes.analysis.dynamic_sources(state.pair.after)[0]
    assert f"Dynamic shapes begin at {first.name}" in text_of(overview.render(state))


@pytest.mark.parametrize(
    ("number", "text"), [(0, "0 B"), (1023, "1,023 B"), (1536, "1.5 KiB"), (2**30, "1.0 GiB")]
)
def test_byte_size(number, text):
    assert byte_size(number) == text


def test_short_or_equal_names_keep_something_to_show():
    assert distinctive("a.onnx", "b.onnx") == ("a.onnx", "b.onnx")
    assert all(distinctive(BUILT, BUILT))
