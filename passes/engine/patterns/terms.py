"""What patterns and replacements are written in: calls of ops on variables and constants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passes.engine.outcomes import PassFailed, SourceLine, calling_line


class Term:
    """Stands for one tensor. ``+ - * / **`` make ops, and ``a | b`` matches either."""

    __array_ufunc__ = None  # So that `array * term` is one Mul, and not an array of them.

    @property
    def parts(self) -> tuple[Term | None, ...]:
        return ()

    def named(self, name: str) -> Term:
        """The same term, which the condition and the replacement can ask for by this name."""
        return Named(self, name)

    def __or__(self, other: Any) -> Term:
        sides = (self, as_term(other))
        return Either(
            tuple(each for side in sides for each in (side.choices if isinstance(side, Either) else (side,)))
        )

    def __ror__(self, other: Any) -> Term:
        return as_term(other) | self

    def __add__(self, other: Any) -> Term:
        return _call("Add", self, other)

    def __radd__(self, other: Any) -> Term:
        return _call("Add", other, self)

    def __sub__(self, other: Any) -> Term:
        return _call("Sub", self, other)

    def __rsub__(self, other: Any) -> Term:
        return _call("Sub", other, self)

    def __mul__(self, other: Any) -> Term:
        return _call("Mul", self, other)

    def __rmul__(self, other: Any) -> Term:
        return _call("Mul", other, self)

    def __truediv__(self, other: Any) -> Term:
        return _call("Div", self, other)

    def __rtruediv__(self, other: Any) -> Term:
        return _call("Div", other, self)

    def __pow__(self, other: Any) -> Term:
        return _call("Pow", self, other)

    def __rpow__(self, other: Any) -> Term:
        return _call("Pow", other, self)

    def __neg__(self) -> Term:
        return _call("Neg", self)


@dataclass(frozen=True, eq=False)
class Variable(Term):
    """Matches any tensor, or in the place of an attribute any value. Used twice, it meets the same."""

    name: str


@dataclass(frozen=True, eq=False)
class Literal(Term):
    """A constant of this value: a number, a list of them, or an array."""

    value: Any
    format: str = "ND"


@dataclass(frozen=True, eq=False)
class OpCall(Term):
    """A node, and as a term its output 0."""

    op: str
    inputs: tuple[Term | None, ...]
    attrs: Mapping[str, Any]
    source: SourceLine | None = field(default_factory=calling_line)

    @property
    def parts(self) -> tuple[Term | None, ...]:
        return self.inputs

    def outputs(self, count: int) -> tuple[Term, ...]:
        """The first outputs of an op that has several."""
        return tuple(Output(self, index, count) for index in range(count))


@dataclass(frozen=True, eq=False)
class Output(Term):
    call: OpCall
    index: int
    among: int

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.call,)


@dataclass(frozen=True, eq=False)
class Either(Term):
    """The first choice that matches. None is the choice of an input that is not connected."""

    choices: tuple[Term | None, ...]

    @property
    def parts(self) -> tuple[Term | None, ...]:
        return self.choices


@dataclass(frozen=True, eq=False)
class Named(Term):
    term: Term
    name: str

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.term,)


class Ops:
    """The `op` of a pattern or a replacement: ``op.Sqrt(x)``, ``op.onnx.TopK(x, k, axis=0)``.

    Arguments are the inputs, with None for one that is left out, and keywords are the attributes.
    """

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __getattr__(self, name: str) -> Ops:
        if name.startswith("__"):
            raise AttributeError(name)
        return Ops(f"{self._name}.{name}" if self._name else name)

    def __getitem__(self, name: str) -> Ops:
        """For an op whose name is computed."""
        return Ops(name)

    def __call__(self, *inputs: Any, **attrs: Any) -> OpCall:
        return _call(self._name, *inputs, **attrs)

    @staticmethod
    def optional(term: Term) -> Term:
        """An input that may be unconnected. Given a call: that call, or else its input 0 alone."""
        call = term.term if isinstance(term, Named) else term
        return Either((term, call.inputs[0] if isinstance(call, OpCall) and call.inputs else None))


def _call(op: str, /, *inputs: Any, **attrs: Any) -> OpCall:
    return OpCall(op, tuple(None if each is None else as_term(each) for each in inputs), attrs)


def as_term(value: Any) -> Term:
    if isinstance(value, Term):
        return value
    if np.asarray(value).dtype.kind in "OSU":
        raise PassFailed(f"{value!r} stands where a tensor is needed: a variable, a call of op, or numbers")
    return Literal(value)


def in_order(outputs: Iterable[Term | None]) -> list[Term]:
    """Every term that these are made of, once, and each after its parts."""
    found: dict[Term, None] = {}

    def visit(term: Term | None) -> None:
        if term is not None and term not in found:
            for part in term.parts:
                visit(part)
            found[term] = None

    for each in outputs:
        visit(each)
    return list(found)


def heads(term: Term | None) -> list[Term | None]:
    """The calls, variables and constants, one of which must meet the tensor that this term meets."""
    if isinstance(term, Either | Named | Output):
        return [head for part in term.parts for head in heads(part)]
    return [term]


def label(term: Term | None) -> str:
    """``Sqrt``, ``x``, ``0.5``, ``Pow or Square``."""
    if isinstance(term, OpCall):
        return term.op
    if isinstance(term, Variable):
        return term.name
    if isinstance(term, Literal):
        return numbers_text(term.value)
    return "nothing" if term is None else " or ".join(dict.fromkeys(map(label, heads(term))))


def numbers_text(values: Any) -> str:
    array = np.asarray(values)
    if array.size > 6:
        return f"{array.size:,} numbers"
    text = ",".join(f"{float(each.real):.7g}" for each in array.ravel())
    return f"[{text}]" if array.ndim else text
