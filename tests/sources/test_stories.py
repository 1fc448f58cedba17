import shutil

import pytest

import passes
from tests.support.dump_folders import STAGES, dump_path, label, write_story
from tests.support.visiting import action_of, arrive, text_of, view_after
from workbench.panels import panes, pipeline, source_picker
from workbench.panels.tabs import history, overview
from workbench.state import cache_cost as weights
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.runtime.jobs import Job
from workbench.sources.uploads import Uploads

READ_ALL = {"do": "read-all"}
NEXT = {"do": "move", "to": "next-step"}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compile") / "dumps"
    return folder, write_story(folder)


@pytest.fixture(scope="module")
def bench(story):
    return Bench([story[0]])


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
    fresh = Bench([story[0]])
    view = view_after(fresh, "")
    listed = text_of(pipeline.render(view))
    for draw in (history.render, overview.render, lambda view: source_picker.render(fresh, view)):
        draw(view)
    assert listed.count("not read") == STAGES - 1
    assert loaded == [label(0)]
    view_after(fresh, "at=3")
    assert loaded == [label(each) for each in range(4)]


def test_reading_all_dims_the_unchanged_stages(story, bench):
    view = view_after(bench, "", READ_ALL)
    assert text_of(pipeline.render(view)).count("no change") == STAGES - 1 - len(story[1])


def test_reading_reports_progress_and_can_be_cancelled(short):
    class Impatient(Job):
        def report(self, doing):
            self.cancelled |= doing == f"Reading stage 4 of 6: {label(3)}"
            super().report(doing)

    arrival = arrive(Bench([short]), "", READ_ALL, job=Impatient())
    assert arrival.error == "Cancelled."
    assert len(arrival.view.timeline.stages(compute=False)) == 2


def test_a_step_skips_the_unchanged_stages(bench):
    view = view_after(bench, "", NEXT, NEXT)
    assert f"Before {label(3)}" in text_of(panes.legend("before", view))
    assert f"After {label(4)}" in text_of(panes.legend("after", view))


def test_history_names_the_right_stages(story, bench):
    view = view_after(bench, "", READ_ALL)
    events = history.events_of(view, view.timeline.input.node("conv2"))
    changed_at = {
        each.field: view.timeline.slots[event.stage].label
        for event in reversed(events)
        for each in event.differences
        if each.port == "output 0"
    }
    assert changed_at["shape"] == story[1]["Infer the shape of conv2"]
    assert changed_at["format"] == story[1]["Store conv2 in blocked formats"]


def test_history_follows_a_node_from_its_start_to_its_end(story, bench):
    born, died = story[1]["Store conv1 in blocked formats"], story[1]["Cancel conv1_to_nchw and conv1_to_5hd"]
    view = view_after(bench, f"at={born.removeprefix('Stage')}&tab=history", READ_ALL)
    node = view.moment.after.node("conv1_to_nchw")
    view = view_after(bench, view.address.changed(node=node.id))
    drawn = history.render(view)
    assert f"{born} appeared" in text_of(drawn)
    there = view_after(bench, view.address, action_of(drawn, died))
    assert (there.moment.stage.name, there.selected.name) == (died, node.name)
    assert there.moment.changes[node.id].mark == "removed"


def test_history_of_live_passes_keeps_the_selection_while_stepping():
    bench = Bench()
    view = view_after(bench, "example=small-cnn&at=input&tab=history")
    node = view.timeline.input.node("conv2")
    view = view_after(bench, view.address.changed(node=node.id), NEXT)
    assert view.selected.name == "conv2"
    there = view_after(bench, view.address, action_of(history.render(view), "assign-formats · step 3"))
    assert there.moment.changes[node.id].after.outputs[0].format == "NC1HWC0"


def test_two_stages_compare_without_those_between(story, loaded):
    fresh = Bench([story[0]])
    view = view_after(fresh, "at=2")
    far = view_after(fresh, view.address, action_of(source_picker.render(fresh, view)[1], label(70)))
    assert set(loaded) == {label(0), label(1), label(2), label(70)}
    assert far.moment.changes
    assert label(2) in far.timeline.source.input_label


def test_the_earlier_stage_goes_left(bench):
    view = view_after(bench, "at=4")
    compared = view_after(bench, view.address, action_of(source_picker.render(bench, view)[1], label(0)))
    assert label(0) in compared.timeline.source.input_label


@pytest.mark.parametrize("at", ["input", "4"])
def test_passes_run_from_any_stage(bench, at):
    view = view_after(bench, f"at={at}")
    cut = action_of(pipeline.render(view), "passes from here")
    live = view_after(bench, view.address, cut, {"do": "add-pass", "name": "infer-shape"})
    assert live.moment.stage.before is view.moment.after
    assert live.moment.step.pass_name == "infer-shape"
    whole = view_after(bench, live.address, action_of(pipeline.render(live), "Show them"))
    assert (whole.position, len(whole.timeline.slots)) == (view.position, STAGES - 1)


@pytest.mark.parametrize(("bad", "keep"), [(0, 900), (1, 0), (1, 900), (5, 0)])
def test_a_bad_file_is_flagged_and_the_rest_open(short, bad, keep):
    path = dump_path(short, bad)
    path.write_bytes(path.read_bytes()[:keep])
    bench = Bench([short])
    view = view_after(bench, "", READ_ALL)
    listed = pipeline.render(view)
    assert text_of(listed).count("bad file") == 1
    assert len(view.timeline.stages()) == 5
    flagged = view_after(bench, view.address, action_of(listed, label(bad)))
    assert path.name in flagged.moment.findings[0].message


def test_a_file_that_joins_no_story_is_flagged_in_the_picker(short):
    dump_path(short, 0).write_bytes(b"")
    bench = Bench([short])
    offered = text_of(source_picker.render(bench, view_after(bench, "")))
    assert f"{dump_path(short, 0).name} ✕ The file is empty." in offered


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_opens_given_or_uploaded(short, tmp_path, kind):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "packed"), kind, short)
    bench = Bench([archive], uploads=Uploads(tmp_path / "uploads"))
    key = bench.uploads.store(archive.read_bytes(), "renamed")
    for address in (Address(), Address({"upload": key})):
        view = view_after(bench, address, NEXT)
        assert [slot.label for slot in view.timeline.slots] == [label(each) for each in range(1, 6)]
        assert view.moment.changes


def test_a_folder_is_walked_once_until_it_changes(short, monkeypatch):
    walks, stories = [], passes.stories
    monkeypatch.setattr(passes, "stories", lambda path: walks.append(path) or stories(path))
    bench = Bench([short])
    source_picker.render(bench, view_after(bench, "", NEXT, NEXT))
    assert len(walks) == 1
    shutil.copy(dump_path(short, 5), dump_path(short, 6))
    assert len(view_after(bench, "").timeline.slots) == 6


def test_only_what_is_under_the_given_paths_opens(short, tmp_path):
    outside = shutil.copy(dump_path(short, 0), tmp_path / "outside.txt")
    (short / "link.txt").symlink_to(outside)
    bench = Bench([short])
    assert view_after(bench, Address({"open": dump_path(short, 2).name})).timeline.slots == ()
    for name in ("../outside.txt", "dumps/../outside.txt", str(outside), "link.txt", "..", "a\0b"):
        for address in (Address({"open": name}), Address({"compare": "open=dumps", "with": f"open={name}"})):
            assert "There is no file" in arrive(bench, address).error
    assert "leads out" in arrive(bench, "open=dumps&dump=link.txt").error


def test_a_folder_without_graphs_says_so(tmp_path):
    for name in ("README.md", "notes.md"):
        (tmp_path / name).write_text("# Notes")
    with pytest.raises(passes.Error, match="no graph files"):
        Bench([tmp_path]).view(Address())


def test_each_dump_weighs_a_whole_graph_even_if_it_changes_nothing(short):
    stages = view_after(Bench([short]), "", READ_ALL).timeline.stages()
    assert any(not stage.steps for stage in stages)
    assert all(weights.of_stage(stage) > len(stage.after) > 10 for stage in stages)


def test_a_story_that_outgrows_the_cache_is_not_read_again_at_each_step(story, loaded):
    small = Bench([story[0]])
    small.cache.capacity = 1000
    view = view_after(small, "at=60")
    assert small.cache.weight <= 1000
    assert small.view(view.address).timeline.stage(0, compute=False) is None
    loaded.clear()
    view = view_after(
        small, view.address, *({"do": "move", "to": f"{way}-pass"} for way in ("next", "previous"))
    )
    assert "not read" in text_of(pipeline.render(view))
    assert (view.moment.stage.name, loaded) == (label(60), [label(61)])
    assert view_after(small, "at=1").moment.stage.name == label(1)
