"""Fresh processes: for servers, and for work whose time and memory nothing earlier may colour."""

import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from benchmarks import commands

LOOPBACK = "127.0.0.1"
_APP = commands.CHECKOUT / "app.py"
_NETRON = (
    "import sys, netron; netron.start(sys.argv[1], (sys.argv[2], int(sys.argv[3])), False); netron.wait()"
)
_START_SECONDS = 120

_Result = TypeVar("_Result")


def in_fresh_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def workbench(*paths: Path) -> AbstractContextManager[str]:
    """Runs the app on these files, with nothing cached, and gives its URL once it listens."""
    port = _free_port()
    return _serving([str(_APP), *map(str, paths), "--no-browser", "--port", str(port)], port)


def netron(path: Path) -> AbstractContextManager[str]:
    """Runs Netron's server on this file, and gives its URL once it listens."""
    port = _free_port()
    return _serving(["-c", _NETRON, str(path), LOOPBACK, str(port)], port)


@contextmanager
def _serving(arguments: Sequence[str], port: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as log:
        environment = commands.environment() | {"PASS_WORKBENCH_CACHE": cache}
        server = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"The server did not start:\n{log.read()}")
                time.sleep(0.01)
            yield f"http://{LOOPBACK}:{port}/"
        finally:
            server.kill()
            server.wait()


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
