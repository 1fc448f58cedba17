"""Weights in side files, on the way in and on the way out."""

import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import passes
from passes.files.onnx_model.weights import SideFile
from passes.files.onnx_writer import output
from tests.files.test_onnx_model import model, read

WEIGHTS = np.arange(4096, dtype=np.float32)
ONES = {"x": np.ones(4096, np.float32)}


def adding(weights=WEIGHTS):
    proto = model(f"net (float[{weights.size}] x) => (float[{weights.size}] y) {{ y = Add(x, w) }}")
    proto.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    return proto


@pytest.fixture
def path(tmp_path):
    """Of a model whose weights are in ``a.onnx.data``."""
    onnx.save(adding(), tmp_path / "a.onnx", save_as_external_data=True, location="a.onnx.data")
    return tmp_path / "a.onnx"


def result(path):
    return onnxruntime.InferenceSession(path).run(None, ONES)[0].tolist()


def names_in(folder):
    return sorted(each.name for each in folder.iterdir())


def weights_of(graph):
    return graph.node("w").attrs["value"]


@pytest.mark.parametrize(
    ("location", "fault"),
    [
        ("absent.bin", "is missing"),
        ("short.bin", "is cut short"),
        ("../outside.bin", "lies outside"),
        ("link", "lies outside"),
        (".", "is not an ordinary file"),
    ],
)
def test_a_side_file_out_of_reach_is_named(tmp_path, location, fault):
    proto, folder = adding(), tmp_path / "model"
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], location)
    proto.graph.initializer[0].ClearField("raw_data")
    folder.mkdir()
    WEIGHTS.tofile(tmp_path / "outside.bin")
    WEIGHTS[1:].tofile(folder / "short.bin")
    (folder / "link").symlink_to(tmp_path / "outside.bin")
    with pytest.warns(UserWarning, match=f"{location!r} {fault}.*'w'"):
        graph = read(proto, folder)
    assert weights_of(graph).array() is None
    assert fault in passes.analysis.check_input(graph)[0].message
    with pytest.raises(passes.Error, match=r"'w'.*values are not known"):
        passes.to_bytes(graph, "out.onnx")


def test_arrays_are_read_late_and_cannot_be_written(path):
    for graph in (passes.load(path), read(adding())):
        array = weights_of(graph).array()
        assert array.tolist() == WEIGHTS.tolist()
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    graph = passes.load(path)
    path.with_name("a.onnx.data").write_bytes(bytes(WEIGHTS.nbytes + 1))
    with pytest.raises(passes.Error, match=r"'a\.onnx\.data' have changed"):
        weights_of(graph).array()


def test_running_out_of_memory_is_an_error(path, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(SideFile, "read", fail)
    with pytest.raises(passes.Error, match="not enough memory to read the constant 'w'"):
        weights_of(passes.load(path)).array()
    with pytest.raises(passes.Error, match="not enough memory"):
        passes.save(passes.load(path), path.with_name("b.onnx"))
    assert names_in(path.parent) == ["a.onnx", "a.onnx.data"]


def test_weights_from_a_side_file_go_to_one_but_bytes_hold_them(path):
    passes.save(passes.load(path), path.with_name("b.onnx"))
    assert path.with_name("b.onnx.data").read_bytes() == WEIGHTS.tobytes()
    whole = passes.to_bytes(passes.load(path), "b.onnx")
    assert result(path.with_name("b.onnx")) == result(whole) == (WEIGHTS + 1).tolist()


def test_only_large_weights_leave_the_model(tmp_path, monkeypatch):
    passes.save(read(adding()), tmp_path / "small.onnx")
    monkeypatch.setattr(output, "MAX_EMBEDDED_BYTES", WEIGHTS.nbytes - 1)
    passes.save(read(adding()), tmp_path / "large.onnx")
    assert names_in(tmp_path) == ["large.onnx", "large.onnx.data", "small.onnx"]
    assert result(tmp_path / "large.onnx") == result(tmp_path / "small.onnx")


def test_saving_over_the_source_spoils_no_open_graph(path):
    graph = passes.load(path)
    passes.save(graph, path)
    assert result(path) == (weights_of(graph).array() + 1).tolist() == (WEIGHTS + 1).tolist()


def test_the_side_file_of_a_renamed_source_is_left_alone(path):
    backup = path.rename(path.with_name("backup.onnx"))
    before = path.with_name("a.onnx.data").stat()
    passes.save(passes.load(backup), path)
    assert path.with_name("a.onnx.data").stat().st_ino == before.st_ino
    assert result(path) == result(backup)


def test_weights_stream(tmp_path):
    size = 2**27
    proto = model(f"net () => (uint8[{size}] w) {{}}")
    tensor = proto.graph.initializer.add(name="w", data_type=TensorProto.UINT8, dims=[size])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="w.bin")
    with (tmp_path / "w.bin").open("wb") as stream:
        stream.truncate(size)
    graph = read(proto, tmp_path)
    tracemalloc.start()
    passes.save(graph, tmp_path / "b.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 2 < (tmp_path / "b.onnx.data").stat().st_size


@pytest.mark.parametrize("size", [3, 5001])
@pytest.mark.parametrize("code", TensorProto.DataType.values()[1:], ids=TensorProto.DataType.keys()[1:])
def test_every_dtype_survives_a_side_file_and_graph_json(tmp_path, code, size):
    values = np.resize([1, 1, 0.5], size).astype(str if code == TensorProto.STRING else float)
    tensor = numpy_helper.from_array(values.astype(helper.tensor_dtype_to_np_dtype(code)), "w")
    graph = helper.make_graph([], "net", [], [helper.make_tensor_value_info("w", code, [size])], [tensor])
    onnx.save(helper.make_model(graph), tmp_path / "a.onnx", save_as_external_data=True, size_threshold=0)
    loaded = passes.load(tmp_path / "a.onnx")
    for each in (loaded, passes.from_bytes(passes.to_bytes(loaded, "a.json"), "a.json")):
        passes.save(each, tmp_path / "b.onnx")
        (written,) = onnx.load(tmp_path / "b.onnx").graph.initializer
        assert numpy_helper.from_array(numpy_helper.to_array(written), "w") == tensor
