"""JSON as people save it, with the line and the cause of any fault."""

import json
import re
from collections.abc import Iterator
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError

MAX_NESTING = 100

_TOO_DEEP = f"More than {MAX_NESTING} levels of nesting, which is the limit."
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)

_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|[][{{}}]|{_COMMENT}", re.DOTALL)

START = re.compile(rf"(?:\s++|{_COMMENT})*+(?:\{{|\[\s*+[{{\]])", re.DOTALL)


def parse(text: str, *, limit_nesting: bool = True) -> Any:
    """Comments and a comma before a closing bracket are let through: files get written by hand."""
    try:
        try:
            document = json.loads(text)
        except json.JSONDecodeError:
            text = _STRING_OR_LAST_COMMA.sub(_blank, _STRING_OR_COMMENT.sub(_blank, text))
            document = json.loads(text)
        if limit_nesting:
            _check_nesting(document)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON ends too early. It may be cut off" if is_cut else f"not valid JSON: {error.msg}"
        raise FileError(f"Line {error.lineno}, column {error.colno}: {cause.removesuffix(' at')}.") from None
    except RecursionError:
        raise FileError(_TOO_DEEP) from None
    except ValueError:
        raise FileError("A number has too many digits.") from None
    return document


def top_keys(head: str) -> Iterator[str]:
    """The keys of the outermost object, in JSON that may be cut off."""
    depth = 0
    for token in _TOKEN.finditer(head):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 1 and token[2]:
            yield token[1][1:-1]


def _blank(match: re.Match[str]) -> str:
    """Keep a string; turn anything else into spaces, so that lines and columns stay."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _check_nesting(document: Any) -> None:
    level, depth = [document], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        if depth > MAX_NESTING:
            raise FileError(_TOO_DEEP)
        level = [
            child
            for each in with_checkpoints(level)
            for child in (each.values() if isinstance(each, dict) else each)
        ]


def as_whole_number(value: Any) -> Any:
    """``8`` for ``8.0`` and ``"8"``, as other tools write it. Any other value stays as it is."""
    if isinstance(value, str) and re.fullmatch(r" *-?[0-9]{1,20} *", value):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
