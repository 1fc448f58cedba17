"""What every command shares: its options, its output, and its exit status."""

import json
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

import click

from passes import __version__
from passes._support.errors import Error

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
all_option = click.option("-a", "--all", "everything", is_flag=True, help="Cut no list short.")
plugin_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE", help="A Python file with passes. May be repeated."
)

# Names come from files, and must not steer the terminal.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_IN_ASCII = {"→": "->", "×": "x", "·": "*", "…": "...", "−": "-", "–": "-", "—": "-", "≠": "!="}


class Commands(click.Group):
    """Turns whatever goes wrong in a command into one message and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_messages():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_as_messages(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(f"Warning: {message}")
            return super().invoke(ctx)


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
        raise  # Click deals with these. Only its own help text can still meet a closed pipe.
    except KeyboardInterrupt:
        complain("Interrupted.")
        raise click.exceptions.Exit(INTERRUPTED) from None
    except Exception as error:
        complain(f"Error: {error if isinstance(error, Error) else _unexpected(error)}")
        raise click.exceptions.Exit(BAD_INPUT) from None


def _unexpected(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"


def print_version(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        say([f"passes (pass-workbench) {__version__}"])
        ctx.exit()


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """While plugins run: what they print for debugging must not end up inside the JSON."""
    with redirect_stdout(sys.stderr):
        yield


def say(lines: Iterable[str]) -> None:
    try:
        _write(sys.stdout, "".join(f"{line}\n" for line in lines))
    except BrokenPipeError:
        pass  # The reader has seen enough, and the exit status still holds.
    except OSError as error:
        raise Error(f"Cannot write the output: {error.strerror}.") from None


def say_json(document: Any) -> None:
    say([json.dumps(document, indent=2)])


def complain(message: str) -> None:
    with suppress(OSError):
        _write(sys.stderr, f"{message}\n")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(_printable(text, stream.encoding or "utf-8"))
        stream.flush()
    except OSError:
        # Python flushes once more on the way out, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _printable(text: str, encoding: str) -> str:
    text = _CONTROL_CHARACTER.sub(lambda match: f"\\x{ord(match.group()):02x}", text)
    for sign, spelling in _IN_ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> list[str]:
    """Rows of equal length, in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def left_out(items: Sequence[object], limit: int | None, indent: str) -> list[str]:
    """The line that stands for `items[limit:]`, if there are any."""
    rest = 0 if limit is None else len(items) - limit
    return [f"{indent}… and {rest:,} more (--all shows them)"] if rest > 0 else []
