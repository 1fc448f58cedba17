"""The command ``passes``: a file for each of its commands."""

import click

from passes._support.console import Commands
from passes.cli.console import print_version
from passes.cli.convert import convert
from passes.cli.diff import diff
from passes.cli.listing import list_passes
from passes.cli.run import run
from passes.cli.show import show
from passes.cli.shrink import shrink
from passes.cli.storage_shape import storage_shape
from passes.cli.why import why

__all__ = ["main"]


@click.group(
    "passes",
    cls=Commands,
    commands=[list_passes, show, run, why, shrink, diff, convert, storage_shape],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=print_version,
    help="Show the version and exit.",
)
def main() -> None:
    """Look at compute graphs, and run compiler passes on them.

    Exit status: 0 fine; 1 a pass failed, a check found an error, or the graphs differ;
    2 bad input or usage.
    """
