"""What the commands of both packages print, and their exit status.

Text is written line by line, so a name from a file can neither steer the terminal nor forge a line.
"""

import atexit
import gc
import os
import pkgutil
import sys
import traceback
import warnings
from collections import UserDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import click

from passes._support.errors import Error
from passes._support.wording import printable

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

_IN_ASCII = {"→": "->", "×": "x", "·": "*", "…": "...", "−": "-", "–": "-", "—": "-", "≠": "!="}


@contextmanager
def never_collected() -> Iterator[None]:
    """For what stays until the command ends. The garbage collector need not go through that, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class ImportedOnUse(UserDict[str, Any]):
    """The commands of a group. One may be given as ``module:function``."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(command := self.data[name], str):
            with never_collected():
                command = self.data[name] = pkgutil.resolve_name(command)
        return command


class Commands(click.Group):
    """Turns whatever goes wrong in a command into one message and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_messages():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Python's last collection would take a tenth of the time, to no purpose.
        atexit.register(gc.freeze)
        with _errors_as_messages(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(f"Warning: {message}")
            return super().invoke(ctx)


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, click.exceptions.Exit, BrokenPipeError):
        raise  # Click deals with these. Only its own help text can still meet a closed pipe.
    except click.ClickException as error:
        error.message = printable(error.message)  # type: ignore[misc]
        raise
    except KeyboardInterrupt:
        complain("Interrupted.")
        raise click.exceptions.Exit(INTERRUPTED) from None
    except MemoryError:
        complain("Error: There is not enough memory for that.")
        raise click.exceptions.Exit(BAD_INPUT) from None
    except Exception as error:
        complain(f"Error: {error if isinstance(error, Error) else _unexpected(error)}")
        raise click.exceptions.Exit(BAD_INPUT) from None


def _unexpected(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"


def say(lines: Iterable[str]) -> None:
    try:
        _write(sys.stdout, lines)
    except BrokenPipeError:
        pass  # The reader has seen enough, and the exit status still holds.
    except OSError as error:
        raise Error(f"Cannot write the output: {error.strerror}.") from None


def complain(*lines: str) -> None:
    with suppress(OSError):
        _write(sys.stderr, lines)


def _write(stream: TextIO | None, lines: Iterable[str]) -> None:
    if stream is None:
        return
    text = "".join(f"{printable(line)}\n" for line in lines)
    try:
        stream.write(_encodable(text, stream.encoding or "utf-8"))
        stream.flush()
    except OSError:
        # Python flushes once more on the way out, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _encodable(text: str, encoding: str) -> str:
    for sign, spelling in _IN_ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)
