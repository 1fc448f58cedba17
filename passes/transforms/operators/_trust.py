"""When a shape or a constant can be relied on.

The shapes that an ONNX file declares for inner tensors are notes, which tools often leave behind when they
change an input. A dump's shapes are the compiler's own, and hold until an input is resized here.
"""

from weakref import WeakKeyDictionary

from passes._support.wording import shape_text
from passes.engine import Declined, PassFailed, Rewriter
from passes.ir import UNKNOWN_RANK, Graph, Node, Shape
from passes.ops.cautious import CautiousSolver
from passes.ops.constants import constant_node
from passes.ops.kernel.nested import SYMBOLS
from passes.ops.onnx_nodes import replacement_shape
from passes.ops.registry import Operand
from passes.ops.structure import RESIZED
from passes.ops.symbolic.derivation import Derivation
from passes.transforms.operators._vocabulary import came_from_onnx

_DERIVATIONS: WeakKeyDictionary[Rewriter, dict[bool, Derivation]] = WeakKeyDictionary()


def derivation(edit: Rewriter, *, trusts_defaults: bool = True) -> Derivation:
    """The one that all passes of this stage share, on the graph as it is now."""
    shared = _DERIVATIONS.setdefault(edit, {})
    if trusts_defaults not in shared:
        shared[trusts_defaults] = Derivation(edit.graph, trusts_defaults=trusts_defaults)
    shared[trusts_defaults].graph = edit.graph
    return shared[trusts_defaults]


def is_resized(graph: Graph) -> bool:
    return bool(graph.header.fields.get(RESIZED))


def mark_resized(edit: Rewriter) -> None:
    if lowered := next((node for node in edit.graph.nodes if SYMBOLS in node.attrs), None):
        raise PassFailed("its kernel was made for the shapes as they were; set them before lowering", lowered)
    edit.update_header(fields={**edit.graph.header.fields, RESIZED: True})


def shape_of(derived: Operand | None) -> Shape:
    shape = CautiousSolver.close(derived.shape) if derived else None
    return UNKNOWN_RANK if shape is None else shape


def unconfirmed(node: Node, edit: Rewriter, *, with_output: bool = False) -> Declined | None:
    """A refusal, if the shape of what the node works on may be stale. For Rank, the rank is enough."""
    if not (came_from_onnx(edit.graph) or is_resized(edit.graph)):
        return None
    derived = derivation(edit)
    ports = [
        (f"input {index}", tensor.model_shape, shape_of(derived.input(node, index)))
        for index, (_, tensor) in enumerate(node.inputs if node.op == "ShapeN" else node.inputs[:1])
        if tensor
    ]
    if with_output:
        ports.append(("its result", node.tensors[0].model_shape, shape_of(derived.output(node.port()))))
    for port, declared, found in ports:
        has_rank = found != UNKNOWN_RANK and len(found) == len(declared)
        if not has_rank or (
            node.op != "Rank" and any(a not in (-1, b) for a, b in zip(declared, found, strict=True))
        ):
            return Declined(
                f"{port} is declared as {shape_text(declared)}, which may be stale: "
                f"all that follows from the graph's inputs is {shape_text(found)}",
                met=len(ports) + 1,
            )
    return None


def default_on(graph: Graph, node: Node, index: int) -> Node | None:
    """The Const on this input, if it is only the default of a model input."""
    constant = constant_node(graph, node, index)
    return constant if constant and replacement_shape(graph, constant) is not None else None


def warn_of_default(edit: Rewriter, node: Node, default: Node, what: str) -> None:
    edit.report(
        "warning",
        node,
        f"This relies on the {what} of {default.name}, which is only the default of a model input. "
        "It no longer holds if the caller gives that input.",
    )
