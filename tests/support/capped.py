"""Runs a function in a child process that has little memory and time, so that a runaway fails by itself."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from click.testing import CliRunner

from passes.cli import main

SPARE_BYTES = 512 * 2**20
PROCESSOR_SECONDS = 60


def capped(function, *arguments):
    """The function has to be one that the child can import."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "passes._public", "passes.ir.formulas", "networkx", "onnx"])
    with ProcessPoolExecutor(1, context, _set_caps) as child:
        return child.submit(function, *arguments).result()


def capped_command(*arguments):
    """The exit status and the output of ``passes``."""
    return capped(_command, [str(each) for each in arguments])


def _command(arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.exit_code, result.output


def _set_caps():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
