import re
from collections.abc import Callable
from typing import NamedTuple

from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import Graph, Node, Port
from passes.ops.kernel import leading_number
from passes.transforms._sorting import from_sinks
from passes.transforms.kernels._views import input_view, output_of
from passes.transforms.kernels._wording import names_text, sizes_text
from passes.transforms.kernels.pass_utils import NAME_CLASH_FAULT, PRUNE_FAULTS, PassUtils, roots

HALF_TOLERANCE = 1e-7
FLOATS = ("float16", "bfloat16", "float32", "float64")
_DECIMAL_START = re.compile(r"^\s*[+-]?[0-9]*\.?[0-9]*(?:[eE][+-]?[0-9]*)?")


class _Recipe(NamedTuple):
    formula: str
    nodes: tuple[tuple[str, ...], ...] = ()
    """Each is a name suffix, an op and its operands: ``x``, ``one`` or an earlier suffix."""
    needs_one: bool = False


_RECIPES: dict[float, _Recipe] = {
    0: _Recipe("1", needs_one=True),
    1: _Recipe("x"),
    0.5: _Recipe("√x", (("Sqrt", "Sqrt", "x"),)),
    2: _Recipe("x·x", (("Mul", "Mul", "x", "x"),)),
    3: _Recipe("(x·x)·x", (("Mul1", "Mul", "x", "x"), ("Mul2", "Mul", "Mul1", "x"))),
    4: _Recipe("(x·x)·(x·x)", (("Mul1", "Mul", "x", "x"), ("Mul2", "Mul", "Mul1", "Mul1"))),
    -1: _Recipe("1/x", (("Div", "Div", "one", "x"),), needs_one=True),
    -0.5: _Recipe("1/√x", (("Sqrt", "Sqrt", "x"), ("Div", "Div", "one", "Sqrt")), needs_one=True),
    -2: _Recipe("1/(x·x)", (("Mul", "Mul", "x", "x"), ("Div", "Div", "one", "Mul")), needs_one=True),
}


class PowEquivSubstitution(NodePass):
    """Replaces a Pow that has a simple constant exponent by cheaper ops.

    The exponent must be a Scalar, perhaps behind Broadcasts, of 0, 1, 2, 3, 4 or 0.5, or, if the result is a
    float, of -1, -2 or -0.5. The Pow's consumers move to the new nodes. At the end the graph is pruned, which
    is what removes each Pow, and sorted.
    """

    level = "kernel"
    ops = ("Pow",)
    faults = (
        "The new Scalar 1 is not marked as a buffer, so scalar-to-1d-tensor gives it a needless axis.",
        NAME_CLASH_FAULT,
        "With the exponent 1 the consumers read the base, even if its dtype or repeats are not the Pow's.",
        "In a graph with no output, a replaced Pow is never removed, and is left without its base.",
        "The exponent is read as decimal text, so the hexadecimal 0x2 counts as 0.",
        *PRUNE_FAULTS,
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        exponent = self._exponent(edit, node)
        if isinstance(exponent, Declined):
            return exponent
        if exponent != _exponent(edit.graph, node, _leading_number):
            edit.report("error", node, "Its exponent is hexadecimal, but is read only as far as the 0 of 0x.")
        if exponent < 0 and (dtype := output_of(node).dtype) not in FLOATS:
            return Declined(f"the exponent {exponent:g} needs a division, but the result is {dtype}", met=4)
        tools, recipe = PassUtils(edit, self.corrected), _RECIPES[exponent]
        base = _tensor_base(node, tools)
        if exponent == 1 and (difference := _difference_from_base(edit.graph, edit.graph.node(node))):
            if self.corrected:
                return Declined(f"the exponent is 1, but {difference}", met=5)
            edit.report("warning", node, f"Its consumers now read the base, although {difference}.")
        result = _build(recipe, node, base, tools)
        if consumers := tools.relink(node, result):
            edit.phase(
                f"Relink the consumers of {node.name}",
                f"{edit.graph.node(result.node).name} now feeds {names_text(consumers)}. "
                f"{node.name} stays, unread, until the graph is pruned.",
            )
        return Applied(
            f"Replace {node.name} by {recipe.formula}",
            f"The exponent is the constant {exponent:g}, and x^{exponent:g} = {recipe.formula} needs no Pow.",
        )

    def _exponent(self, edit: Rewriter, node: Node) -> float | Declined:
        return _exponent(edit.graph, node, _leading_number if self.corrected else _leading_decimal)

    def after_walk(self, edit: Rewriter, rewritten: list[Node]) -> None:
        # A Pow to the power 1 that nothing reads makes no step, yet counts as replaced.
        unread = [
            each for each in edit.graph.nodes if self.looks_at(each) and self._exponent(edit, each) == 1
        ]
        if not (rewritten or unread):
            return
        for node in rewritten:
            if node in edit.graph and self._exponent(edit, node) not in (0, 1):
                edit.connect(None, node, 0)
        if self.corrected and not roots(edit.graph):
            replaced = [node for node in rewritten if node in edit.graph]
            for node in replaced:
                edit.remove(node)
            title, reason = "Remove each replaced Pow", "There is no output to prune from."
        else:
            title, reason = PassUtils(edit, self.corrected).prune()
        for node in rewritten:
            if node in edit.graph:
                edit.report("warning", node, "It was replaced but stays, because only pruning removes it.")
        edit.step(title, reason)
        edit.sort(from_sinks(edit.graph))


def _leading_decimal(text: str) -> float | None:
    """As a C++ stream reads a double: an ``e`` without digits spoils the number."""
    try:
        return float(_DECIMAL_START.findall(text)[0])
    except ValueError:
        return None


def _leading_number(text: str) -> float | None:
    return leading_number(text) if "0x" in text.lower() else _leading_decimal(text)


def _exponent(graph: Graph, node: Node, read: Callable[[str], float | None]) -> float | Declined:
    """The exponent as a key of the recipes."""
    source, passed = graph.producer(node, 1), set()
    while source and source.op == "Broadcast" and source.id not in passed:
        passed.add(source.id)
        source = graph.producer(source)
    if source is None:
        return Declined("nothing is connected to its exponent")
    if source.op != "Scalar":
        return Declined(f"its exponent comes from the {source.op} {source.name}, not a Scalar", source, met=1)
    if "value" not in source.attrs:
        return Declined(f"its exponent {source.name} has no value", source, met=2)
    text = str(source.attrs["value"])
    if (number := read(text)) is None:
        return Declined(f"its exponent {text!r} is not a number", source, met=2)
    for exponent in _RECIPES:
        if abs(number - exponent) <= (HALF_TOLERANCE if abs(exponent) == 0.5 else 0):
            return exponent
    known = ", ".join(f"{exponent:g}" for exponent in sorted(_RECIPES))
    return Declined(f"its exponent {text} is none of {known}", source, met=3)


def _tensor_base(node: Node, tools: PassUtils) -> Port:
    """Input 0, behind a new Broadcast if it comes straight from a Scalar."""
    edit = tools.edit
    if (base := node.source(0)) is None:
        raise PassFailed("nothing is connected to its base", node)
    if (scalar := edit.graph.node(base.node)).op != "Scalar":
        return base
    broadcast = tools.add_like(node, f"{node.name}_Input0_Brc", "Broadcast", base, after=scalar)
    edit.connect(broadcast, node, 0)
    edit.phase(f"Broadcast the base {scalar.name}", f"The base is a Scalar, and {node.name} gives a tensor.")
    return broadcast.port()


def _difference_from_base(graph: Graph, node: Node) -> str:
    base, result = input_view(graph, node), output_of(node)
    if base and base.dtype != result.dtype:
        return f"the base is {base.dtype} and the result {result.dtype}"
    if base and _extents(base.axes, base.repeats) != _extents(result.axes, result.repeats):
        return f"the base has repeats {sizes_text(base.repeats)} and the result {sizes_text(result.repeats)}"
    return ""


def _extents(axes: tuple[int, ...], repeats: tuple[object, ...]) -> dict[int, object]:
    return {axis: repeat for axis, repeat in zip(axes, repeats, strict=False) if repeat != 1}


def _build(recipe: _Recipe, node: Node, base: Port, tools: PassUtils) -> Port:
    """Add the recipe's nodes, and return what stands for the Pow."""
    edit, last, result = tools.edit, node, base
    operands = {"x": base}
    if recipe.needs_one:
        last = tools.broadcast_one(node)
        result = operands["one"] = last.port()
        edit.phase("Make a tensor of ones", f"{last.name} broadcasts a Scalar 1 to the view of {node.name}.")
    for suffix, op, *names in recipe.nodes:
        last = tools.add_like(
            node, f"{node.name}_{suffix}", op, *(operands[each] for each in names), after=last
        )
        result = operands[suffix] = last.port()
        call = f"{op}({', '.join(edit.graph.node(operands[each].node).name for each in names)})"
        edit.explain(last, f"{call}, with the view of {node.name}")
        edit.phase(f"Add {last.name}", f"It computes {call}, with the schedule and the view of {node.name}.")
    return result
