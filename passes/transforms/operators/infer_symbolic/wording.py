"""The titles and reasons of the steps of symbolic inference."""

from collections.abc import Mapping, Sequence

from passes.ir import Guard
from passes.ops import Operand
from passes.ops.symbolic.values import array_text, items_text
from passes.transforms.operators._reporting import several
from passes.transforms.operators.infer_symbolic.inference import Visit
from passes.transforms.operators.infer_symbolic.inputs import GraphInput


def input_title(each: GraphInput) -> str:
    return f"{'Name the dims' if each.dim_symbols else 'Read the shape'} of {each.node.name}"


def input_reason(
    each: GraphInput, described: Operand, hints: Mapping[str, int], guards: Sequence[Guard]
) -> str:
    reason = f"{each.node.name} has {_tensor(described)}."
    if each.rank_symbol:
        reason += f" Its rank was unknown, so {each.rank_symbol} stands for that."
    if not each.symbols:
        return f"{reason} Nothing is unknown, so it needs no symbol."
    samples = several([f"{name} = {hints[name]}" for name in dict.fromkeys(each.symbols)])
    return f"{reason} Decisions use sample sizes, the hints: {samples}.{_guards(guards)}"


def node_title(visit: Visit) -> str:
    has_value = any(output.value is not None for output in visit.answer.outputs)
    return f"{'Compute the value' if has_value else 'Infer the shape'} of {visit.node.name}"


def node_reason(visit: Visit, guards: Sequence[Guard]) -> str:
    """The result first, then which of kernel, rule and static shape gave it and why no earlier one did."""
    answer, op = visit.answer, visit.node.op
    results = several([_tensor(output) for output in answer.outputs])
    if answer.source == "kernel":
        return f"The {op} kernel {answer.working.how}, which gives {results}.{_guards(guards)}"
    if answer.source == "derivation":
        where = "Its subgraphs give" if visit.node.subgraphs else "Whenever its subgraph runs, it has"
        return f"{where} {_shapes(answer.outputs)}. A subgraph may not run at all, so it adds no guard."
    obstacles = "; ".join(answer.obstacles)
    before = f"{obstacles[0].upper()}{obstacles[1:]}."
    if answer.source == "static":
        return f"The static shape is taken: {_shapes(answer.outputs)}. {before}{_guards(guards)}"
    given = [each for each in visit.inputs if each and each.shape is not None]
    origin = f" from {_shapes(given)}" if given else ""
    return f"The {op} shape rule gives {_shapes(answer.outputs)}{origin}. {before}{_guards(guards)}"


def explanation(visit: Visit) -> str:
    match visit.answer.source:
        case "kernel":
            return f"the kernel {visit.answer.working.how}"
        case "rule":
            return f"by the shape rule of {visit.node.op}, which gives no value"
        case "derivation":
            return "what holds on every path and in every iteration"
    return "the static shape, as constants"


def _shapes(operands: Sequence[Operand]) -> str:
    return several(["no shape" if each.shape is None else items_text(each.shape) for each in operands])


def _tensor(each: Operand) -> str:
    shape = items_text(each.shape or ())
    return (
        f"the shape {shape}"
        if each.value is None
        else f"the value {array_text(each.value)}, of shape {shape}"
    )


def _guards(guards: Sequence[Guard]) -> str:
    return f" Guard{'s' * (len(guards) > 1)}: {several(guards)}." if guards else ""
