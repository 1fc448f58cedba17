"""What a command costs in a process of its own, from this checkout or from the released version."""

import io
import os
import resource
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Literal, NamedTuple

CHECKOUT = Path(__file__).parent.parent
RELEASE = "dde55d0"

# The child reads its own peak: the one that the system reports to a parent starts from the parent's.
_PROGRAM = """
import atexit, sys
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
from {}.cli import main
main()
"""


class Cost(NamedTuple):
    seconds: float
    """Of processor time, with that of its children."""
    megabytes: float


def environment() -> dict[str, str]:
    """An installed program starts from bytecode, so a first run must be able to leave that."""
    return {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


def cost(package: Literal["passes", "workbench"], *arguments: object, root: Path = CHECKOUT) -> Cost:
    command = [sys.executable, "-c", _PROGRAM.format(package), *map(str, arguments)]
    start = _seconds_of_children()
    ended = subprocess.run(command, cwd=root, env=environment(), capture_output=True, text=True, check=False)
    if ended.returncode:
        raise RuntimeError(f"{package} {arguments} failed:\n{ended.stdout[-2000:]}{ended.stderr}")
    return Cost(_seconds_of_children() - start, int(ended.stderr.split()[-1]) * 1024 / 1e6)


def released(folder: Path) -> Path:
    """Unpacks the released version's engine there, from the repository's history."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "passes"], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
