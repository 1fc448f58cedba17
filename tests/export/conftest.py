import base64
import gzip
import json
import re

import pytest
from click.testing import CliRunner

import passes
from passes import examples
from workbench.cli import main


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Runs the command in a folder that holds a graph before a pass, and one after it."""
    monkeypatch.chdir(tmp_path)
    graph = examples.find("split-shape-n").build()
    passes.save(graph, "before.json")
    passes.save(passes.run(graph, "split-shape-n").graph, "after.json")
    return lambda *words: CliRunner().invoke(main, ["export", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def deck_of():
    def unpack(path):
        packed = re.search(r'id="slides"[^>]*>([^<]*)', path.read_text(encoding="utf-8"))[1]
        return json.loads(gzip.decompress(base64.b64decode(packed)))

    return unpack
