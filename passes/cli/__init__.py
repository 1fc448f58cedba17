"""The command ``passes``: a file for each of its commands."""

import click

from passes._support.console import Commands, ImportedOnUse
from passes.cli.console import print_version

__all__ = ["main"]

SUMMARIES = {
    "convert": "Write a graph as another kind of file.",
    "diff": "Match the nodes of two graphs, and tell how they differ.",
    "list": "List the passes and presets, or describe the one of this NAME.",
    "run": "Run passes on a graph, and print each rewrite.",
    "show": "Count a graph's nodes, ops and formats.",
    "shrink": "Cut a graph down to a small one that fails in the same way.",
    "storage-shape": "Work out how a tensor is stored in a format.",
    "why": "Tell which passes apply at a node, and why the others do not.",
}
"""The commands. ``--help`` lists them from here, and so imports none."""


def _place(name: str) -> str:
    word = name.replace("-", "_")
    return "passes.cli.listing:list_passes" if name == "list" else f"passes.cli.{word}:{word}"


class _Group(Commands):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))


@click.group(
    "passes",
    cls=_Group,
    commands=ImportedOnUse({name: _place(name) for name in SUMMARIES}),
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
