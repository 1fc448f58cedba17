from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Graph, Node, Use, View
from passes.transforms.kernels._views import input_view
from passes.transforms.kernels._wording import names_text, sizes_text
from passes.transforms.kernels.pass_utils import PassUtils

_ANY_INPUT = frozenset({"Sub", "Div", "TrueDiv", "ClipByValue"})
_SWAPPABLE = frozenset({"Add", "Mul", "Minimum", "Maximum", "Eq", "Ne", "LogicalAnd", "LogicalOr"})
_SECOND_INPUT_ONLY = _SWAPPABLE | {"Gt", "Ge", "Lt", "Le"}
_CONDITION_INPUT = {"Select": 0, "Where": 0, "MaskedFill": 1}


class ScalarBroadcastOptimization(NodePass):
    """Removes the Broadcasts of a single value where every consumer can take that value as it is.

    Sub, Div, TrueDiv and ClipByValue take a scalar on any input. Comparisons, Add, Mul, Minimum, Maximum and
    the logical ops take one only on input 1, and their inputs are swapped if the order does not matter.
    Select, Where and MaskedFill take one anywhere but as the condition, and Pow on one input of the two.
    """

    level = "kernel"
    ops = ("Broadcast",)
    faults = ("Inputs are swapped at once, and stay swapped if a later consumer refuses the scalar.",)
    departures = ("Only the rules for the first chip generation (architecture 2201) are modelled.",)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        source, view = node.source(), input_view(edit.graph, node)
        if source is None or view is None:
            return Declined("its input is not connected")
        if not _is_scalar(view):
            return Declined(f"its input has repeats {sizes_text(view.repeats)}, so it is not one value")
        if (edges := len(edit.graph.uses(node))) != 1:
            return Declined(
                f"it has {count(edges, 'outgoing edge')}, and a chain starts with exactly 1", met=1
            )
        chain = _chain_from(edit.graph, node)
        if not (uses := edit.graph.uses(chain[-1])):
            return Declined(f"nothing reads {chain[-1].name}, the end of its chain", chain[-1], met=2)
        swapped: list[Node] = []
        for use in uses:
            if refusal := _make_room(edit, use, swapped):
                return (
                    _keep_swaps(edit, node, swapped, refusal) if swapped and not self.corrected else refusal
                )
        consumers = PassUtils(edit, self.corrected).relink(chain[-1], source)
        scalar = edit.graph.node(source.node).name
        edit.phase(f"Read {scalar} directly", f"{scalar} now feeds {names_text(consumers)}.")
        for member in reversed(chain):
            edit.remove(member)
        edit.phase(f"Remove {names_text(chain)}", "Nothing reads the broadcast tensor any more.")
        return Applied(
            f"Drop the broadcast of {scalar}",
            f"{scalar} is one value, which {names_text(consumers)} can take as it is.",
        )


def _is_scalar(view: View | None) -> bool:
    return view is not None and all(repeat == 1 for repeat in view.repeats)


def _chain_from(graph: Graph, first: Node) -> list[Node]:
    chain, last = {first.id: first}, first
    while len(uses := graph.uses(last)) == 1:
        last = graph.node(uses[0].node)
        if last.op != "Broadcast" or last.id in chain:
            break
        chain[last.id] = last
    return list(chain.values())


def _make_room(edit: Rewriter, use: Use, swapped: list[Node]) -> Declined | None:
    """See that this input can be a scalar, by a swap if need be, or say why it cannot."""
    graph, consumer = edit.graph, edit.graph.node(use.node)
    scalars = {index for index, _ in consumer.connected() if _is_scalar(input_view(graph, consumer, index))}
    scalars.add(use.input)
    if not (objection := _objection(consumer.op, scalars)):
        return None
    if consumer.op in _SWAPPABLE and scalars == {0}:
        if len(graph.producers(consumer)) > 1:
            first, second, *rest = consumer.inputs
            swapped.append(edit.update(consumer, inputs=(second, first, *rest)))
            edit.phase(
                f"Swap the inputs of {consumer.name}", f"{objection}, and their order does not matter."
            )
            return None
        objection += ", and a swap is no help as one node feeds it"
    inputs = f"input{'s' * (len(scalars) > 1)} {' and '.join(map(str, sorted(scalars)))}"
    return Declined(f"{consumer.name} would get a scalar on {inputs}, but {objection}", consumer, met=3)


def _objection(op: str, scalars: set[int]) -> str:
    """Why the op cannot have scalars on these inputs; empty if it can."""
    if op in _SECOND_INPUT_ONLY:
        return "" if scalars == {1} else f"{op} takes a scalar only on input 1"
    if op in _CONDITION_INPUT:
        return f"the condition of {op} must be a tensor" if _CONDITION_INPUT[op] in scalars else ""
    if op == "Pow":
        return "Pow needs a tensor on one input" if scalars >= {0, 1} else ""
    return "" if op in _ANY_INPUT else f"{op} takes no scalar"


def _keep_swaps(edit: Rewriter, node: Node, swapped: list[Node], refusal: Declined) -> Applied:
    for consumer in swapped:
        edit.report(
            "warning", consumer, f"Its inputs are swapped in vain: {node.name} stays. No value changes."
        )
    return Applied(
        f"Swap the inputs of {names_text(swapped)}",
        f"The swap made room for a scalar, and is not undone when the rewrite stops: {refusal.reason}.",
    )
