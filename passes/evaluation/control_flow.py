"""Ops that run subgraphs. Their results are the very values of the nodes inside, with loops unrolled."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol

from passes import ops
from passes.evaluation.values import NoValue, Value
from passes.ir import Array, Node
from passes.ops.structure import CASES, IFS, LOOPS, ONNX_LOOP, ONNX_SCAN, is_call

MAX_ITERATIONS = 10_000
Arguments = Sequence[Value | None]


class Machine(Protocol):
    """What control flow asks of the graph that is running."""

    def call(self, scope: str, arguments: Arguments) -> list[Value]:
        """The results of a subgraph. The arguments line up with the inputs of the node that calls it."""

    def read(self, value: Value) -> Array: ...

    def constant(self, elements: object, dtype: str) -> Value: ...

    def apply(self, op: str, inputs: Sequence[Value], outputs: int, **attrs: object) -> tuple[Value, ...]: ...

    def own_inputs(self, scope: str) -> int:
        """How many inputs a body has, without those that it captures from outside."""


def run(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    """Raises `ops.Unsupported` for an op that is not understood."""
    if (rule := _call if is_call(node) else _RULES.get(node.op)) is None:
        raise ops.Unsupported(f"there is no evaluation for {node.op}")
    try:
        results = rule(machine, node, inputs)
    except (LookupError, TypeError, ValueError) as error:
        raise ops.Unsupported(f"its inputs or subgraphs do not fit the op ({error})") from None
    if len(results) < len(node.outputs):
        raise ops.Unsupported("its subgraph has too few results")
    return results[: len(node.outputs)]


def _call(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    return machine.call(node.subgraphs[0], inputs)


def _number(machine: Machine, value: Value | None) -> int:
    if value is None:
        raise ValueError("a condition is not connected")
    return int(machine.read(value).item())


def _if(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    return machine.call(node.subgraphs[0 if _number(machine, inputs[0]) else 1], inputs)


def _case(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    """The last branch is the default."""
    index = _number(machine, inputs[0])
    return machine.call(node.subgraphs[index if index in range(len(node.subgraphs)) else -1], inputs)


def _within_limit(node: Node, iteration: int) -> None:
    if iteration >= MAX_ITERATIONS:
        raise NoValue(f"{node.name} loops more than {MAX_ITERATIONS:,} times; give inputs that end it sooner")


def _while(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    (condition, body), state = node.subgraphs, [each for each in inputs if each]
    for iteration in count():
        if not _number(machine, machine.call(condition, state)[0]):
            break
        _within_limit(node, iteration)
        state = machine.call(body, state)
    return state


def _loop(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    """The body takes the iteration, the condition and the state. It gives the last two and scan outputs."""
    own = machine.own_inputs(node.subgraphs[0])
    trips = _number(machine, inputs[0]) if inputs[0] else None
    goes_on, state = inputs[1] or machine.constant(True, "bool"), [each for each in inputs[2:own] if each]
    rows: list[list[Value]] = []
    while (trips is None or len(rows) < trips) and _number(machine, goes_on):
        _within_limit(node, len(rows))
        arguments = [machine.constant(len(rows), "int64"), goes_on, *state, *inputs[own:]]
        goes_on, *results = machine.call(node.subgraphs[0], arguments)
        state = results[: len(state)]
        rows.append(results[len(state) :])
    if not rows and len(node.outputs) > len(state):
        raise ops.Unsupported("it runs no iteration, so the shapes of its scan outputs are not known")
    return [*state, *(machine.apply("Pack", each, 1, axis=0)[0] for each in zip(*rows, strict=True))]


def _scan(machine: Machine, node: Node, inputs: Arguments) -> list[Value]:
    own, scanned = machine.own_inputs(node.subgraphs[0]), node.attrs["num_scan_inputs"]
    if inputs[0] is None or "directions" in node.attrs:
        raise ops.Unsupported("Scan with a batch axis, as opset 8 has it, is not evaluated")
    given = [each for each in inputs[:own] if each]
    state, columns, rows = given[: own - scanned], [], []

    def setting(name: str, index: int) -> int:
        return int(node.attrs[name][index]) if name in node.attrs else 0

    for index, whole in enumerate(given[own - scanned :]):
        axis = setting("scan_input_axes", index)
        _within_limit(node, whole.origin_shape[axis] - 1)
        slices = machine.apply("Unpack", [whole], whole.origin_shape[axis], axis=axis)
        columns.append(slices[::-1] if setting("scan_input_directions", index) else slices)
    for row in zip(*columns, strict=True):
        results = machine.call(node.subgraphs[0], [*state, *row, *inputs[own:]])
        state = results[: len(state)]
        rows.append(results[len(state) :])
    for index, parts in enumerate(zip(*rows, strict=True)):
        ordered = parts[::-1] if setting("scan_output_directions", index) else parts
        state = [*state, *machine.apply("Pack", ordered, 1, axis=setting("scan_output_axes", index))]
    return state


_RULES: dict[str, Callable[[Machine, Node, Arguments], list[Value]]] = {
    **dict.fromkeys(IFS, _if),
    **dict.fromkeys(CASES, _case),
    **dict.fromkeys(LOOPS, _while),
    ONNX_LOOP: _loop,
    ONNX_SCAN: _scan,
}
