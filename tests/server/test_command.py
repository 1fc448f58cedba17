"""``pass-workbench``: starting, refusing to start, and stopping."""

import os
import re
import select
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import passes
from tests.support.client import Visitor, graph_file
from workbench import cli, server
from workbench.resolver import Resolver

ROOT = Path(__file__).parents[2]


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(cli.main, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def busy_port():
    with socket.create_server((server.LOOPBACK, 0)) as taken:
        yield taken.getsockname()[1]


def test_version_and_help(command):
    assert command("--version").output == f"pass-workbench {passes.__version__}\n"
    assert all(word in command("--help").output for word in ("PATHS", "--pipeline", "--port", "--host"))


def test_a_busy_port_that_was_asked_for(command, busy_port):
    result = command("--port", busy_port, "--no-browser")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"Error: Port {busy_port} is in use.")


def test_the_next_port_is_taken_and_freed_again(busy_port):
    with server.start(Resolver(), ports=[busy_port, server.ANY_PORT]) as running:
        assert running.port != busy_port
        assert running.url == f"http://127.0.0.1:{running.port}/"
        assert Visitor(running.url).ask("GET", "/")[0] == 200
    with server.start(Resolver(), ports=[running.port]) as again:
        assert again.url == running.url


@pytest.mark.parametrize(
    ("content", "pipeline", "message"),
    [(b"hello", "", "no graph file"), (graph_file("a"), "infer-shap", "Did you mean 'infer-shape'?")],
    ids=["file", "pipeline"],
)
def test_bad_input_is_one_message(command, tmp_path, monkeypatch, content, pipeline, message):
    monkeypatch.setattr(cli, "ANNOUNCE_AFTER_SECONDS", 600)
    (tmp_path / "g.json").write_bytes(content)
    result = command(tmp_path / "g.json", "-p", pipeline, "--port", 0, "--no-browser")
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


def test_the_page_opens_while_a_large_file_is_read(command, tmp_path, monkeypatch):
    statuses, opened = [], threading.Event()

    def browse(url):
        statuses.append(Visitor(url).ask("GET", "/")[0])
        opened.set()

    def load(path):
        opened.wait(60)
        raise passes.Error("It is cut off near its end.")

    monkeypatch.setattr(cli, "ANNOUNCE_AFTER_SECONDS", 0)
    monkeypatch.setattr("webbrowser.open", browse)
    monkeypatch.setattr(passes, "load", load)
    (tmp_path / "g.json").write_bytes(graph_file("a"))
    result = command(tmp_path / "g.json", "--port", 0)
    assert (statuses, result.exit_code, result.stderr) == ([200], 2, "Error: It is cut off near its end.\n")


# The layout child is one that never ends, and that tells the test who it is.
_WITH_ENDLESS_LAYOUT = """
import signal, sys, threading
from workbench import cli
from workbench.drawing.layout import dot, dot_worker
signal.signal(signal.SIGINT, signal.default_int_handler)
dot_worker.__file__ = sys.argv[1]
threading.Thread(target=dot._run_in_child, args=([], 100, lambda: None), daemon=True).start()
cli.main(["--port", "0", "--no-browser"])
"""
_ENDLESS_LAYOUT = (
    "import time; pipe = open({!r}, 'w'); print('alive', file=pipe, flush=True); time.sleep(100)"
)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals and pipes.")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_stopping_says_goodbye_and_leaves_no_child(tmp_path, stop):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "worker.py").write_text(_ENDLESS_LAYOUT.format(str(tmp_path / "pipe")))
    arguments = [sys.executable, "-c", _WITH_ENDLESS_LAYOUT, tmp_path / "worker.py"]
    with subprocess.Popen(
        arguments, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            assert Visitor(url).ask("GET", "/")[0] == 200
            with (tmp_path / "pipe").open() as child:
                assert child.readline() == "alive\n"
                process.send_signal(stop)
                assert process.communicate(timeout=60) == ("\nPass Workbench has stopped.\n", "")
                assert select.select([child], [], [], 30)[0], "The child's end of the pipe is still open."
        finally:
            process.kill()
    assert process.returncode == 0
