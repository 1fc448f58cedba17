from collections.abc import Sequence

import numpy as np

from passes._support.wording import count, shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import Constant, Expr, Node, Tensor
from passes.ops import Operand
from passes.ops.constants import CONSTANT_OPS, constant_node
from passes.ops.symbolic.derivation import Derivation
from passes.ops.symbolic.values import elements
from passes.transforms.operators._deletion import remove_unread
from passes.transforms.operators._reporting import several
from passes.transforms.operators._trust import derivation
from passes.transforms.operators._vocabulary import folding_ban


class FoldShapeArithmetic(NodePass):
    """Replaces arithmetic on shapes by a constant, where its result is the same at every input size.

    The shape of a Reshape can be a constant even where its dims are dynamic: 0 copies a dim of the input,
    and -1 takes what is left. So the Shape, Gather and Concat nodes that an exporter writes for
    x.view(batch, length, 12, 32) become [0,0,12,32]. Dims of one name are taken to be equal, and inputs not
    to be empty. The original has no such pass.
    """

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if node.op in CONSTANT_OPS or not node.outputs or not any(node.connected()):
            return Declined("it computes nothing")
        if ban := folding_ban(node):
            return Declined(f"its attribute {ban} forbids folding")
        derived = derivation(edit, trusts_defaults=False)
        result = derived.output(node.port())
        if len(node.outputs) == 1 and result.value is not None and result.value.dtype != object:
            return _fold(node, Constant.of(result.value), edit)
        if node.op == "Reshape" and len(node.inputs) == 2:
            return _fix_shape(node, derived, edit)
        return Declined("its result is no small integer tensor that the shapes decide")


def _fold(node: Node, value: Constant, edit: Rewriter) -> Outcome:
    if not edit.graph.uses(node) or edit.graph.control_successors(node):
        return Declined("nothing reads it, or another node waits for it", met=1)
    constant = _add_constant(f"{node.name}_const0", value, node, edit, node.tensors[0].name)
    for use in edit.replace_uses(node, constant):
        edit.set_input_tensor(use.node, use.input, _as_read(edit.graph.node(use.node), use.input, value))
    gone = remove_unread(edit, [node])
    return Applied(
        f"Fold {node.name} to {np.asarray(value.array()).tolist()}",
        f"That is its value at every input size.{_removed(gone)}",
    )


def _fix_shape(node: Node, derived: Derivation, edit: Rewriter) -> Outcome:
    data, target = derived.input(node, 0), derived.input(node, 1)
    if constant_node(edit.graph, node, 1) or not (data and target):
        return Declined("its shape is a constant already", met=1)
    if (node.attrs.get("axis", 0), node.attrs.get("num_axes", -1)) != (0, -1):
        return Declined("it reshapes only some of its axes", met=1)
    given = [] if node.attrs.get("allowzero") else _listed(target)
    entries = _constant_entries(data, given, derived.output(node.port()), derived)
    if isinstance(entries, Declined):
        return entries
    old, value = edit.graph.producers(node), Constant.of(entries, target.dtype)
    constant = _add_constant(f"{node.name}_shape", value, node, edit)
    edit.connect(constant, node, 1)
    edit.set_input_tensor(node, 1, constant.tensors[0])
    if node.attrs.get("allowzero") and 0 in entries:
        edit.update_attrs(node, allowzero=type(node.attrs["allowzero"])(0))
    meanings = {0: " 0 copies a dim of the input.", -1: " -1 takes what is left."}
    legend = "".join(text for entry, text in meanings.items() if entry in entries)
    return Applied(
        f"Give {node.name} the constant shape {shape_text(tuple(entries))}",
        f"That gives the same dims at every input size.{legend}{_removed(remove_unread(edit, old))}",
    )


def _constant_entries(
    data: Operand, given: Sequence[Expr | None], result: Operand, derived: Derivation
) -> list[int] | Declined:
    if result.shape is None or 0 in result.shape:
        return Declined("the rank of its result is unknown, or the result is empty", met=2)
    old = data.shape or ()
    entries = [
        dim if isinstance(dim, int) else 0 if old[axis : axis + 1] == (dim,) else -1
        for axis, dim in enumerate(result.shape)
    ]
    if entries.count(-1) > 1:
        return Declined(f"{entries.count(-1)} of its dims are dynamic and not those of its input", met=3)
    # Beside a dim that is 0 at run time, -1 has no meaning. A -1 that was given had none then either.
    may_be_empty = any(not derived.varies(old[axis]) for axis, entry in enumerate(entries) if entry == 0)
    if -1 in entries and may_be_empty and -1 not in given:
        return Declined("a dim that it copies may be 0, and then -1 could not be worked out", met=4)
    return entries


def _listed(target: Operand) -> list[Expr | None]:
    return list(target.partial or ()) if target.value is None else list(elements(target.value))


def _add_constant(name: str, value: Constant, beside: Node, edit: Rewriter, tensor_name: str = "") -> Node:
    tensor = Tensor(value.dtype, value.shape, origin_shape=value.shape, name=tensor_name)
    name = edit.free_name(name, beside.scope)
    return edit.add(name, "Const", (), [tensor], {"value": value}, first=True, scope=beside.scope)


def _as_read(consumer: Node, index: int, value: Constant) -> Tensor:
    """The consumer's own name for it stays, since that of a result is the model's interface."""
    own = consumer.inputs[index].tensor
    return Tensor(value.dtype, value.shape, origin_shape=value.shape, name=own.name if own else "")


def _removed(gone: Sequence[Node]) -> str:
    computing = [each for each in gone if each.op not in CONSTANT_OPS]
    return f" That frees {count(len(computing), 'node')}: {several(computing)}." if computing else ""
