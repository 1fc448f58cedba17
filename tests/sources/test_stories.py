import shutil

import pytest

import passes
from tests.support.dump_folders import STAGES, dump_path, label, write_story
from tests.support.visiting import action_of, arrive, state_after, text_of
from workbench.panels import panes, pipeline, source_picker
from workbench.panels.tabs import history, overview
from workbench.resolver import Resolver
from workbench.runtime.jobs import Job
from workbench.sources.uploads import Uploads
from workbench.state import cache_cost
from workbench.state.address import Address

READ_ALL = {"do": "read-all"}
NEXT = {"do": "move", "to": "next-step"}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compile") / "dumps"
    return folder, write_story(folder)


@pytest.fixture(scope="module")
def resolver(story):
    return Resolver([story[0]])


@pytest.fixture
def short(tmp_path):
    write_story(tmp_path / "dumps", 6)
    return tmp_path / "dumps"


@pytest.fixture
def loaded(monkeypatch):
    labels, load = [], passes.Dump.load
    monkeypatch.setattr(passes.Dump, "load", lambda dump: labels.append(dump.label) or load(dump))
    return labels


def test_eighty_stages_open_after_reading_one(story, loaded):
    fresh = Resolver([story[0]])
    state = state_after(fresh, "")
    listed = text_of(pipeline.render(state))
    for draw in (history.render, overview.render, lambda state: source_picker.render(fresh, state)):
        draw(state)
    assert listed.count("not read") == STAGES - 1
    assert loaded == [label(0)]
    state_after(fresh, "at=3")
    assert loaded == [label(each) for each in range(4)]


def test_reading_all_dims_the_unchanged_stages(story, resolver):
    state = state_after(resolver, "", READ_ALL)
    assert text_of(pipeline.render(state)).count("no change") == STAGES - 1 - len(story[1])


def test_reading_reports_progress_and_can_be_cancelled(short):
    class Impatient(Job):
        def report(self, doing):
            self.cancelled |= doing == f"Reading stage 4 of 6: {label(3)}"
            super().report(doing)

    arrival = arrive(Resolver([short]), "", READ_ALL, job=Impatient())
    assert arrival.error == "Cancelled."
    assert len(arrival.state.timeline.stages(compute=False)) == 2


def test_a_step_skips_the_unchanged_stages(resolver):
    state = state_after(resolver, "at=1.999", NEXT)
    assert f"Before {label(3)}" in text_of(panes.legend("before", state))
    assert f"After {label(4)}" in text_of(panes.legend("after", state))


def test_history_names_the_right_stages(story, resolver):
    state = state_after(resolver, "", READ_ALL)
    events = history.events_of(state, state.timeline.input.node("conv2"))
    changed_at = {
        each.field: state.timeline.lazy_stages[event.stage].label
        for event in reversed(events)
        for each in event.differences
        if each.port == "output 0"
    }
    assert changed_at["shape"] == story[1]["Infer the shape of conv2"]
    assert changed_at["format"] == story[1]["Store conv2 in blocked formats"]


def test_history_follows_a_node_from_its_start_to_its_end(story, resolver):
    born, died = story[1]["Store conv1 in blocked formats"], story[1]["Cancel conv1_to_nchw and conv1_to_5hd"]
    state = state_after(resolver, f"at={born.removeprefix('Stage')}&tab=history", READ_ALL)
    node = state.pair.after.node("conv1_to_nchw")
    state = state_after(resolver, state.address.changed(node=node.id))
    drawn = history.render(state)
    assert f"{born} · step 1 appeared" in text_of(drawn)
    there = state_after(resolver, state.address, action_of(drawn, f"{died} · step 1"))
    assert (there.pair.stage.name, there.selected.name) == (died, node.name)
    assert there.pair.changes[node.id].mark == "removed"


def test_history_of_live_passes_keeps_the_selection_while_stepping():
    resolver = Resolver()
    state = state_after(resolver, "example=small-cnn&at=input&tab=history")
    node = state.timeline.input.node("conv2")
    state = state_after(resolver, state.address.changed(node=node.id), NEXT)
    assert state.selected.name == "conv2"
    there = state_after(resolver, state.address, action_of(history.render(state), "assign-formats · step 3"))
    assert there.pair.changes[node.id].after.outputs[0].format == "NC1HWC0"


def test_two_stages_compare_without_those_between(story, loaded):
    fresh = Resolver([story[0]])
    state = state_after(fresh, "at=2")
    far = state_after(fresh, state.address, action_of(source_picker.render(fresh, state)[1], label(70)))
    assert set(loaded) == {label(0), label(1), label(2), label(70)}
    assert far.pair.changes
    assert label(2) in far.timeline.source.input_label


def test_the_earlier_stage_goes_left(resolver):
    state = state_after(resolver, "at=4")
    compared = state_after(
        resolver, state.address, action_of(source_picker.render(resolver, state)[1], label(0))
    )
    assert label(0) in compared.timeline.source.input_label


@pytest.mark.parametrize("at", ["input", "4"])
def test_passes_run_from_any_stage(resolver, at):
    state = state_after(resolver, f"at={at}")
    cut = action_of(pipeline.render(state), "passes from here")
    live = state_after(resolver, state.address, cut, {"do": "add-pass", "name": "infer-shape"})
    assert live.pair.stage.before is state.pair.after
    assert live.pair.step.pass_name == "infer-shape"
    whole = state_after(resolver, live.address, action_of(pipeline.render(live), "Show them"))
    assert (whole.position, len(whole.timeline.lazy_stages)) == (state.position, STAGES - 1)


@pytest.mark.parametrize(("bad", "keep"), [(0, 900), (1, 0), (1, 900), (5, 0)])
def test_a_bad_file_is_flagged_and_the_rest_open(short, bad, keep):
    path = dump_path(short, bad)
    path.write_bytes(path.read_bytes()[:keep])
    resolver = Resolver([short])
    state = state_after(resolver, "", READ_ALL)
    listed = pipeline.render(state)
    assert text_of(listed).count("bad file") == 1
    assert len(state.timeline.stages()) == 5
    flagged = state_after(resolver, state.address, action_of(listed, label(bad)))
    assert path.name in flagged.pair.findings[0].message


def test_a_file_that_joins_no_story_is_flagged_in_the_picker(short):
    dump_path(short, 0).write_bytes(b"")
    resolver = Resolver([short])
    offered = text_of(source_picker.render(resolver, state_after(resolver, "")))
    assert f"{dump_path(short, 0).name} ✕ The file is empty." in offered


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_opens_given_or_uploaded(short, tmp_path, kind):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "packed"), kind, short)
    resolver = Resolver([archive], uploads=Uploads(tmp_path / "uploads"))
    key = resolver.uploads.store(archive.read_bytes(), "renamed")
    for address in (Address(), Address({"upload": key})):
        state = state_after(resolver, address, NEXT)
        assert [lazy_stage.label for lazy_stage in state.timeline.lazy_stages] == [
            label(each) for each in range(1, 6)
        ]
        assert state.pair.changes


def test_a_folder_is_walked_once_until_it_changes(short, monkeypatch):
    walks, stories = [], passes.stories
    monkeypatch.setattr(passes, "stories", lambda path: walks.append(path) or stories(path))
    resolver = Resolver([short])
    source_picker.render(resolver, state_after(resolver, "", NEXT, NEXT))
    assert len(walks) == 1
    shutil.copy(dump_path(short, 5), dump_path(short, 6))
    assert len(state_after(resolver, "").timeline.lazy_stages) == 6


def test_only_what_is_under_the_given_paths_opens(short, tmp_path):
    outside = shutil.copy(dump_path(short, 0), tmp_path / "outside.txt")
    (short / "link.txt").symlink_to(outside)
    resolver = Resolver([short])
    assert state_after(resolver, Address({"open": dump_path(short, 2).name})).timeline.lazy_stages == ()
    for name in ("../outside.txt", "dumps/../outside.txt", str(outside), "link.txt", "..", "a\0b"):
        for address in (Address({"open": name}), Address({"compare": "open=dumps", "with": f"open={name}"})):
            assert "There is no file" in arrive(resolver, address).error
    assert "leads out" in arrive(resolver, "open=dumps&dump=link.txt").error


def test_a_folder_without_graphs_says_so(tmp_path):
    for name in ("README.md", "notes.md"):
        (tmp_path / name).write_text("# Notes")
    with pytest.raises(passes.Error, match="no graph files"):
        Resolver([tmp_path]).resolve(Address())


def test_each_dump_costs_a_whole_graph_even_if_it_changes_nothing(short):
    stages = state_after(Resolver([short]), "", READ_ALL).timeline.stages()
    assert any(not stage.steps for stage in stages)
    assert all(cache_cost.of_stage(stage) > len(stage.after) > 10 for stage in stages)


def test_a_story_that_outgrows_the_cache_is_not_read_again_at_each_step(story, loaded):
    small = Resolver([story[0]])
    small.cache.capacity = 1000
    state = state_after(small, "at=60")
    assert small.cache.cost <= 1000
    assert small.resolve(state.address).timeline.stage(0, compute=False) is None
    loaded.clear()
    state = state_after(
        small, state.address, *({"do": "move", "to": f"{way}-pass"} for way in ("next", "previous"))
    )
    assert "not read" in text_of(pipeline.render(state))
    assert (state.pair.stage.name, loaded) == (label(60), [label(61)])
    assert state_after(small, "at=1").pair.stage.name == label(1)
