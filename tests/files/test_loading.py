"""Telling kinds apart, files as people pass them on, and paths."""

import codecs
import gzip
import os
import tracemalloc

import pytest

import passes
from passes.files import limits, unpack
from tests.files.support import FIXTURES, contents, fixture, read, refusal

RESAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", " \n\n")).encode(),
    "from Markdown": lambda text: f"```text\n{text}```\n".encode(),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode())),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.iterdir()))
def test_a_resaved_and_renamed_file_gives_the_same_graph(name, change):
    assert contents(read(RESAVED[change](fixture(name).decode()), "x.onnx")) == contents(read(fixture(name)))


def test_reflowed_text_with_comments():
    text = fixture("ge_proto.txt").decode()
    assert contents(read("# 注释\n" + " ".join(text.split()) + " # end")) == contents(read(text))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", b"", "a: The file is empty."),
        ("a", codecs.BOM_UTF8 + b" \n", "The file is empty."),
        ("a", b"\x89PNG\r\n\x1a\n\0\0", "it starts with the bytes 89 50 4e 47"),
        ("a", b"\xff\xfe\xfd", "byte 2 is not valid UTF-16"),
        ("a", b"<html>", "it starts with '<html>'"),
        ("a", b'{"model_type": "bert"}', "no graph file"),
        ("a", b"PK\x03\x04\0\0", "This is an archive"),
        ("a", b"PICO\0\0", "PICO"),
        ("a", b"\x0a\x7f\x01", "cut off or damaged"),
        ("a", b'graph {\n name: "\xbe\xed" }', "Line 2: byte 16 is not valid UTF-8"),
        ("a", gzip.compress(b"graph { }", mtime=0)[:-9], "The gzip data is cut off"),
        ("ge_readable_00003_graph_1_Build.txt", b'graph("demo"):\n', "Open ge_proto_*_Build.txt instead"),
        ("py_code_demo.py", b"# Python code to construct AscGraph\n", "The script makes no graph"),
        ("dynamo_1.py", b"import torch\nfrom torchair import ge\n", "Open dynamo_1.txt instead"),
        ("fusion_result.json", b'[{"graph_fusion": {}}]', "count of fusions"),
    ],
)
def test_what_cannot_be_opened_is_explained(name, content, message):
    assert message in refusal(content, name)


def test_the_neighbour_to_open_is_named(tmp_path):
    (tmp_path / "ge_proto_00007_graph_1_Build.txt").touch()
    (tmp_path / "ge_readable_00003_graph_1_Build.txt").write_text('graph("demo"):')
    with pytest.raises(passes.Error, match=r"Open ge_proto_00007_graph_1_Build\.txt instead"):
        passes.load(tmp_path / "ge_readable_00003_graph_1_Build.txt")


def test_the_size_limit_applies_after_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    assert "More than 10,000 bytes after unpacking" in refusal(gzip.compress(b" " * 10_001))


def test_a_long_stream_is_measured_before_it_is_kept(monkeypatch):
    monkeypatch.setattr(unpack, "_BYTES_KEPT_UNMEASURED", 2**20)
    content = bytes(range(251)) * 2**14
    packed = gzip.compress(content, 1)
    assert unpack.gunzip(packed) == content
    monkeypatch.setattr(limits, "MAX_BYTES", 2**25)
    tracemalloc.start()
    message = refusal(packed * 10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "after unpacking" in message
    assert peak < 2**24


@pytest.mark.parametrize("name", ["ge_proto.txt", "ascgraph.txt", "operator_v1.json"])
def test_the_node_limit(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_NODES", 2)
    assert "More than 2 nodes" in refusal(fixture(name))


@pytest.mark.parametrize("name", ["a.json", "a.JSON.gz", "a.txt", "a.txt.gz"])
def test_save_and_load(tmp_path, name):
    graph = read(fixture("ge_proto.txt"))
    passes.save(graph, str(tmp_path / name))
    assert contents(passes.load(tmp_path / name)) == contents(graph)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    (tmp_path / "a.json").write_text("old")
    with pytest.raises(passes.Error, match=r"a\.json: No space left"):
        passes.save(read(fixture("ge_proto.txt")), tmp_path / "a.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("grpah.json", "no such file. Did you mean 'graph.json'"), (".", "folder"), ("no/a", "no folder")],
)
def test_a_bad_path_to_load(tmp_path, name, message):
    (tmp_path / "graph.json").touch()
    with pytest.raises(passes.Error, match=message):
        passes.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "message"), [("a.pb", "must end in"), (".", "folder"), ("no/a.json", "no folder")]
)
def test_a_bad_path_to_save(tmp_path, name, message):
    with pytest.raises(passes.Error, match=message):
        passes.save(read(fixture("ge_proto.txt")), tmp_path / name)


def test_for_sharing_leaves_out_options_binaries_and_paths():
    graph = read(fixture("ge_proto.txt"))
    shared = passes.for_sharing(graph)
    assert "ada" in str(contents(graph)).replace("datadump", "")
    assert "ada" not in str(contents(shared)).replace("datadump", "")
    before, after = graph.nodes[0], shared.nodes[0]
    assert set(before.attrs) - set(after.attrs) == {"_tbe_kernel_buffer", "script"}
    assert shared.nodes[1:] == graph.nodes[1:]
