import pytest
from click.testing import CliRunner

import passes
from passes.cli import main
from tests.support import toy_passes


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command in a folder that holds ``in.json`` and the plugin ``toys.py``."""
    monkeypatch.chdir(tmp_path)
    passes.save(toy_passes.chain("Neg", "Identity", "Neg"), "in.json")
    (tmp_path / "toys.py").write_text(passes.source_of(toy_passes.Tag).text)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)
