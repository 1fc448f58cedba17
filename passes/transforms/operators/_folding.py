"""Replacing a node by constants: what the two folding passes share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from passes._support.wording import shape_text
from passes.engine import Declined, Rewriter
from passes.formats.names import has_own_format
from passes.ir import Constant, Node, Tensor, is_known
from passes.ir.dtypes import UNDEFINED
from passes.ops import evaluation
from passes.ops.structure import GRAPH_INPUTS
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import isolate_and_delete, remove_unread
from passes.transforms.operators._reporting import several
from passes.transforms.operators._vocabulary import (
    ENTERS,
    STREAM_LABEL,
    SWITCHES,
    folding_ban,
    writes_variable,
)

MAX_INHERITED_CONTROL_EDGES = 64

FOLDING_FAULTS = (
    read_in_source("A producer that is left without consumers is removed even if it writes a variable."),
    read_in_source(
        "Each consumer's input takes the constant's shape, even one that read it in another shape."
    ),
)
FOLDING_DEPARTURES = (
    "A new constant is named after the node and its output; the original uses a thread id and a counter.",
    "On a walk shared with infer-shape, only nodes in a While wait for its end; in the original all do.",
    f"A removed producer hands on more than {MAX_INHERITED_CONTROL_EDGES} control edges through one NoOp, "
    "so that they do not pile up along a chain.",
)


def has_folding_kernel(op: str) -> bool:
    """Whether the op's outputs can be computed from its inputs alone. Stateful and unknown ops have none."""
    return evaluation.get(op) is not None


def refusal_to_fold(node: Node) -> Declined | None:
    """Why neither folding pass may touch this node, if there is a reason."""
    if ban := folding_ban(node):
        return Declined(f"its attribute {ban} forbids folding")
    if not node.outputs:
        return Declined("it has no output")
    if all(is_known(each.shape) and 0 in each.shape for each in node.tensors):
        return Declined(f"its result is empty ({several(shape_text(each.shape) for each in node.tensors)})")
    return None


def replace_by_constants(
    edit: Rewriter, node: Node, values: Sequence[Constant], corrected: bool, *, in_order: bool = True
) -> None:
    """Put a Const in the place of each output that is read, and remove the node and its idle producers.

    With `in_order`, the constants get control edges from all that came before the node, so they run no
    earlier than it did. Otherwise they do so only where the node has control edges itself.
    """
    _keep_conditional(edit, node)
    producers = edit.graph.producers(node)
    in_order |= any(each.control_inputs for each in (edit.graph.node(node), *producers))
    in_order |= bool(edit.graph.control_successors(node))
    for output, value in enumerate(values):
        if edit.graph.uses(node.port(output)):
            constant = _add_constant(edit, node, output, value, corrected)
            if in_order:
                edit.add_control(node, constant)
    if not in_order:
        remove_unread(edit, [node])
        return
    isolate_and_delete(edit, node)
    for producer in sorted(producers, key=lambda each: each.name):
        if edit.graph.uses(producer) or producer.op in GRAPH_INPUTS | ENTERS:
            continue
        if writes_variable(producer):
            if corrected:
                continue
            edit.report("error", node, f"{producer.name} is removed as unused, but it writes a variable.")
        crowded = len(producer.control_inputs) > MAX_INHERITED_CONTROL_EDGES
        isolate_and_delete(edit, producer, through_no_op=crowded)


def _keep_conditional(edit: Rewriter, node: Node) -> None:
    """A control edge from a Switch would fire on both branches, so one from an Identity marks the branch."""
    for index, source in node.connected():
        if edit.graph.node(source.node).op in SWITCHES:
            branch = edit.graph.node(source.node).tensors[source.output]
            name = edit.free_name(f"{node.name}_ctrl_identity_{index}", node.scope)
            marker = edit.add(
                name, "Identity", [source], [branch], {"_is_inserted_by_ge": True}, after=source.node
            )
            edit.connect(None, node, index)
            edit.add_control(marker, node)


def _add_constant(edit: Rewriter, node: Node, output: int, value: Constant, corrected: bool) -> Node:
    declared = node.tensors[output]
    tensor = _describing(value, declared)
    # The original's ReduceProd can give another shape than the declared one, and corrects only the stored.
    is_stale = not corrected and _is_misfolded(node, value)
    own = replace(tensor, origin_shape=declared.origin_shape) if is_stale else tensor
    attrs: dict[str, Any] = {"value": value, "_is_from_constant_folding": True}
    if STREAM_LABEL in node.attrs:
        attrs[STREAM_LABEL] = node.attrs[STREAM_LABEL]
    name = edit.free_name(f"{node.name}_const{output}", node.scope)
    constant = edit.add(name, "Const", (), [own], attrs, first=True, scope=node.scope)
    edit.explain(constant, f"the value of output {output} of {node.name}")
    for use in edit.replace_uses(node.port(output), constant):
        reader = edit.graph.node(use.node)
        read = reader.inputs[use.input].tensor
        if read == declared:
            edit.set_input_tensor(reader, use.input, tensor)
        elif read and read.shape != value.shape and not corrected:
            edit.set_input_tensor(reader, use.input, _describing(value, read))
            if value.shape == declared.shape and is_known(read.shape):
                was, now = shape_text(read.shape), shape_text(value.shape)
                edit.report(
                    "warning", reader, f"It read input {use.input} as {was}, and now reads it as {now}."
                )
    return constant


def _is_misfolded(node: Node, value: Constant) -> bool:
    return node.op == "ReduceProd" and is_known(shape := node.tensors[0].shape) and shape != value.shape


def _describing(value: Constant, declared: Tensor) -> Tensor:
    """The node's description of the output, with what it left open or got wrong taken from the value."""
    tensor = replace(declared, dtype=value.dtype) if declared.dtype == UNDEFINED else declared
    if value.shape == declared.shape:
        return tensor
    origin_shape = declared.origin_shape if has_own_format(declared) else value.shape
    return replace(
        tensor, shape=value.shape, origin_shape=origin_shape, symbolic_shape=None, symbolic_value=None
    )
