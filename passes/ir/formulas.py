"""Reading, printing and working out expressions that hold symbols. `expressions` is the way in."""

import ast
import keyword
import math
import operator
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from passes._support.errors import Error
from passes._support.wording import count, did_you_mean
from passes.ir.expressions import MAX_EXPONENT, MAX_NUMBER_BITS, Expr, settle, symbol, to_text

MAX_TEXT_LENGTH = 10_000
MAX_ARGUMENTS = 32
MAX_FUNCTION_NESTING = 12
_POWER_TOO_LARGE = f"the power is too large (exponents go up to {MAX_EXPONENT})"


class Mod(sympy.Mod):  # type: ignore[misc]
    """A remainder. One that holds another is left as it is, because SymPy's rules for those are wrong.

    SymPy 1.14 turns ``Mod(2*Mod(s, 4), 16)`` into a square, and ``Mod(2*Mod(s, 4), 4)`` into ``2*Mod(s, 4)``.
    """

    @classmethod
    def eval(cls, dividend: sympy.Expr, divisor: sympy.Expr) -> sympy.Expr | None:
        is_nested = dividend.has(sympy.Mod) and not divisor.is_zero
        return None if is_nested else sympy.Mod(dividend, divisor)


def substitute(expr: sympy.Expr, values: Mapping[str, Expr]) -> Expr:
    known = {each: sympy.S.One * values[each.name] for each in expr.free_symbols if each.name in values}
    try:
        for base, exponent in _symbolic_powers(expr):
            _power(base.xreplace(known), exponent.xreplace(known))
    except ValueError as error:
        raise Error(f"Cannot work out {to_text(expr)[:80]} at these sizes: {error}") from None
    if any(each.has(sympy.Mod) for each in known.values()):
        return settle(_rebuilt(expr, known))
    return settle(expr.xreplace(known))


def _rebuilt(expr: sympy.Expr, known: Mapping[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """Like `xreplace`, but every remainder is made by `Mod`."""
    if not expr.args:
        return known.get(expr, expr)
    return (Mod if isinstance(expr, sympy.Mod) else expr.func)(*(_rebuilt(each, known) for each in expr.args))


@lru_cache(maxsize=8192)
def _symbolic_powers(expr: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The base and exponent of each power whose size depends on a symbol in its exponent, innermost first."""
    powers = (each.as_base_exp() for each in sympy.postorder_traversal(expr) if _is_power(each))
    return [(base, exponent) for base, exponent in powers if not exponent.is_number]


def _is_power(expr: sympy.Expr) -> bool:
    return isinstance(expr, sympy.Pow | sympy.exp)


class Printer(StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, expr: sympy.Symbol) -> str:  # noqa: N802
        name: str = expr.name
        is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        return name if is_plain and not keyword.iskeyword(name) else repr(name)

    def _print_Exp1(self, expr: sympy.Expr) -> str:  # noqa: N802
        return "Exp(1)"

    def _print_Float(self, expr: sympy.Float) -> str:  # noqa: N802
        return repr(float(expr))

    def _print_Function(self, expr: sympy.Function) -> str:  # noqa: N802
        return f"{expr.func.__name__.capitalize()}({self.stringify(expr.args, ', ')})"


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_number:
        widest = max(map(_bits, base.atoms(sympy.Rational, sympy.Float)), default=1)
        if abs(exponent) > MAX_EXPONENT or widest * abs(exponent) > MAX_NUMBER_BITS:
            raise ValueError(_POWER_TOO_LARGE)
    return base**exponent


def _bounded(expr: sympy.Expr) -> sympy.Expr:
    """SymPy folds as it builds, so small parts can come to a huge whole: ``(a**256)**256``."""
    for part in (expr, *expr.args):
        if part.is_Number and part.is_finite and _bits(part) > MAX_NUMBER_BITS:
            raise ValueError(f"a number in it has more than {MAX_NUMBER_BITS:,} bits")
        is_rounding = isinstance(part, sympy.floor | sympy.ceiling)
        if (is_rounding and part.is_number) or (part.is_Float and math.isinf(part)):
            raise ValueError("a number in it is too large to work out")
        if _is_power(part) and abs(part.as_base_exp()[1].as_coeff_Add()[0]) > MAX_EXPONENT:
            raise ValueError(_POWER_TOO_LARGE)
    return expr


def _bits(number: sympy.Number) -> int:
    ratio = sympy.Rational(number)
    return int(max(abs(ratio.p), ratio.q).bit_length())


def _exp(exponent: sympy.Expr) -> sympy.Expr:
    return _power(sympy.E, exponent)


def _extreme(function: Any, *arguments: sympy.Expr) -> sympy.Expr:
    """A Max or Min that keeps what matters at size 0, which a dump's symbols may have: ``Max(1, s0)``."""
    operands = [part for each in arguments for part in (each.args if isinstance(each, function) else [each])]
    symbols = {each for operand in operands for each in operand.free_symbols}
    from_zero = {each: sympy.Symbol(each.name, integer=True, nonnegative=True) for each in symbols}
    relaxed = {operand.xreplace(from_zero): operand for operand in operands}
    result = function(*relaxed)
    kept = result.args if isinstance(result, function) else [result]
    if relaxed.keys() >= set(kept):
        operands = [relaxed[each] for each in kept]
    return function(*operands, evaluate=False)


_OPERATORS: dict[type[ast.AST], Callable[..., sympy.Expr]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: Mod, ast.Pow: _power,
    ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., sympy.Expr]] = {
    "Ceiling": sympy.ceiling, "Ceil": sympy.ceiling, "Floor": sympy.floor, "Abs": sympy.Abs,
    "Max": partial(_extreme, sympy.Max), "Min": partial(_extreme, sympy.Min),
    "Mod": Mod, "Pow": _power, "Sqrt": sympy.sqrt,
    "Exp": _exp, "Log": sympy.log, "Rational": operator.truediv,
}  # fmt: skip


def _build(tree: ast.expr, nesting: int = 0) -> sympy.Expr:
    match tree:
        case ast.Constant(value=bool()):
            pass
        case ast.Constant(value=int(number)):
            return _bounded(sympy.Integer(number))
        case ast.Constant(value=float(number)):
            return _bounded(sympy.Float(number))
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return symbol(name)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(operand, nesting))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            nesting = _deeper(nesting) if isinstance(op, ast.Mod | ast.FloorDiv | ast.Pow) else nesting
            return _bounded(_OPERATORS[type(op)](_build(left, nesting), _build(right, nesting)))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            function = _function(name, len(arguments))
            return _bounded(function(*(_build(each, _deeper(nesting)) for each in arguments)))
    raise ValueError(f"{ast.unparse(tree)} is not a number, a name or arithmetic")


def _function(name: str, arguments: int) -> Callable[..., sympy.Expr]:
    if (known := name.capitalize()) not in _FUNCTIONS:
        raise ValueError(f"there is no function {name}.{did_you_mean(name, _FUNCTIONS)}".rstrip("."))
    if known in ("Max", "Min"):
        if not 1 <= arguments <= MAX_ARGUMENTS:
            raise ValueError(f"{name} takes from 1 to {MAX_ARGUMENTS} arguments, not {arguments}")
    elif arguments != (wanted := 2 if known in ("Mod", "Pow", "Rational") else 1):
        raise ValueError(f"{name} takes {count(wanted, 'argument')}, not {arguments}")
    return _FUNCTIONS[known]


def _deeper(nesting: int) -> int:
    """SymPy's time can double with each function around another."""
    if nesting >= MAX_FUNCTION_NESTING:
        raise RecursionError
    return nesting + 1


def parse(text: str) -> Expr:
    try:
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"it is longer than {MAX_TEXT_LENGTH:,} characters")
        expr = _build(ast.parse(text.strip(), mode="eval").body)
        if expr.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I) or (
            expr.is_number and expr.is_real is False
        ):
            raise ValueError("it has no finite real value")
        return settle(expr)
    except SyntaxError as error:
        cause = error.msg
    except (RecursionError, MemoryError):
        cause = "it is nested too deeply"
    except (ValueError, TypeError, ArithmeticError) as error:
        cause = str(error)
    raise Error(f"Cannot read the expression {text[:80]!r}: {cause}")
