"""What the command leaves on disk and in the terminal."""

import stat
from pathlib import Path

import pytest
from click.testing import CliRunner

from workbench.cli import main

FORGED = "a\nError: forged\u202e\x1b[2J"


def test_a_replaced_file_keeps_its_mode(export):
    private = Path("out.json")
    private.touch(0o600)
    assert export("before.json", "-o", private).exit_code == 0
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert private.stat().st_size


def test_a_name_that_the_console_cannot_show_is_written_all_the_same(export):
    result = CliRunner(charset="cp1252").invoke(main, ["export", "before.json", "-o", "图.html"])
    assert (result.exit_code, result.stdout) == (0, "Wrote \\u56fe.html\n")
    assert Path("图.html").exists()


@pytest.mark.parametrize(
    "words",
    [
        ("export", "before.json", "-o", f"{FORGED}.json"),
        ("export", FORGED, "-o", "out.json"),
        ("export", "before.json", "--select", FORGED, "-o", "out.svg"),
        ("serve", FORGED),
    ],
)
def test_a_name_cannot_forge_a_line(export, words):
    output = CliRunner().invoke(main, words, color=True).output
    assert r"a\nError: forged\u202e\x1b[2J" in output
    assert not any(raw in output for raw in ("\nError: forged", "\u202e", "\x1b"))
