import shutil
import zipfile

import pytest
from click.testing import CliRunner

import passes
from passes import cli
from tests.support.side_files import first_weight, weights, write_model

W = weights()["w"].tolist()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
@pytest.mark.parametrize("layout", [{}, {"one_file": False}, {"location": "weights/all.bin"}], ids=str)
@pytest.mark.parametrize("inner", [".", "export/v1"])
def test_a_packed_model_keeps_its_weights(tmp_path, kind, layout, inner):
    write_model(tmp_path / "m" / inner, **layout)
    (tmp_path / "m" / "config.json").write_text('{"hidden_size": 8}')
    graph = passes.load(shutil.make_archive(tmp_path / "packed", kind, tmp_path / "m"))
    assert first_weight(graph) == W
    assert graph.node("b").attrs["value"].array().tolist() == [1] * 8


def test_the_command_sees_a_changed_weight_in_two_archives(tmp_path):
    for name, scale in (("a", 1), ("b", 2)):
        shutil.make_archive(tmp_path / name, "zip", write_model(tmp_path / name, scale=scale).parent)
    status = [
        CliRunner().invoke(cli.main, ["diff", str(tmp_path / "a.zip"), str(tmp_path / other)]).exit_code
        for other in ("a/model.onnx", "b.zip")
    ]
    assert status == [0, 1]


def test_a_side_file_is_looked_for_only_beside_its_model(tmp_path):
    model = write_model(tmp_path)
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.write(model, "inner/model.onnx")
        archive.write(f"{model}.data", "model.onnx.data")
    with pytest.warns(UserWarning, match="side file .model.onnx.data. is missing"):
        assert first_weight(passes.load(tmp_path / "packed.zip")) is None


def test_an_archive_of_two_models_is_not_one_graph(tmp_path):
    for name in ("a.onnx", "b.onnx"):
        write_model(tmp_path / "m", name)
    with pytest.raises(passes.Error, match="an archive of 2 graphs"):
        passes.load(shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "m"))
