"""Lists of names and of sizes, as people type them. What cannot be read raises `passes.Error`."""

import re
import unicodedata
from collections.abc import Collection
from itertools import accumulate, pairwise

import passes
from passes import Expr, did_you_mean

_SIGNS = str.maketrans(
    {"·": "*", "⋅": "*", "∗": "*", "✕": "×", "−": "-", "–": "-", "÷": "/", "^": "**", "²": "**2", "³": "**3"}
    | {"、": ",", ";": ",", "；": ",", "。": ".", "【": "[", "】": "]"}
    | dict.fromkeys("'\"`‘’“”\u200b\ufeff", "")
)
_BRACKETS = str.maketrans("[]{}", "()()")
_NOTHING = ("", "none", "nothing", "empty", "scalar", "no nodes", "no node")
_FILLERS = ("and", "then", "the", "node", "nodes", "axis", "axes", "&", "+", "->", "→", "×", "和")
_UNIT = re.compile(r"\s+(nodes?|ops?|elements?|bytes?|slots?|rows?|columns?|channels?|blocks?|tiles?)$", re.I)
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")
_OPERAND_END, _OPERAND_START = re.compile(r"[\w)]"), re.compile(r"[\w(]")
_GAP = " "


def _plain(text: str) -> str:
    """Without quotes, full-width forms and the stop at the end of a sentence."""
    return unicodedata.normalize("NFKC", text.translate(_SIGNS)).strip().rstrip(".!").strip()


def says_nothing(text: str) -> bool:
    return _plain(text).strip("()[]{} ").casefold() in _NOTHING


def known_name(word: str, known: Collection[str], what: str) -> str:
    """Case does not count, unless it alone tells two names apart, as with ``z0T`` and ``z0t``."""
    alike = [word] if word in known else sorted(each for each in known if each.casefold() == word.casefold())
    if len(alike) > 1:
        raise passes.Error(f"{word!r} could be {' or '.join(alike)}. Type it in the right case.")
    if not alike:
        raise passes.Error(f"There is no {what} {word!r} here.{did_you_mean(word, known)}")
    return alike[0]


def words(text: str, known: Collection[str] = ()) -> list[str]:
    """The names in a list. A known name is taken whole, whatever it holds."""
    whole = "".join(rf"{re.escape(each)}(?![^\s,)\]}}])|" for each in sorted(known, key=len, reverse=True))
    found = re.findall(rf"{whole}->|[→&]|(?:(?!->)[^\s,()\[\]{{}}→&])+", _plain(text), re.IGNORECASE)
    return [each for each in found if each in known or each.casefold() not in _FILLERS]


def sizes(text: str, symbols: Collection[str], length: int) -> list[Expr]:
    """`length` is how many are due. It tells the shape ``8 × 2`` from the product."""
    text = _UNIT.sub("", _plain(text).rpartition("=")[2].strip())
    if length == 1 and _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    tokens = _unwrapped(_tokens(re.sub(r",?\s+and\s+", ",", text).translate(_BRACKETS), symbols))
    separators = [","]
    if length > 1 and not text.startswith("["):
        separators += ["×", _GAP] + (["*"] if re.fullmatch(r"[-\d\s*()]+", text) else [])
    elif length > 1:
        separators += [_GAP]
    entries = next((parts for each in separators if len(parts := _split(tokens, each)) > 1), [tokens])
    return [passes.parse_expression(_expression(each)) for each in entries if each]


def _tokens(text: str, symbols: Collection[str]) -> list[str]:
    """Where two operands meet, a gap stands between them, or a product if there is no space."""
    names = "".join(rf"{re.escape(each)}(?![\d_])|" for each in sorted(symbols, key=len, reverse=True))
    pattern = (
        rf"(?P<space>\s*)(?:(?P<function>[a-z]{{3,}}\s*\()|(?P<name>{names}(?!x)[^\W\d]\w*)"
        r"|(?P<times>x)|(?P<other>[\d.]+|\*\*|\S))"
    )
    tokens: list[str] = []
    for match in re.finditer(pattern, text, re.IGNORECASE):
        token = "×" if match["times"] else match[0].strip().replace("?", "-1")
        if match["name"]:
            token = known_name(token, symbols, "symbol")
        is_negative = match["space"] and re.match(r"-\d|\?", text[match.end("space") :])
        if tokens and _OPERAND_END.match(tokens[-1][-1]) and (_OPERAND_START.match(token) or is_negative):
            tokens.append(_GAP if match["space"] else "*")
        tokens.append(token)
    return tokens


def _expression(tokens: list[str]) -> str:
    """A gap is a product, as in ``2 s0``, but not before a sign, as in ``s0 -1``."""
    signs = {"×": "*", _GAP: "*"}
    pairs = pairwise([*tokens, ""])
    return "".join(signs.get(each, each) for each, after in pairs if (each, after[:1]) != (_GAP, "-"))


def _depths(tokens: list[str]) -> list[int]:
    """How many brackets are open after each token."""
    return list(accumulate(each.endswith("(") - (each == ")") for each in tokens))


def _unwrapped(tokens: list[str]) -> list[str]:
    while tokens[:1] == ["("] and tokens[-1] == ")" and 0 not in _depths(tokens)[:-1]:
        tokens = tokens[1:-1]
    return tokens


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token, depth in zip(tokens, _depths(tokens), strict=True):
        if token == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
