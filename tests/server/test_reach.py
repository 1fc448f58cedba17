"""The page reads what was uploaded or lies under the paths given at start, and nothing else."""

import io
import json
import tarfile
import zipfile
from urllib.parse import quote

import numpy as np
import onnx.parser
import pytest

from tests.support.client import drawn_names, graph_file
from workbench.resolver import Resolver
from workbench.sources.uploads import Uploads
from workbench.state.address import Address

SECRET = "top_secret"


@pytest.fixture
def given(tmp_path):
    """A folder that is given at start, beside files that are not."""
    folder = tmp_path / "given"
    folder.mkdir()
    (folder / "public.json").write_bytes(graph_file("public"))
    (tmp_path / "given-too").mkdir()
    for path in (tmp_path / "private.json", tmp_path / "given-too" / "private.json"):
        path.write_bytes(graph_file(SECRET))
    (folder / "link.json").symlink_to(tmp_path / "private.json")
    (folder / "up").symlink_to(tmp_path / "given-too")
    (folder / "loop").symlink_to(folder / "loop")
    (folder / "past-loop.json").symlink_to("loop/../link.json")
    return folder


@pytest.fixture
def resolver(given, tmp_path):
    return Resolver([given], uploads=Uploads(tmp_path / "uploads"))


def assert_refused(visitor, address):
    reply = visitor.move(address)
    assert reply["error"], address
    assert "fault in the workbench" not in reply["error"]
    assert SECRET not in json.dumps(reply)


def test_no_name_leads_out_of_the_folder(visitor_of, resolver, tmp_path):
    visitor = visitor_of(resolver)
    assert drawn_names(visitor.move("?open=public.json")) == {"public"}
    names = (
        "../private.json", "given/../private.json", "../given-too/private.json", "..", "..\\private.json",
        str(tmp_path / "private.json"), "link.json", "up/private.json", "loop", "loop/../link.json",
        "past-loop.json", "public.json\0", "a" * 5000,
    )  # fmt: skip
    for name in map(quote, names):
        for address in (f"?open={name}", f"?upload={name}", f"?open=given&dump={name}"):
            assert_refused(visitor, address)


def test_a_given_file_does_not_open_its_neighbours(visitor_of, given):
    (given / "neighbour.json").write_bytes(graph_file(SECRET))
    visitor = visitor_of(Resolver([given / "public.json"]))
    for name in ("neighbour.json", "public.json/../neighbour.json", "..", ""):
        assert SECRET not in json.dumps(visitor.move(f"?open={name}"))


def test_the_members_of_an_archive_stay_inside(visitor_of, resolver, tmp_path):
    packed_zip, packed_tar = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(packed_zip, "w") as archive:
        archive.writestr("public.json", graph_file("public"))
        archive.writestr("../escaped.json", graph_file(SECRET))
    with tarfile.open(fileobj=packed_tar, mode="w") as archive:
        archive.add(tmp_path / "given" / "public.json", "public.json")
        archive.add(tmp_path / "given" / "link.json", "link.json")
    visitor = visitor_of(resolver)
    for packed, member in ((packed_zip, "../escaped.json"), (packed_tar, "link.json")):
        address = visitor.upload(packed.getvalue(), "dumps")
        assert drawn_names(visitor.move(address)) == {"public"}
        assert_refused(visitor, f"{address}&dump={member}")
    assert not list(tmp_path.rglob("escaped.json"))


def with_weights_at(location):
    model = onnx.parser.parse_model("<ir_version: 8> net () => (float[2] w) <float[2] w = {0, 0}> {}")
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value=str(location))
    return model.SerializeToString()


def weights(resolver, **query):
    return resolver.resolve(Address(query)).timeline.input.node("w").attrs["value"].array()


def test_external_data_comes_only_from_the_models_folder(resolver, given, tmp_path):
    for folder in (given, tmp_path):
        np.ones(2, np.float32).tofile(folder / "w.bin")
    (given / "w.link").symlink_to(tmp_path / "w.bin")
    for number, location in enumerate(["w.bin", "../w.bin", tmp_path / "w.bin", "w.link", "loop/../w.link"]):
        (given / f"{number}.onnx").write_bytes(with_weights_at(location))
        assert (weights(resolver, open=f"{number}.onnx") is not None) == (location == "w.bin"), location


def test_an_uploaded_model_has_no_folder(resolver):
    key = resolver.uploads.store(np.ones(2, np.float32).tobytes(), "another visitor's file")
    for location in (key.partition("/")[0], resolver.uploads.path(key)):
        assert weights(resolver, upload=resolver.uploads.store(with_weights_at(location), "m.onnx")) is None
