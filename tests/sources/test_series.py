"""Three or more files as a timeline."""

import onnx
import pytest

from tests.support.onnx_text import parsed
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
