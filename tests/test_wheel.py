"""The wheel holds all that the checkout runs on."""

import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import passes

ROOT = Path(__file__).parents[1]
PLACES = {"passes": "passes", "workbench": "workbench", "assets": "workbench/assets"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_it_holds_the_code_the_examples_and_the_assets_and_nothing_else(wheel):
    expected = {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, place in PLACES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_it_declares_both_commands(wheel):
    commands = wheel.read(f"pass_workbench-{passes.__version__}.dist-info/entry_points.txt").decode()
    assert "pass-workbench = workbench.cli:main" in commands
    assert "passes = passes.cli:main" in commands
