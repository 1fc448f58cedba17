"""Size expressions: plain ints, or SymPy expressions over positive integer symbols."""

import ast
import keyword
import math
import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

import sympy
from sympy.printing.str import StrPrinter

from passes._support.errors import Error
from passes._support.wording import count, did_you_mean

Expr: TypeAlias = int | sympy.Expr

MAX_TEXT_LENGTH = 10_000
MAX_EXPONENT = 256
MAX_NUMBER_BITS = 4096
MAX_ARGUMENTS = 32
MAX_FUNCTION_NESTING = 12
MAX_TERMS = 1000
_POWER_TOO_LARGE = f"the power is too large (exponents go up to {MAX_EXPONENT})"


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, integer=True, positive=True)


def settle(expr: Any) -> Expr:
    """A whole number as a plain int; anything else as it is."""
    return int(expr) if isinstance(expr, int | sympy.Integer) else expr


def divide(dividend: Expr, divisor: Expr) -> Expr:
    """Exact division, never floor."""
    return settle(sympy.S.One * dividend / divisor)


class Mod(sympy.Mod):  # type: ignore[misc]
    """A remainder. One that holds another is left as it is, because SymPy's rules for those are wrong.

    SymPy 1.14 turns ``Mod(2*Mod(s, 4), 16)`` into a square, and ``Mod(2*Mod(s, 4), 4)`` into ``2*Mod(s, 4)``.
    """

    @classmethod
    def eval(cls, dividend: sympy.Expr, divisor: sympy.Expr) -> sympy.Expr | None:
        is_nested = dividend.has(sympy.Mod) and not divisor.is_zero
        return None if is_nested else sympy.Mod(dividend, divisor)


def provably_equal(left: Expr, right: Expr) -> bool:
    """Equality after simplifying. "Unknown" counts as no."""
    if left == right or (isinstance(left, int) and isinstance(right, int)):
        return bool(left == right)
    difference = left - right
    return max(_terms(difference)) <= MAX_TERMS and bool(sympy.cancel(difference) == 0)


def _terms(expr: sympy.Expr) -> tuple[int, int]:
    """About how many terms multiplying out would give, above and below one fraction bar."""
    parts = [[min(count, MAX_TERMS + 1) for count in _terms(each)] for each in expr.args]
    if expr.is_Pow and expr.exp.is_Rational:
        above, below = (math.comb(each - 1 + math.ceil(abs(expr.exp)), each - 1) for each in parts[0])
        return (above, below) if expr.exp > 0 else (below, above)
    common = math.prod(below for _, below in parts)
    if expr.is_Mul:
        return math.prod(above for above, _ in parts), common
    return sum(above * common // below for above, below in parts) or 1, common


def symbols_in(expr: Expr) -> set[str]:
    return set() if isinstance(expr, int) else {each.name for each in expr.free_symbols}


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """The expression with these values for its symbols. Those that have none stay."""
    if isinstance(expr, int):
        return expr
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


RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Guard:
    """A condition on symbols that inference relied on. The compiled model holds only where it is true."""

    left: Expr
    relation: str
    """One of `RELATIONS`."""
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

    def _print_Exp1(self, expr: sympy.Expr) -> str:  # noqa: N802
        return "Exp(1)"

    def _print_Float(self, expr: sympy.Float) -> str:  # noqa: N802
        return repr(float(expr))

    def _print_Function(self, expr: sympy.Function) -> str:  # noqa: N802
        return f"{expr.func.__name__.capitalize()}({self.stringify(expr.args, ', ')})"


@lru_cache(maxsize=8192, typed=True)
def to_text(expr: Expr) -> str:
    """Text that `parse` reads back. A symbol whose name is no identifier is put in quotes."""
    return str(expr) if isinstance(expr, int) else _Printer().doprint(expr)


def list_text(exprs: Iterable[Expr]) -> str:
    """``[s0, 4*s1]``."""
    return f"[{', '.join(map(to_text, exprs))}]"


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


@lru_cache(maxsize=8192)
def parse(text: str) -> Expr:
    """Read ``(4 * s1)`` or ``Ceiling(s0 / k)``. Only listed operators and functions pass; nothing is run."""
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
