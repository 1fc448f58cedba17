"""A ModelDef as the JSON that ``atc --mode=1`` and ``--mode=5`` write.

It has the text format's field names, but is not protobuf's JSON: maps are lists of key and value,
floats are strings, and an empty message is null.
"""

import re
from typing import Any

from passes._support.cancelling import checkpoint
from passes.files import limits
from passes.files.protobuf import Message, Value
from passes.files.protobuf.message import to_value

_BARE_FIELDS = ("dtype", "val_type", "f", "list_f")
_WORD = re.compile(r"-?\w[\w.+-]*", re.ASCII)


def to_model(document: dict[str, Any]) -> Message:
    return _message(document, depth=0)


def _message(document: dict[str, Any], depth: int) -> Message:
    limits.check(depth, limits.MAX_NESTING, "levels of nesting")
    checkpoint()
    fields = {}
    for name, content in document.items():
        items = content if isinstance(content, list) else [content]
        if items and name.isidentifier() and name.isascii():
            fields[name] = [_value(name, item, depth) for item in items]
    return Message(fields)


def _value(name: str, item: object, depth: int) -> Value:
    if isinstance(item, int | float):
        return to_value(item)
    if not isinstance(item, str):
        return _message(item if isinstance(item, dict) else {}, depth + 1)
    if name in _BARE_FIELDS and _WORD.fullmatch(item):
        return item
    if name == "s" and item.count('"') == item.count('\\"'):
        # The converter escapes quotes itself, before the JSON library does so again.
        item = item.replace('\\"', '"')
    return item.encode(errors="replace")
