"""Protobuf's text format, in any layout.

Dumps repeat themselves: most attributes and tensor descriptors occur many times over. So the
reader looks each block up by its text before it parses it, which is where its speed comes from.
"""

import re
import sys
from collections import defaultdict

from passes._support.cancelling import checkpoint
from passes._support.errors import FileError
from passes.files import limits
from passes.files.protobuf.message import Message, Value

_GAP = r"\s*+(?:\#[^\n]*+\s*+)*+"
_STRING = r""" "[^"\\\n]*+(?:\\.[^"\\\n]*+)*+" | '[^'\\\n]*+(?:\\.[^'\\\n]*+)*+' """
_NAME = r"[A-Za-z0-9_]++ | \[[\w./]++\]"
_VALUE = rf"""
    (?P<open>[{{<]) | (?P<string>{_STRING}) (?P<more>(?:{_GAP}(?:{_STRING}))*+)
    | (?P<word>[-+]?[\w.][\w.+-]*+)
"""
_FIELD = re.compile(
    rf"""{_GAP} (?:[,;]{_GAP})?
    (?: (?P<name>{_NAME}) {_GAP} (?: :{_GAP} | (?=[{{<\[]) ) (?: {_VALUE} | (?P<list>\[) )
      | (?P<close>[}}>]|\Z) )""",
    re.VERBOSE,
)
_FIRST_ITEM = re.compile(rf"{_GAP} (?: {_VALUE} | (?P<close>\]) )", re.VERBOSE)
_NEXT_ITEM = re.compile(rf"{_GAP} (?: ,{_GAP} (?:{_VALUE}) | (?:,{_GAP})? (?P<close>\]) )", re.VERBOSE)
_STRING_PART = re.compile(rf"{_GAP} ({_STRING})", re.VERBOSE)
_FIELD_START = re.compile(rf"{_GAP} (?:[,;]{_GAP})? (?: ({_NAME}) {_GAP} (:?) {_GAP} )?", re.VERBOSE)

_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))")
_RARE_ESCAPE = re.compile(rb"""\\[^0-3nrt"']""")
_LETTER_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_CLOSERS = {"{": "}", "<": ">"}

_LONGEST_SHARED_BLOCK = 8192
"""In characters. It bounds the search for a block's end, which fails if the indentation is odd."""


def parse(text: str) -> Message:
    """The message that the text holds. A fault raises FileError, with its line."""
    return _Reader(text).read_fields(closer="", depth=0)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.blocks_by_depth: defaultdict[int, dict[str, Message]] = defaultdict(dict)

    def read_fields(self, closer: str, depth: int) -> Message:
        checkpoint()
        fields: dict[str, list[Value]] = {}
        opened_at = self.position
        while match := _FIELD.match(self.text, self.position):
            self.position = match.end()
            name = match["name"]
            if name is None:
                if match["close"] != closer:
                    raise self._wrong_closer(match["close"], closer, opened_at)
                return Message(fields)
            values = fields.get(name)
            if values is None:
                values = fields[sys.intern(name)] = []
            if match["list"]:
                values += self._read_list(depth)
            else:
                values.append(match["word"] or self._read_value(match, depth))
        raise self._bad_field()

    def _read_list(self, depth: int) -> list[Value]:
        values: list[Value] = []
        while match := (_NEXT_ITEM if values else _FIRST_ITEM).match(self.text, self.position):
            self.position = match.end()
            if match["close"]:
                return values
            values.append(match["word"] or self._read_value(match, depth))
        raise self._error(self.position, "a list needs values with commas between them, and then ']'")

    def _read_value(self, match: re.Match[str], depth: int) -> Value:
        if opener := match["open"]:
            return self._read_block(_CLOSERS[opener], depth + 1)
        try:
            value = _unquote(match["string"])
            if more := match["more"]:
                value += b"".join(_unquote(part) for part in _STRING_PART.findall(more))
        except ValueError as error:
            raise self._error(match.start("string"), str(error)) from None
        return value

    def _read_block(self, closer: str, depth: int) -> Message:
        if depth > limits.MAX_NESTING:
            raise self._error(self.position, f"blocks nest more than {limits.MAX_NESTING} deep, the limit")
        end = self._likely_end(closer)
        if end is None:
            return self.read_fields(closer, depth)
        known, body = self.blocks_by_depth[depth], self.text[self.position : end]
        block = known.get(body)
        if block is not None:
            self.position = end
            return block
        block = self.read_fields(closer, depth)
        if self.position == end:
            known[body] = block
        return block

    def _likely_end(self, closer: str) -> int | None:
        """Where the block that just opened ends, if it closes at the indentation of its first line."""
        text, start = self.text, self.position
        if not text.startswith("\n", start):
            return None
        line = text[text.rfind("\n", 0, start) + 1 : start]
        last_line = f"\n{line[: len(line) - len(line.lstrip())]}{closer}"
        found = text.find(last_line, start, start + _LONGEST_SHARED_BLOCK)
        return None if found < 0 else found + len(last_line)

    def _wrong_closer(self, found: str, expected: str, opened_at: int) -> FileError:
        block = f"the block that opens on line {self._line(opened_at)}"
        if not found:
            return self._error(len(self.text.rstrip()), f"the text ends inside {block}. It may be cut off")
        if not expected:
            return self._error(self.position, f"{found!r} closes no block")
        return self._error(self.position, f"{block} needs {expected!r}, not {found!r}")

    def _bad_field(self) -> FileError:
        start = _FIELD_START.match(self.text, self.position)
        assert start, "every part of the pattern is optional"
        name, colon = start.groups()
        found = self.text[start.end() : start.end() + 30].partition("\n")[0]
        if not found:
            return self._error(start.start(1), f"the text ends after {name!r}. It may be cut off")
        if name is None:
            return self._error(start.end(), f"expected a field name, but found {found!r}")
        if not colon:
            return self._error(start.start(1), f"expected ':' or '{{' after {name!r}, but found {found!r}")
        if found[0] not in "\"'":
            return self._error(start.start(1), f"expected a value for {name!r}, but found {found!r}")
        if self.text.find("\n", start.end()) < 0:
            return self._error(start.end(), f"the text ends inside the string of {name!r}. It may be cut off")
        return self._error(start.end(), f"the string of {name!r} has no closing quote on this line")

    def _line(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def _error(self, position: int, cause: str) -> FileError:
        return FileError(f"Line {self._line(position)}: {cause}.")


def _unquote(quoted: str) -> bytes:
    raw = quoted[1:-1].encode(errors="replace")
    if b"\\" not in raw:
        return raw
    if _RARE_ESCAPE.search(raw.replace(b"\\\\", b"")):
        return _ESCAPE.sub(_unescape, raw)
    # Python reads the escapes that protobuf itself writes in the same way, and much faster.
    return raw.decode("unicode_escape").encode("latin-1")


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short_code, long_code, letter = match.groups()
    try:
        if letter:
            return bytes([_LETTER_ESCAPES[letter[0]]])
        if octal or hexadecimal:
            return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
        return chr(int(short_code or long_code, 16)).encode()
    except (KeyError, ValueError, OverflowError):
        raise ValueError(f"{match[0].decode(errors='replace')} is not a valid escape") from None
