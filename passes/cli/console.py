"""What every command shares: its options, and the forms of its output."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from passes import __version__
from passes._support.console import say

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
all_option = click.option("-a", "--all", "everything", is_flag=True, help="Cut no list short.")
plugin_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE", help="A Python file with passes. May be repeated."
)
inputs_option = click.option(
    "--inputs", metavar="FILE.npz", help="Arrays by the names of the graph's inputs, in place of seeded ones."
)
rtol_option = click.option("--rtol", type=float, help="The relative error that a result may have.")
atol_option = click.option("--atol", type=float, help="The absolute error that a result may have.")


def print_version(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        say([f"passes (pass-workbench) {__version__}"])
        ctx.exit()


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """While plugins run: what they print for debugging must not end up inside the JSON."""
    with redirect_stdout(sys.stderr):
        yield


def say_json(document: Any) -> None:
    say(json.dumps(document, indent=2).splitlines())


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> list[str]:
    """Rows of equal length, in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def left_out(items: Sequence[object], limit: int | None, indent: str) -> list[str]:
    """The line that stands for `items[limit:]`, if there are any."""
    rest = 0 if limit is None else len(items) - limit
    return [f"{indent}… and {rest:,} more (--all shows them)"] if rest > 0 else []
