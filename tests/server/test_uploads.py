import io
import os

import pytest

import passes
from tests.support.client import Visitor, drawn_names, graph_file
from workbench import server
from workbench.resolver import Resolver
from workbench.sources.uploads import Uploads


def test_an_upload_and_an_edit_outlive_the_server(tmp_path, visitor_of):
    with server.start(Resolver(uploads=Uploads(tmp_path))) as first:
        visitor = Visitor(first.url)
        address = visitor.upload(graph_file("a", "b"), "mine.json") + "&p=infer-shape"
        before = visitor.move(address, {"do": "select", "node": 1})
    after = visitor_of(Resolver(uploads=Uploads(tmp_path))).move(before["frame"]["address"])
    assert (after["title"], after["error"], drawn_names(after)) == ("mine.json", "", {"a", "b"})
    assert after["frame"]["address"] == before["frame"]["address"]


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(tmp_path, visitor_of):
    visitor = visitor_of(Resolver(uploads=Uploads(tmp_path, max_file_bytes=1000)))
    status, _, content = visitor.ask("POST", "/upload", bytes(1001))
    assert (status, b"up to 1,000 bytes" in content) == (413, True)
    assert not list(tmp_path.iterdir())
    assert visitor.upload(bytes(1000), "fits")


def test_a_stream_is_read_in_pieces_and_appears_only_when_whole(tmp_path):
    class Broken(io.BytesIO):
        def read(self, size):
            assert 0 < size <= 2**20
            assert [path.suffix for path in tmp_path.iterdir()] == [".part"]
            if not (piece := super().read(size)):
                raise ConnectionResetError(0, "Connection reset")
            return piece

    with pytest.raises(passes.Error, match=r"Cannot keep big.*Connection reset"):
        Uploads(tmp_path).store(Broken(bytes(3 * 2**20)), "big")
    assert not list(tmp_path.iterdir())


def test_the_files_opened_longest_ago_go(tmp_path):
    uploads = Uploads(tmp_path, max_folder_bytes=25_000)
    first, second = (uploads.store(each * 10_000, "file") for each in (b"a", b"b"))
    for age, key in enumerate((first, second)):
        os.utime(uploads.path(key), (age, age))
    uploads.path(first)
    third = uploads.store(b"c" * 10_000, "file")
    assert {path.name for path in tmp_path.iterdir()} == {first[:32], third[:32]}
    with pytest.raises(passes.Error, match="file is not on this server"):
        uploads.path(second)


def test_trimming_removes_abandoned_drafts_and_nothing_foreign(tmp_path):
    for name in (".old.part", ".new.part", "notes.txt"):
        (tmp_path / name).write_bytes(bytes(100))
    for name in (".old.part", "notes.txt"):
        os.utime(tmp_path / name, (0, 0))
    key = Uploads(tmp_path, max_folder_bytes=1).store(b"x", "file")
    assert {path.name for path in tmp_path.iterdir()} == {".new.part", "notes.txt", key[:32]}
