"""Shapes through ops that run subgraphs: what holds on every path, and in every iteration."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Protocol

import numpy as np

from passes.ir import Expr, Node, Shape
from passes.ir.dtypes import UNDEFINED
from passes.ops.placeholders import verdict
from passes.ops.registry import Operand, Unsupported
from passes.ops.structure import CASES, IFS, LOOPS, ONNX_LOOP, ONNX_SCAN, is_call
from passes.ops.symbolic.values import elements

Arguments = Sequence[Operand | None]


class Bodies(Protocol):
    """What control flow asks of the derivation."""

    def call(self, scope: str, arguments: Arguments) -> list[Operand]:
        """The results of a subgraph. The arguments line up with the inputs of the node that calls it."""

    def parameters(self, scope: str) -> list[Shape]:
        """The shapes that a body declares for its inputs, without those that it captures from outside."""

    def new_dim(self, *, varies: bool = False) -> Expr: ...


def results_of(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    """Raises `Unsupported` for an op that is not understood."""
    if (rule := _call if is_call(node) else _RULES.get(node.op)) is None:
        raise Unsupported(f"there is no rule for what {node.op} makes of its subgraphs")
    try:
        results = rule(bodies, node, inputs)
    except (LookupError, TypeError, ValueError) as error:
        raise Unsupported(f"its inputs or subgraphs do not fit the op ({error})") from None
    if len(results) < len(node.outputs):
        raise Unsupported("its subgraph has too few results")
    return results[: len(node.outputs)]


def _call(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    return bodies.call(node.subgraphs[0], inputs)


def _branch(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    paths = [bodies.call(scope, inputs) for scope in node.subgraphs]
    if not isinstance(choice := _scalar(inputs[0]), int):
        return [reduce(lambda a, b: _common(bodies, a, b), each) for each in zip(*paths, strict=True)]
    if node.op in IFS:
        return paths[0 if choice else 1]
    return paths[choice if choice in range(len(paths)) else -1]


def _while(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    condition, body = node.subgraphs
    state, _ = _settled(bodies, _given(inputs), lambda state: bodies.call(body, state))
    bodies.call(condition, state)
    return state


def _loop(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    """The body takes the iteration, the condition and the state. It gives the last two and scan outputs."""
    body = node.subgraphs[0]
    own = len(declared := bodies.parameters(body))
    # These two are scalars, or hold one element where the body says so.
    counter, flag = ((1,) if each == (1,) else () for each in declared[:2])
    running = [Operand("int64", counter), Operand("bool", flag, np.full(flag, True))]

    def iterate(state: list[Operand]) -> list[Operand]:
        goes_on, *results = bodies.call(body, [*running, *state, *inputs[own:]])
        return [*results, goes_on]

    state, (*rows, goes_on) = _settled(bodies, _given(inputs[2:own]), iterate)
    trips = _scalar(inputs[0])
    never_stops_early = _scalar(inputs[1] or running[1]) == _scalar(goes_on) == 1
    if trips is None or not never_stops_early or not verdict(trips, ">=", 0):
        trips = bodies.new_dim()
    return [*state, *(_stacked(each, 0, trips) for each in rows)]


def _scan(bodies: Bodies, node: Node, inputs: Arguments) -> list[Operand]:
    if inputs[0] is None or "directions" in node.attrs:
        raise Unsupported("there is no rule for Scan with a batch axis, as opset 8 has it")
    body = node.subgraphs[0]
    own = len(bodies.parameters(body))
    first, given = own - node.attrs["num_scan_inputs"], _given(inputs[:own])

    def axis(name: str, index: int) -> int:
        return int(node.attrs[name][index]) if name in node.attrs else 0

    length, slices = bodies.new_dim(), []
    for index, whole in enumerate(given[first:]):
        dims = None if whole.shape is None else list(whole.shape)
        length = length if dims is None else dims.pop(axis("scan_input_axes", index))
        slices.append(Operand(whole.dtype, None if dims is None else tuple(dims)))
    state, rows = _settled(bodies, given[:first], lambda s: bodies.call(body, [*s, *slices, *inputs[own:]]))
    return [*state, *(_stacked(each, axis("scan_output_axes", at), length) for at, each in enumerate(rows))]


def _settled(
    bodies: Bodies, start: list[Operand], iterate: Callable[[list[Operand]], list[Operand]]
) -> tuple[list[Operand], list[Operand]]:
    """The state, widened until an iteration stays within it, and that iteration's further results."""
    state = [Operand(each.dtype, each.shape, format=each.format) for each in start]
    widened: set[Expr] = set()

    def covering(held: Operand, returned: Operand) -> Operand:
        if held.shape is None or returned.shape is None or len(held.shape) != len(returned.shape):
            return replace(held, shape=None)
        dims = list(held.shape)
        for axis, dim in enumerate(returned.shape):
            if dims[axis] != dim and dims[axis] not in widened:
                dims[axis] = bodies.new_dim(varies=True)
                widened.add(dims[axis])
        return replace(held, shape=tuple(dims))

    while True:
        results = iterate(state)
        wider = [covering(held, results[index]) for index, held in enumerate(state)]
        if wider == state:
            return state, results[len(state) :]
        state = wider


def _common(bodies: Bodies, one: Operand, other: Operand) -> Operand:
    dtype = other.dtype if one.dtype == UNDEFINED else one.dtype
    if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
        return Operand(dtype, None)
    pairs = zip(one.shape, other.shape, strict=True)
    return Operand(dtype, tuple(a if a == b else bodies.new_dim() for a, b in pairs))


def _stacked(row: Operand, axis: int, length: Expr) -> Operand:
    if row.shape is None:
        return Operand(row.dtype, None)
    axis %= len(row.shape) + 1
    return Operand(row.dtype, (*row.shape[:axis], length, *row.shape[axis:]))


def _scalar(operand: Operand | None) -> Expr | None:
    if operand is None or operand.value is None or operand.value.size != 1:
        return None
    return elements(operand.value)[0]


def _given(inputs: Arguments) -> list[Operand]:
    return [each or Operand(UNDEFINED, None) for each in inputs]


_RULES: dict[str, Callable[[Bodies, Node, Arguments], list[Operand]]] = {
    **dict.fromkeys(IFS | CASES, _branch),
    **dict.fromkeys(LOOPS, _while),
    ONNX_LOOP: _loop,
    ONNX_SCAN: _scan,
}
