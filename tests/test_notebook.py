import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import onnx
import pytest

import passes
import workbench
from passes import examples
from tests.files.test_onnx_weights import WEIGHTS, adding
from workbench import notebook
from workbench.resolver import Resolver
from workbench.state.address import Address


def test_importing_the_package_loads_neither_dash_nor_the_engine():
    code = "import sys, workbench; print({'dash', 'passes'} & set(sys.modules))"
    root = Path(workbench.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"


def test_a_bad_pipeline_is_raised_in_the_cell():
    with pytest.raises(passes.Error, match="Did you mean 'infer-symbolic'"):
        workbench.show(examples.find("flatten").build(), "infer-symbolc", live=False)


def test_a_model_keeps_the_weights_in_its_side_file(tmp_path, monkeypatch):
    onnx.save(adding(), tmp_path / "a.onnx", save_as_external_data=True)
    resolver = Resolver()
    monkeypatch.setattr(notebook, "running_server", lambda: SimpleNamespace(resolver=resolver, url=""))
    graph = resolver.resolve(Address.parse(workbench.show(tmp_path / "a.onnx").url)).timeline.input
    assert graph.node("w").attrs["value"].array().tolist() == WEIGHTS.tolist()
