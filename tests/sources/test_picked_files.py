"""Several files at once: picked, dropped, or named on the command line."""

import shutil

import pytest

from tests.support.client import graph_file
from tests.support.dump_folders import write_story
from tests.support.side_files import first_weight, weights, write_model
from tests.support.visiting import action_of, arrive, state_after
from workbench.panels import pipeline, source_picker
from workbench.panels.compare.recorded_stages import pane_title, short_pane_title
from workbench.resolver import Resolver


@pytest.fixture
def resolver():
    return Resolver()


def picking(resolver, files, do="open-uploads"):
    """`files` are pairs of a name and the content."""
    return {"do": do, "uploads": "\n".join(resolver.uploads.store(content, name) for name, content in files)}


def files_in(folder, prefix=""):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return [(prefix + path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths]


def titles(state):
    return [pane_title(state, side) for side in ("before", "after")]


@pytest.mark.parametrize(
    "names",
    [
        "model.onnx model_optimized.onnx",
        "model.onnx model-sim.onnx",
        "model.onnx model.int8.onnx",
        "model.onnx optimized_model.onnx",
        "model_orig.onnx model.onnx",
        "model_fp32.onnx model_fp16.onnx",
        "before.json after.json",
        "Old.json New.json",
        "stage9.json stage10.json",
        "ge_proto_00026_afterX.txt ge_proto_00046_beforeY.txt",
    ],
)
def test_the_earlier_of_two_files_goes_left(resolver, names):
    files = [(name, graph_file("x", name)) for name in names.split()]
    for picked in (files, files[::-1]):
        assert titles(state_after(resolver, "", picking(resolver, picked))) == names.split()


@pytest.mark.parametrize("layout", [{}, {"one_file": False}, {"location": "weights/all.bin"}], ids=str)
def test_a_model_picked_with_its_side_files_has_its_weights(resolver, tmp_path, layout):
    files = files_in(write_model(tmp_path / "m", **layout).parent)
    state = state_after(resolver, "", picking(resolver, files))
    assert (state.timeline.source.title, state.timeline.source.recorded) == ("model.onnx", ())
    assert first_weight(state.pair.after) == weights()["w"].tolist()
    assert state_after(resolver, "", picking(resolver, files[::-1])).address == state.address


@pytest.mark.parametrize("how", ["together", "folders", "compare with", "paths", "archives"])
def test_two_models_with_side_files_show_a_changed_weight(resolver, tmp_path, how):
    old, new = (
        write_model(tmp_path / "old", "a.onnx").parent,
        write_model(tmp_path / "new", "b.onnx", 2).parent,
    )
    actions = []
    if how == "together":
        actions = [picking(resolver, files_in(new) + files_in(old))]
    elif how == "folders":
        actions = [picking(resolver, files_in(new, "new/") + files_in(old, "old/"))]
    elif how == "compare with":
        actions = [picking(resolver, files_in(old)), picking(resolver, files_in(new), "compare")]
    elif how == "paths":
        resolver = Resolver([*old.iterdir(), *new.iterdir()])
    else:
        resolver = Resolver([tmp_path / shutil.make_archive(each, "zip", each) for each in (old, new)])
    state = state_after(resolver, "", *actions)
    assert titles(state) == ["a.onnx", "b.onnx"]
    assert [first_weight(graph)[1] for graph in (state.timeline.input, state.timeline.result)] == [1, 2]
    assert state.pair.changes


def test_a_file_that_the_model_does_not_name_is_not_taken_for_its_weights(resolver, tmp_path):
    files = [("model.onnx", write_model(tmp_path).read_bytes()), ("other.data", bytes(64))]
    with pytest.warns(UserWarning, match="side file"):
        assert "other.data: This is no graph file" in arrive(resolver, "", picking(resolver, files)).error


def test_two_side_files_of_one_name_are_not_guessed_between(resolver, tmp_path):
    files = [
        each for scale in (1, 2) for each in files_in(write_model(tmp_path / str(scale), scale=scale).parent)
    ]
    assert "Two different side files" in arrive(resolver, "", picking(resolver, files)).error


@pytest.mark.parametrize("prefix", ["dumps/", "dumps/pid_7/", ""])
def test_a_dropped_folder_or_all_its_files_open_as_a_story(resolver, tmp_path, prefix):
    write_story(tmp_path / "dumps", 3)
    state = state_after(resolver, "", picking(resolver, files_in(tmp_path / "dumps", prefix)))
    assert [each.label for each in state.timeline.lazy_stages] == ["Stage1", "Stage2"]


def test_two_uploads_of_one_name_are_told_apart(resolver):
    files = [("model.json", graph_file("x", name)) for name in "ab"]
    state = state_after(resolver, "", picking(resolver, files))
    swapped = state_after(resolver, state.address, {"do": "swap"})
    assert len(set(titles(state))) == 2
    assert titles(swapped) == titles(state)[::-1]
    assert [each.title for each in source_picker.entries(resolver, state)[1]] == titles(state)


def test_the_dumps_of_two_compiles_are_told_apart(tmp_path):
    for name in ("monday", "tuesday"):
        write_story(tmp_path / name, 2)
    resolver = Resolver([tmp_path / "monday", tmp_path / "tuesday"])
    stories, files = source_picker.entries(resolver, state_after(resolver, ""))
    assert len({each.title for each in (*stories, *files)}) == 6
    state = state_after(resolver, files[0].address, {"do": "compare", **files[2].address.query})
    assert [title.split()[-1] for title in titles(state)] == ["(monday)", "(tuesday)"]


def test_swap_and_compare_with_keep_the_settings(resolver):
    files = [(f"{name}.json", graph_file("x", name)) for name in "abc"]
    settings = {"diff": "all", "rtol": "0.01", "tab": "summary"}
    state = state_after(resolver, "", picking(resolver, files[:2]), {"do": "set", **settings})
    for action in (action_of(pipeline.render(state), "swap"), picking(resolver, files[2:], "compare")):
        assert state_after(resolver, state.address, action).address.query.items() >= settings.items()


def test_long_names_that_differ_in_the_middle_are_told_apart_in_the_panes(resolver):
    files = [
        (f"{'long_' * 6}v{number}_{'name_' * 6}.json", graph_file("x", str(number))) for number in (1, 2)
    ]
    state = state_after(resolver, "", picking(resolver, files))
    assert [short_pane_title(state, side, 44) for side in ("before", "after")] == ["…v1…", "…v2…"]


@pytest.mark.parametrize("models", [1, 2, 3])
def test_picked_models_are_found_among_other_files(resolver, tmp_path, models):
    names = ["model.onnx", "model_int8.onnx", "model_opt.onnx"][:models]
    for scale, name in enumerate(names, 1):
        write_model(tmp_path / "m", name, scale)
    others = [("config.json", b'{"layers": 2}'), ("vocab.txt", b"the")]
    state = state_after(resolver, "", picking(resolver, [*others, *files_in(tmp_path / "m")]))
    assert [each.label for each in state.timeline.lazy_stages] == names[1:]
    assert first_weight(state.timeline.result)[1] == models


def test_files_without_a_graph_among_them_say_so(resolver):
    error = arrive(resolver, "", picking(resolver, [(f"{name}.txt", b"text") for name in "abc"])).error
    assert error.startswith("There are no graph files here")
