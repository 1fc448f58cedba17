"""Three or more files as a timeline."""

import onnx
import pytest

from tests.support.onnx_text import floats, parsed
from workbench.export import kinds
from workbench.resolver import Resolver
from workbench.state.address import Address


@pytest.fixture
def paths(tmp_path):
    ops = {"z.onnx": "Relu", "a.onnx": "Abs", "m.onnx": "Neg"}
    for name, op in ops.items():
        onnx.save(parsed(f"m (float[2] x) => (float[2] y) {{ y = {op}(x) }}"), tmp_path / name)
    return [tmp_path / name for name in ops]


def titles(state):
    return [[step.title for step in stage.steps] for stage in state.timeline.stages()]


def test_files_follow_each_other_in_the_order_given(paths):
    state = Resolver(paths).resolve(Address({}))
    assert titles(state) == [["Relu becomes Abs"], ["Abs becomes Neg"]]


def test_a_bad_file_is_flagged_and_passed_over(paths):
    paths[1].write_text("no graph")
    state = Resolver(paths).resolve(Address({}))
    assert state.timeline.stage(0).is_unreadable
    assert titles(state) == [[], ["Relu becomes Neg"]]


def test_a_page_of_very_many_steps_shows_each_file_as_one(paths, monkeypatch):
    resolver = Resolver(paths)
    request = kinds.ExportRequest(resolver, resolver.resolve(Address({})))
    monkeypatch.setattr(kinds.offline_page, "write", lambda _, state: str(titles(state)))
    assert b"Relu becomes Abs" in kinds.export("page.html", request)
    monkeypatch.setattr(kinds, "_MOST_RECORDED_STEPS", 1)
    assert kinds.export("page.html", request) == b"[['1 changed'], ['1 changed']]"


@pytest.mark.filterwarnings("ignore:.*is missing")
def test_files_whose_weights_are_missing_are_not_called_equal(paths):
    for path in paths:
        model = parsed("m (float[2] x) => (float[2] y) { y = Add(x, w) }")
        model.graph.initializer.append(onnx.numpy_helper.from_array(floats(2), "w"))
        onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
        (path.parent / "m.data").unlink()
    pair = Resolver(paths).resolve(Address({"at": "1"})).pair
    assert pair.title == "No difference found, but 1 constant not compared"
    assert "equal" not in pair.summary
