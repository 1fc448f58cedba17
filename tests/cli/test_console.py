import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import passes
from passes.cli import main

ROOT = Path(passes.__file__).parents[1]


def save_with_identity(name):
    build = passes.OperatorBuilder()
    passes.save(build.outputs(build.op("Identity", build.data("x", [4]), name=name)), "in.json")


def test_version(command):
    assert re.fullmatch(r"passes \(pass-workbench\) \d+\.\d+\S*\n", command("--version").stdout)


def test_a_full_disk_gets_one_line(command, monkeypatch):
    def say(_):
        raise passes.Error("Cannot write the output.")

    monkeypatch.setattr("passes.cli.console.say", say)
    result = command("--version")
    assert (result.exit_code, result.stderr) == (2, "Error: Cannot write the output.\n")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "latin-1"])
def test_a_narrow_console_gets_what_it_can_show(command, encoding):
    save_with_identity("卷积")
    arguments = ["run", "in.json", "--plugin", "toys.py", "-p", "drop-identity"]
    result = CliRunner(charset=encoding).invoke(main, arguments)
    assert result.exit_code == 0
    assert r"input 0 source: \u5377\u79ef -> x" in result.stdout


def test_a_name_cannot_steer_the_terminal(command):
    save_with_identity("a\x1b[2Jb")
    assert r"a\x1b[2Jb = Identity(x)" in command("show", "in.json", "--nodes").stdout


FORGED = "a\nError: forged\u202e"


@pytest.mark.parametrize(
    "arguments",
    [
        ("show", "in.json", "--nodes"),
        ("run", "in.json", "--plugin", "toys.py", "-p", "drop-identity"),
        ("run", "in.json", "--plugin", "crash.py", "-p", "crash"),
        ("diff", "in.json", "empty.json"),
        ("why", "in.json", FORGED),
        ("show", FORGED),
        ("show", "in.json", FORGED),
        ("convert", "in.json", f"{FORGED}.json"),
    ],
)
def test_a_name_cannot_forge_a_line(command, arguments):
    save_with_identity(FORGED)
    Path("empty.json").write_text('{"nodes": []}')
    Path("crash.py").write_text(
        "import passes\n"
        "class Crash(passes.Pass):\n"
        "    def run(self, edit):\n"
        "        raise ValueError(' '.join(node.name for node in edit.graph.nodes))\n"
    )
    output = command(*arguments).output
    assert r"a\nError: forged\u202e" in output
    assert "\nError: forged" not in output
    assert "\u202e" not in output


def test_a_closed_pipe_is_silent_and_keeps_the_status(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run(
            [sys.executable, "-m", "passes", "diff", "in.json", "in.json"],
            env={**os.environ, "PYTHONPATH": str(ROOT)},
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, r"Interrupted\.\n"),
        (KeyError("k"), 2, r"Error: Unexpected KeyError in test_console\.py, line \d+: 'k'\n"),
    ],
)
def test_the_unexpected_gets_no_traceback(command, monkeypatch, error, status, message):
    def load(_):
        raise error

    monkeypatch.setattr(importlib.import_module("passes.cli.show"), "load", load)
    result = command("show", "in.json")
    assert result.exit_code == status
    assert re.fullmatch(message, result.stderr)
