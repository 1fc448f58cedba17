"""A command imports only what it needs. Imports are most of the time that it takes to start."""

import subprocess
import sys

import pytest

import passes
from passes import cli

LIBRARIES = {"numpy", "onnx", "onnxruntime", "sympy", "networkx", "dash", "flask", "plotly", "pygraphviz"}
PARTS = {f"passes.{each}" for each in ("files", "engine", "transforms", "plugins", "evaluation", "analysis")}
COMMAND = "from passes.cli import main; main({}, standalone_mode=False)"


def imported_by(program):
    listing = "; import sys; print(*sys.modules, file=sys.stderr)"
    ended = subprocess.run(
        [sys.executable, "-c", program + listing], capture_output=True, text=True, check=True
    )
    return (LIBRARIES | PARTS) & set(ended.stderr.split())


def model_in(folder):
    path = folder / "model.onnxtxt"
    path.write_text(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[n, 3] x) => (float[n, 3] y) { y = Relu(x) }'
    )
    return path


@pytest.mark.parametrize("program", ["import passes", COMMAND.format(["--help"])])
def test_nothing_heavy_is_imported_before_there_is_work(program):
    assert imported_by(program) == set()


def test_show_imports_only_the_readers_also_for_a_model_with_named_dims(tmp_path):
    path = model_in(tmp_path)
    assert imported_by(COMMAND.format(["show", str(path)])) == {"numpy", "onnx", "passes.files"}
    assert "sympy" in imported_by(COMMAND.format(["show", "--nodes", str(path)]))


def test_the_engine_and_its_passes_import_no_library_but_numpy():
    assert imported_by("import passes; passes.registry()") - PARTS == {"numpy"}


def test_help_lists_each_command_by_the_start_of_its_own_help():
    for name, summary in cli.SUMMARIES.items():
        assert cli.main.commands[name].name == name
        assert " ".join(cli.main.commands[name].help.split()).startswith(summary.rstrip("."))


def test_expr_is_a_whole_number_or_a_formula():
    assert all(isinstance(each, passes.Expr) for each in (3, passes.parse_expression("s0 + 1")))
    assert not any(isinstance(each, passes.Expr) for each in (1.5, "s0", passes.parse_expression("s0") > 2))


def test_the_server_listens_before_it_imports_the_slow_libraries():
    program = "from workbench import resolver, server; server.start(resolver.Resolver()).stop()"
    assert imported_by(program).isdisjoint({"onnx", "onnxruntime", "sympy", "networkx"})


def test_a_model_is_drawn_without_networkx(tmp_path):
    program = (
        "import pathlib; from workbench.drawing.frames import frame; from workbench import resolver; "
        f"opened = resolver.Resolver([pathlib.Path({str(model_in(tmp_path))!r})]); "
        "assert frame(opened.resolve(resolver.Address()))['after']"
    )
    assert imported_by(program) & {"sympy", "networkx", "onnxruntime"} == {"sympy"}
