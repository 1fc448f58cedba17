"""Symbolic shapes, hints and guards, which dumps keep in attribute groups.

A group with an expression that cannot be read stays as it came, among the owner's other fields.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from passes._support.errors import Error
from passes.files.ge.groups import put_group, take_group
from passes.files.ge.spelling import compiler_text, split_at_commas
from passes.files.protobuf import EMPTY, Message, map_entry
from passes.files.protobuf.plain import from_plain, to_plain
from passes.ir import Expr, Guard, Header, Tensor, expressions
from passes.ir.expressions import MIRRORED

_TENSOR_GROUP, _SHAPE_ENV = "tensor_attr_group", "shape_env_attr_group"
_GUARD_LISTS = {False: "symbol_check_infos", True: "symbol_assert_infos"}
_RELATIONS = {"Eq": "==", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_CALL = re.compile(r"(?:Expect)?(Eq|Ne|Lt|Le|Gt|Ge)\((.*)\)")
_INFIX = re.compile(r"([^=!<>]*)(==|!=|<=|>=|<|>)([^=!<>]*)")
GUARD_NOTES = "guard_notes"
"""In a header's fields: where in the compiler each guard was made, by the guard's text."""

Exprs = tuple[Expr, ...] | None


def take_tensor_group(descriptor: Message) -> tuple[Exprs, Exprs, Message]:
    """A descriptor's symbolic shape and value, and the descriptor without them."""
    group, rest = take_group(descriptor, _TENSOR_GROUP)
    if group is None:
        return None, None, descriptor
    try:
        shape = tuple(map(expressions.parse, group.texts("origin_symbol_shape")))
        value = tuple(map(expressions.parse, group.texts("symbolic_value")))
    except Error:
        return None, None, descriptor
    return shape, value or None, rest


def put_tensor_group(descriptor: Message, tensor: Tensor) -> Message:
    if tensor.symbolic_shape is None:
        return descriptor
    shape, value = _texts(tensor.symbolic_shape), _texts(tensor.symbolic_value or ())
    _, descriptor = take_group(descriptor, _TENSOR_GROUP)
    return put_group(descriptor, _TENSOR_GROUP, Message.of(origin_symbol_shape=shape, symbolic_value=value))


def _texts(exprs: tuple[Expr, ...]) -> list[bytes]:
    return [compiler_text(expr).encode() for expr in exprs]


class ShapeEnv(NamedTuple):
    hints: dict[str, int]
    guards: tuple[Guard, ...]
    notes: dict[str, Any]


def take_shape_env(graph: Message) -> tuple[ShapeEnv, Message]:
    """A graph's hints and guards, and the graph without them."""
    group, rest = take_group(graph, _SHAPE_ENV)
    if group is None:
        return ShapeEnv({}, (), {}), graph
    hints = {entry.text("key"): entry.integer("value") for entry in group.children("symbol_to_value")}
    guards, notes = [], {}
    for asserted, field in _GUARD_LISTS.items():
        unread = []
        for info in group.children(field):
            if guard := _read_guard(info.text("expr"), asserted):
                guards.append(guard)
                if note := to_plain(info, skip=("expr",)):
                    notes[str(guard)] = note
            else:
                unread.append(info)
        group = group.replace(**{field: unread})
    group = group.replace(symbol_to_value=None)
    if group.fields:
        rest = put_group(rest, _SHAPE_ENV, group)
    return ShapeEnv(hints, tuple(guards), notes), rest


def _read_guard(text: str, asserted: bool) -> Guard | None:
    """From ``ExpectEq(s0, 4)`` or ``(s0 == 4)``."""
    text = text.strip()
    if call := _CALL.fullmatch(text):
        sides, relation = split_at_commas(call[2]), _RELATIONS[call[1]]
    elif infix := _INFIX.fullmatch(text):
        sides, relation = [infix[1], infix[3]], infix[2]
        if infix[1].count("(") > infix[1].count(")"):
            sides = [infix[1][1:], infix[3][:-1]]
    else:
        return None
    try:
        left, right = map(expressions.parse, sides)
    except (Error, ValueError):
        return None
    if isinstance(left, int) and not isinstance(right, int):
        return Guard(right, MIRRORED[relation], left, asserted)
    return Guard(left, relation, right, asserted)


def put_shape_env(graph: Message, header: Header) -> Message:
    if not header.hints and not header.guards:
        return graph
    group, graph = take_group(graph, _SHAPE_ENV)
    hints = [map_entry(name, size) for name, size in header.hints.items()]
    group = (group or EMPTY).replace(symbol_to_value=hints)
    notes = header.fields.get(GUARD_NOTES, {})
    for asserted, field in _GUARD_LISTS.items():
        infos = [_write_guard(guard, notes) for guard in header.guards if guard.asserted == asserted]
        group = group.replace(**{field: [*infos, *group.values(field)]})
    return put_group(graph, _SHAPE_ENV, group)


def _write_guard(guard: Guard, notes: Mapping[str, Any]) -> Message:
    """The compiler knows no "greater", and sorts the sides where their order is free."""
    sides, relation = [compiler_text(guard.left), compiler_text(guard.right)], guard.relation
    if relation in (">", ">=") or (relation in ("==", "!=") and sides != sorted(sides)):
        sides, relation = sides[::-1], MIRRORED[relation]
    name = next(name for name, each in _RELATIONS.items() if each == relation)
    text = f"Expect{name}({', '.join(sides)})"
    return from_plain({"expr": text, **notes.get(str(guard), {})})
