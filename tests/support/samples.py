"""Real compiler files. Their licences keep them out of the repository, so tests read them in place."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("PASS_WORKBENCH_SAMPLES") or Path(__file__).parents[3] / "shared" / "samples")


def sample(name):
    path = FOLDER / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{path} is absent")
    return path
