"""Files that are bad, still being written, or deleted while they are open."""

import os
import shutil
from dataclasses import replace

import pytest

import passes
from tests.support.client import graph_file
from tests.support.dump_folders import dump_path, write_story
from tests.support.side_files import first_weight, write_model
from tests.support.visiting import state_after, text_of
from workbench.export.command import command_line
from workbench.panels import panes, source_picker
from workbench.panels.tabs import history
from workbench.resolver import Resolver

READ_ALL = {"do": "read-all"}


def stage_file(*names, graph="net"):
    return b'{"name": "%s", %s' % (graph.encode(), graph_file(*names)[1:])


def write_stages(folder, middle, graph="net", prefix=""):
    """The node y appears in the second of three."""
    folder.mkdir(exist_ok=True)
    contents = stage_file("x", graph=graph), middle, stage_file("x", "y", graph=graph)
    for name, content in zip(("04_Fold", "05_Fuse", "06_Cse"), contents, strict=True):
        (folder / f"{prefix}{name}.json").write_bytes(content)
    return folder


@pytest.mark.parametrize("bad", [b"", b"\0\1\2garbage", b"Segmentation fault", b'{"na', b'{"nodes": [{"na'])
@pytest.mark.parametrize(("graph", "prefix"), [("net", ""), ("", ""), ("net", "pass_")])
def test_a_bad_stage_keeps_its_place(tmp_path, bad, graph, prefix):
    folder = write_stages(tmp_path / "run", bad, graph, prefix)
    for name in ("config.json", "07_log.txt"):
        (folder / name).write_text("{}")
    [story] = passes.stories(folder)
    assert [each.label.removeprefix(prefix) for each in story.stages] == ["04_Fold", "05_Fuse", "06_Cse"]


def test_history_does_not_credit_the_stage_after_a_bad_one(tmp_path):
    resolver = Resolver([write_stages(tmp_path / "run", b"")])
    state = state_after(resolver, "?at=result", READ_ALL)
    state = replace(state, address=state.address.changed(node=state.timeline.result.node("y").id))
    assert "or in 05_Fuse, which cannot be read appeared" in text_of(history.render(state))


def test_a_file_that_is_filled_later_is_read_again(tmp_path):
    folder = write_stages(tmp_path / "run", b"")
    resolver = Resolver([folder])
    assert state_after(resolver, "?at=1").pair.stage.is_unreadable
    (folder / "05_Fuse.json").write_bytes(stage_file("x", "y"))
    state = state_after(resolver, "?at=1")
    assert (len(state.pair.after), state.timeline.lazy_stages[0].problem) == (2, "")


def test_new_files_further_down_are_found_and_the_open_story_keeps_its_address(tmp_path):
    (tmp_path / "run").mkdir()
    write_story(tmp_path / "run/pid_1", 2)
    resolver = Resolver([tmp_path / "run"])
    address = source_picker.entries(resolver, state_after(resolver, ""))[0][0].address
    for expected, folder, stages in ((2, "pid_1", 3), (2, "pid_2", 4)):
        write_story(tmp_path / "run" / folder, stages)
        assert len(state_after(resolver, address).timeline.lazy_stages) == expected


@pytest.mark.filterwarnings("ignore:.*side file")
@pytest.mark.parametrize("given", ["m", "m/model.onnx"])
def test_a_side_file_that_arrives_or_is_rewritten_is_read_again(tmp_path, given):
    side = write_model(tmp_path / "m").with_suffix(".onnx.data")
    contents = [
        write_model(tmp_path / str(n), scale=n).with_suffix(".onnx.data").read_bytes() for n in (1, 2)
    ]
    side.unlink()
    resolver = Resolver([tmp_path / given])
    assert first_weight(state_after(resolver, "").pair.after) is None
    for scale, content in enumerate(contents, 1):
        side.write_bytes(content)
        os.utime(side, (scale, scale))
        graph = state_after(resolver, "").pair.after
        assert first_weight(graph)[1] == scale
        assert state_after(resolver, "").pair.after is graph


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize(
    ("given", "address"),
    [("run/{0}", ""), ("run", "?open={0}"), ("run", "?open=run&dump={0}"), ("run/{0} run/{1}", "")],
)
def test_a_deleted_file_stays_open_and_says_so(tmp_path, given, address, whole_folder):
    write_story(tmp_path / "run", 2)
    paths = [dump_path(tmp_path / "run", number) for number in range(2)]
    names = [path.name for path in paths]
    resolver = Resolver([tmp_path / each for each in given.format(*names).split()])
    before = state_after(resolver, address.format(*names))
    shutil.rmtree(tmp_path / "run") if whole_folder else paths[0].unlink()
    state = state_after(resolver, before.address, {"do": "set", "p": "infer-shape", "at": "result"})
    assert state.timeline.input is before.timeline.input
    assert "(deleted)" in text_of([source_picker.render(resolver, state), panes.legend("before", state)])
    assert "infer-shape" in command_line(resolver, state)


def test_an_emptied_folder_stays_open_until_it_is_filled_again(tmp_path):
    write_story(tmp_path / "run", 3)
    resolver = Resolver([tmp_path / "run"])
    before = state_after(resolver, "?at=2")
    for path in list((tmp_path / "run").iterdir()):
        path.unlink()
    assert state_after(resolver, before.address).pair.after is before.pair.after
    write_story(tmp_path / "run", 2)
    assert len(state_after(resolver, before.address).timeline.lazy_stages) == 1
