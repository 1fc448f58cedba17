"""Reading the attributes that kernel nodes hold as text."""

import math
import re

from passes.ir import Expr, Node, Tagged
from passes.ir.expressions import parse

_HEXADECIMAL = re.compile(r"\s*[+-]?0x([0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(p[+-]?[0-9]+)?", re.IGNORECASE)
_DECIMAL = re.compile(r"\s*[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|nan)", re.IGNORECASE)


def leading_number(text: str) -> float | None:
    """The number that the text starts with, as C reads a double: ``998.998f`` is 998.998."""
    if match := _HEXADECIMAL.match(text):
        try:
            return float.fromhex(match.group())
        except OverflowError:
            return -math.inf if text.lstrip().startswith("-") else math.inf
    return float(match.group()) if (match := _DECIMAL.match(text)) else None


def offset_of(node: Node) -> Expr:
    """Where a Load or a Store starts in its buffer, in elements."""
    offset = node.attrs.get("offset", 0)
    if isinstance(offset, Tagged):
        offset = offset.value
    return parse(str(offset) or "0") if isinstance(offset, str | float) else offset
