import subprocess
import sys
from pathlib import Path

import pytest

import passes
import workbench
from passes import examples


def test_importing_the_package_loads_neither_dash_nor_the_engine():
    code = "import sys, workbench; print({'dash', 'passes'} & set(sys.modules))"
    root = Path(workbench.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"


def test_a_bad_pipeline_is_raised_in_the_cell():
    with pytest.raises(passes.Error, match="Did you mean 'infer-symbolic'"):
        workbench.show(examples.find("flatten").build(), "infer-symbolc", live=False)
