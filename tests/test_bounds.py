"""What cannot fit is refused before the work, and what is cut short leaves nothing behind."""

import errno
import http.client
import json
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest

import passes
from benchmarks import awkward
from passes.engine import walk
from passes.ir import Editor
from passes.ir.order import ancestry
from passes.ops import evaluation
from passes.transforms.operators import _deletion
from workbench import server
from workbench.documents import workspace
from workbench.documents.saved_state import SavedState
from workbench.resolver import Resolver
from workbench.sources.uploads import Uploads
from workbench.state import cache_cost
from workbench.state.stage import TimelineStage

MIB = 2**20


@pytest.fixture
def additions(tmp_path):
    """Six constant additions of 4 MiB each."""
    return passes.load(awkward.fold(6, tmp_path / "fold.onnx", side=1024))


def test_folding_stops_at_its_limit_and_warns_once(additions):
    run = passes.run(additions, "infer-shape,constant-folding{max_mib=10}")
    assert sum(node.op == "Add" for node in run.graph.nodes) == 1 + 6 - 2
    assert [(each.severity, "more than 10 MiB" in each.message) for each in run.findings] == [
        ("warning", True)
    ]


def test_the_cache_counts_every_value_that_a_stage_holds_and_none_on_disk(additions, tmp_path):
    stage = passes.run(additions, "infer-shape,constant-folding").stages[1]
    assert cache_cost.of_stage(TimelineStage.of(stage, ())) * cache_cost.NODE_BYTES // MIB == 6 * 4
    external = passes.load(awkward.weights(2, tmp_path / "weights.onnx", channels=1024))
    assert external.constant_bytes == 8 * MIB
    assert cache_cost.of_graph(external) * cache_cost.NODE_BYTES < MIB


def test_running_out_of_memory_fails_the_pass(additions, monkeypatch):
    def exhausted(call):
        raise MemoryError

    monkeypatch.setitem(evaluation.by_op, "Add", exhausted)
    error = passes.run(additions, "infer-shape,constant-folding").error
    assert (error.pass_name, error.cause, error.traceback) == (
        "constant-folding",
        "there is not enough memory",
        "",
    )


def with_unread_weight(mib):
    weight = passes.Constant("uint8", (mib * MIB,), lambda: pytest.fail("The weight was read."))
    edit = Editor(passes.Graph.of())
    edit.add("w", "Const", outputs=[passes.Tensor.plain("uint8", weight.shape)], attrs={"value": weight})
    return edit.graph


@pytest.mark.parametrize("name", ["graph.json", "graph.txt.gz"])
def test_text_that_no_file_could_hold_is_refused_unread(name):
    with pytest.raises(
        passes.Error, match=r"2,730 MiB or more, and a file may have 2,048\. Save it as \.onnx"
    ):
        passes.to_bytes(with_unread_weight(2048), name)


def test_text_that_memory_could_not_hold_is_refused_unread(monkeypatch):
    def refused(*_):
        raise MemoryError

    monkeypatch.setattr(np, "empty", refused)
    with pytest.raises(passes.Error, match="not enough memory to write that"):
        passes.to_bytes(with_unread_weight(600), "graph.json")


def test_too_large_a_workspace_is_refused_unread():
    graphs = (workspace.StoredGraph("big", lambda: with_unread_weight(500)),)
    with pytest.raises(passes.Error, match="A workspace holds up to 512 MB"):
        workspace.write(workspace.Workspace("title", "", SavedState({}), graphs))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_save_leaves_the_folder_as_it_was(tmp_path, name):
    program = f"""
import pathlib, signal, sys
from passes._support.atomic import draft
signal.signal(signal.{name}, signal.SIG_DFL)
def chunks():
    yield b"new"
    signal.raise_signal(signal.{name})
folder = pathlib.Path(sys.argv[1])
with draft(folder, [b"weights"]), draft(folder, chunks()):
    pass
"""
    ended = subprocess.run([sys.executable, "-c", program, tmp_path], check=False)
    assert (ended.returncode, list(tmp_path.iterdir())) == (-getattr(signal, name), [])


def test_a_full_temporary_folder_is_told_and_the_next_upload_works(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def upload(port):
        connection = http.client.HTTPConnection(server.LOOPBACK, port)
        connection.request(
            "POST", "/upload?name=a", bytes(3 * MIB), {"Content-Type": "application/octet-stream"}
        )
        with connection.getresponse() as response:
            reply = response.status, json.load(response)
        connection.close()
        return reply

    with server.start(Resolver(uploads=Uploads(tmp_path))) as running:
        with monkeypatch.context() as patch:
            patch.setattr(tempfile, "TemporaryFile", full)
            status, reply = upload(running.port)
        assert status == 507
        assert "temporary folder: No space left on device" in reply["error"]
        assert upload(running.port)[0] == 200


PLUGIN = "import passes\n\nclass Mine(passes.Pass):\n    def run(self, edit): pass\n"


def names(state):
    return {each.name for each in state.registry.passes}


def test_a_plugin_that_loops_at_import_is_reported_and_can_be_mended(tmp_path):
    (path := tmp_path / "mine.py").write_text(PLUGIN + "while True: pass\n")
    plugins = passes.Plugins([path], patience_seconds=0.2)
    (error,) = plugins.current().errors
    assert "still loading after 0.2 s" in str(error)
    assert "prune" in names(plugins.current())
    path.write_text(PLUGIN)
    while plugins.current().errors:  # On a busy machine even this may outlast the patience.
        pass
    assert "mine" in names(plugins.current())


def test_every_identity_goes_however_many_visits_it_asks_for_and_the_order_holds(tmp_path, monkeypatch):
    graph = passes.load(awkward.control(120, tmp_path / "control.json"))
    monkeypatch.setattr(walk, "VISITS_PER_NODE", 1)
    monkeypatch.setattr(_deletion, "MAX_BRIDGES_IN_ALL", 500)
    run = passes.run(graph, "identity")
    assert not run.findings
    assert {node.op for node in run.graph.nodes} == {"Data", "Relu", "Abs", "NoOp", "NetOutput"}
    kept = {node.id for node in graph.nodes if node in run.graph}
    for node in map(graph.node, kept):
        assert ancestry(run.graph, [node]) & kept == ancestry(graph, [node]) & kept
