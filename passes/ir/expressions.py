"""Size expressions: plain ints, or SymPy expressions over positive integer symbols."""

import ast
import keyword
import operator
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import sympy
from sympy.printing.str import StrPrinter

from passes.errors import Error, did_you_mean

Expr: TypeAlias = int | sympy.Expr

MAX_TEXT_LENGTH = 10_000
MAX_EXPONENT = 256
MAX_NUMBER_BITS = 4096


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, integer=True, positive=True)


def settle(expr: Any) -> Expr:
    """A whole number as a plain int; anything else as it is."""
    return int(expr) if isinstance(expr, int | sympy.Integer) else expr


def divide(dividend: Expr, divisor: Expr) -> Expr:
    """Exact division, never floor."""
    return settle(sympy.S.One * dividend / divisor)


def provably_equal(left: Expr, right: Expr) -> bool:
    """Equality after simplifying. "Unknown" counts as no."""
    if left == right or (isinstance(left, int) and isinstance(right, int)):
        return bool(left == right)
    return bool(sympy.cancel(left - right) == 0)


def symbols_in(expr: Expr) -> set[str]:
    return set() if isinstance(expr, int) else {each.name for each in expr.free_symbols}


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, int):
        return expr
    known = {each: sympy.S.One * values[each.name] for each in expr.free_symbols if each.name in values}
    return settle(expr.xreplace(known))


@dataclass(frozen=True, slots=True)
class Guard:
    """A condition on symbols that inference relied on. The compiled model holds only where it is true."""

    left: Expr
    relation: str
    """One of ``==``, ``!=``, ``<``, ``<=``, ``>``, ``>=``."""
    right: Expr
    asserted: bool = False
    """An assertion has to hold; an expectation could have gone either way."""
    node: str = ""

    def __str__(self) -> str:
        return f"{to_text(self.left)} {self.relation} {to_text(self.right)}"


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, expr: sympy.Symbol) -> str:  # noqa: N802
        name: str = expr.name
        is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        return name if is_plain and not keyword.iskeyword(name) else repr(name)

    def _print_Function(self, expr: sympy.Function) -> str:  # noqa: N802
        return f"{expr.func.__name__.capitalize()}({self.stringify(expr.args, ', ')})"


@lru_cache(maxsize=8192, typed=True)
def to_text(expr: Expr) -> str:
    """Text that `parse` reads back. A symbol whose name is no identifier is put in quotes."""
    return str(expr) if isinstance(expr, int) else _Printer({"full_prec": False}).doprint(expr)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_number:
        widest = max((max(abs(n.p), n.q).bit_length() for n in base.atoms(sympy.Rational)), default=1)
        if abs(exponent) > MAX_EXPONENT or widest * abs(exponent) > MAX_NUMBER_BITS:
            raise ValueError(f"the power is too large (exponents go up to {MAX_EXPONENT})")
    return base**exponent


def _exp(exponent: sympy.Expr) -> sympy.Expr:
    return _power(sympy.E, exponent)


_OPERATORS: dict[type[ast.AST], Callable[..., sympy.Expr]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: sympy.Mod, ast.Pow: _power,
    ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., sympy.Expr]] = {
    "Ceiling": sympy.ceiling, "Ceil": sympy.ceiling, "Floor": sympy.floor, "Abs": sympy.Abs,
    "Max": sympy.Max, "Min": sympy.Min, "Mod": sympy.Mod, "Pow": _power, "Sqrt": sympy.sqrt,
    "Exp": _exp, "Log": sympy.log, "Rational": operator.truediv,
}  # fmt: skip


def _build(tree: ast.expr) -> sympy.Expr:
    match tree:
        case ast.Constant(value=bool()):
            pass
        case ast.Constant(value=int(number)):
            return sympy.Integer(number)
        case ast.Constant(value=float(number)):
            return sympy.Float(number)
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return symbol(name)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(left), _build(right))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name.capitalize() not in _FUNCTIONS:
                raise ValueError(f"there is no function {name}.{did_you_mean(name, _FUNCTIONS)}".rstrip("."))
            return _FUNCTIONS[name.capitalize()](*map(_build, arguments))
    raise ValueError(f"{ast.unparse(tree)} is not a number, a name or arithmetic")


@lru_cache(maxsize=8192)
def parse(text: str) -> Expr:
    """Read ``(4 * s1)`` or ``Ceiling(s0 / k)``. Only listed operators and functions pass; nothing is run."""
    try:
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"it is longer than {MAX_TEXT_LENGTH:,} characters")
        expr = _build(ast.parse(text.strip(), mode="eval").body)
        if expr.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
            raise ValueError("it has no finite real value")
        return settle(expr)
    except SyntaxError as error:
        cause = error.msg
    except (RecursionError, MemoryError):
        cause = "it is nested too deeply"
    except TypeError:
        cause = "a function has the wrong number of arguments"
    except (ValueError, ArithmeticError) as error:
        cause = str(error)
    raise Error(f"Cannot read the expression {text[:80]!r}: {cause}")
