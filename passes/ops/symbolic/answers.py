"""The three ways to find a node's symbols, tried in turn: its kernel, its shape rule, its static shapes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from passes._support.wording import count
from passes.ir import Expr
from passes.ops.calls import apply_rule, is_whole, rule_for
from passes.ops.placeholders import has_placeholder
from passes.ops.registry import Call, Invalid, Operand, Unsupported
from passes.ops.symbolic.kernel import KERNELS, Working
from passes.ops.symbolic.partial import with_known_elements
from passes.ops.symbolic.solver import HintSolver
from passes.ops.symbolic.values import elements, is_manageable

READABLE_DTYPES = ("int32", "int64", "uint32", "uint64", "float32")
"""The constants whose elements a kernel of the original sees."""
_OPS_WITHOUT_A_RULE = ("ShapeN", "Size", "Rank")
"""In the original."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What became of one node."""

    source: Literal["kernel", "rule", "derivation", "static"] | None
    """None if the node gets no symbols."""
    outputs: tuple[Operand, ...] = ()
    obstacles: tuple[str, ...] = ()
    """Why each earlier way gave no answer."""
    working: Working = field(default_factory=Working)


@dataclass(frozen=True, slots=True)
class Answerer:
    corrected: bool = False
    carry_values: bool = True
    """Whether to go on where the original stops: with more kernels, and with symbols for open dims."""

    def answer(self, call: Call, constants: Collection[int] = ()) -> Answer:
        """`constants` are the inputs that Const nodes feed. Raises `Invalid` if inference must stop."""
        obstacles = []
        try:
            working = Working(self.corrected)
            return Answer("kernel", self._by_kernel(call, constants, working), working=working)
        except Unsupported as obstacle:
            obstacles.append(str(obstacle))
        try:
            working = Working(self.corrected)
            return Answer(
                "rule", self._by_rule(_as_rule_reads(call, working), working), tuple(obstacles), working
            )
        except Unsupported as obstacle:
            obstacles.append(str(obstacle))
        return static_answer(call, *obstacles)

    def _by_kernel(self, call: Call, constants: Collection[int], working: Working) -> tuple[Operand, ...]:
        kernel = KERNELS.get(call.op)
        if kernel is None or not (kernel.is_original or self.carry_values):
            raise Unsupported(f"there is no symbolic kernel for {call.op}")
        seen = _without_unreadable(call, constants) if kernel.is_original else call
        try:
            outputs = _checked(call, kernel.compute(seen, working))
        except (Unsupported, Invalid, ArithmeticError, TypeError, ValueError) as obstacle:
            # Only a kernel that the original has may stop inference. For the rest, the rule is the judge.
            if isinstance(obstacle, Invalid) and kernel.is_original:
                raise
            raise Unsupported(f"the kernel does not apply, as {obstacle}") from None
        if not kernel.is_original:
            working.note(
                f"The original has no symbolic kernel for {call.op}, so it has no value from here on. "
                "carry_values=false does the same."
            )
        return outputs

    def _by_rule(self, call: Call, working: Working) -> tuple[Operand, ...]:
        if rule_for(call) is None or (call.op in _OPS_WITHOUT_A_RULE and not self.carry_values):
            raise Unsupported(f"there is no shape rule for {call.op}")
        axes = call.optional(1) if call.op.startswith("Reduce") else None
        if axes and axes.value is None and not self.carry_values:
            raise Unsupported("the shape rule does not apply, as the axes have no value")
        try:
            outputs = [each if each.value is None else replace(each, value=None) for each in apply_rule(call)]
            if not all(map(is_whole, outputs)):
                outputs = self._completed(call, outputs, working)
            return _checked(call, with_known_elements(call, outputs) if self.carry_values else outputs)
        except Unsupported as obstacle:
            bare = [
                i for i, each in enumerate(call.inputs) if each and each.shape is None and not each.contents
            ]
            cause = f"input {bare[0]} has no symbolic shape" if bare else obstacle
            raise Unsupported(f"the shape rule does not apply, as {cause}") from None

    def _completed(self, call: Call, outputs: list[Operand], working: Working) -> list[Operand]:
        """With a fresh symbol for each dim that the rule left open, unless the static shapes say more."""
        if all(each.shape is None and each.contents is None for each in outputs):
            raise Unsupported("the rank of an output is unknown")
        is_static = all(each.shape is not None for each in call.outputs)
        if is_static or not self.carry_values or not isinstance(call.dims, HintSolver):
            raise Unsupported("an output dim cannot be derived from the input shapes")
        dims = (dim for each in outputs for dim in each.shape or ())
        fresh: dict[Expr, Expr] = {d: call.dims.data_dim() for d in dict.fromkeys(dims) if has_placeholder(d)}
        if fresh:
            names = ", ".join(map(str, fresh.values()))
            working.note(
                f"The input shapes do not tell every dim, so the result holds {names}, without a hint. "
                "The original has no symbols from here on."
            )
        return [
            each if each.shape is None else replace(each, shape=tuple(fresh.get(d, d) for d in each.shape))
            for each in outputs
        ]


def static_answer(call: Call, *obstacles: str) -> Answer:
    """The last resort: the origin shapes that the node declares, if they are known."""
    if all(each.shape is not None for each in call.outputs):
        return Answer("static", call.outputs, obstacles)
    return Answer(None, (), (*obstacles, "its static shapes are not all known"))


def _as_rule_reads(call: Call, working: Working) -> Call:
    """In the original's rule for the Reduce ops, a scalar has an axis 0 or -1, and no axes mean none."""
    x, axes = call.optional(0), call.optional(1)
    if not (call.op.startswith("Reduce") and x and axes):
        return call
    if x.shape == () and axes.value is not None and set(elements(axes.value)) <= {0, -1}:
        return call.with_input(1, shape=(0,), value=axes.value.reshape(-1)[:0])
    if working.corrected or call.attrs.get("noop_with_empty_axes", True) or not x.shape or axes.shape != (0,):
        return call
    working.error(
        "The rule ignores noop_with_empty_axes. It is false here, so the empty axes should mean all axes."
    )
    return replace(call, attrs={**call.attrs, "noop_with_empty_axes": True})


def _without_unreadable(call: Call, constants: Collection[int]) -> Call:
    for index in constants:
        if (operand := call.optional(index)) and operand.dtype not in READABLE_DTYPES:
            call = call.with_input(index, value=None)
    return call


def _checked(call: Call, outputs: list[Operand]) -> tuple[Operand, ...]:
    if len(outputs) != len(call.outputs):
        raise Unsupported(f"it gives {count(len(outputs), 'output')} and the node has {len(call.outputs)}")
    for output in outputs:
        items = [] if output.value is None else elements(output.value)
        if not all(map(is_manageable, {*(output.shape or ()), *items})):
            raise Unsupported("an expression has grown too large")
    return tuple(outputs)
