from collections.abc import Sequence
from typing import Any

from passes._support.wording import count, shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import Node, is_known
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import copy_control_successors, isolate_and_delete
from passes.transforms.operators._reporting import name_of_new_node, several
from passes.transforms.operators._vocabulary import SPLIT_ORIGIN, STREAM_LABEL, folding_ban


class SplitShapeN(NodePass):
    """Splits a ShapeN in two: one for the inputs whose shapes are known, and one for the rest.

    ShapeN gives the shape of input i on output i. It folds to constants only when all of its inputs are
    known, so one dynamic input blocks the others. After the split, dimension-compute folds the known half.
    Data edges move to the half that takes their port, and both halves get every control edge.
    """

    ops = ("ShapeN",)
    faults = (
        "The halves lose the dtype attribute, whose default is int32, while their outputs may say int64.",
        "The halves lose the stream label and the marks that forbid folding.",
        read_in_source("The new names are not checked to be free."),
        "If there are more outputs than inputs, the consumers of the extra ones lose their input.",
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        shapes = _input_shapes(node)
        known = [index for index, shape in enumerate(shapes) if is_known(shape)]
        unknown = [index for index, shape in enumerate(shapes) if not is_known(shape)]
        if not (known and unknown):
            kind, given = "known" if known else "unknown", several(map(shape_text, shapes))
            seen = f"every input shape is {kind} ({given})" if shapes else "it has no input"
            return Declined(f"{seen}, so there is nothing to separate")
        if stranded := _readers_of_extra_outputs(node, edit):
            ports = f"{count(len(node.outputs), 'output')} for {count(len(node.inputs), 'input')}"
            if self.corrected:
                return Declined(f"it has {ports}, and {several(stranded)} would lose an input", met=1)
            edit.report("error", node, f"It has {ports}. Neither half feeds {several(stranded)} any more.")
        if not self.corrected:
            _report_lost_attributes(node, edit)

        for kind, ports_taken in (("known", known), ("unknown", unknown)):
            half = self._add_half(node, kind, ports_taken, edit)
            taken = several(f"input {index} {shape_text(shapes[index])}" for index in ports_taken)
            edit.phase(f"Build the {kind} half", f"{half.name} takes {taken}, with the matching outputs.")
        isolate_and_delete(edit, node)
        edit.phase(f"Delete {node.name}", "Its data edges have all moved to the halves.")
        return Applied(
            f"Split {node.name} by what is known",
            f"{several(shape_text(shapes[index]) for index in unknown)} cannot fold, and would keep "
            f"{several(shape_text(shapes[index]) for index in known)} from folding too.",
        )

    def _add_half(self, node: Node, kind: str, ports: Sequence[int], edit: Rewriter) -> Node:
        attrs: dict[str, Any] = dict(node.attrs) if self.corrected else {}
        half = edit.add(
            name_of_new_node(edit, f"{node.name}_{kind}", node, self.corrected),
            "ShapeN",
            [node.inputs[index] for index in ports],
            [node.tensors[index] for index in ports],
            attrs | {SPLIT_ORIGIN: node.name},
            after=node,
            control_inputs=node.control_inputs,
            **port_names(len(ports)),
        )
        for new, old in enumerate(ports):
            edit.connect(None, node, old)
            edit.replace_uses(node.port(old), half.port(new))
        copy_control_successors(edit, node, half)
        edit.explain(half, f"copied from port {several(ports)} of {node.name}")
        edit.revisit(half, *edit.graph.predecessors(half), *edit.graph.successors(half))
        return half


def port_names(ports: int) -> dict[str, Any]:
    """The fields that name the ports of a new ShapeN."""
    return {
        "input_names": tuple(f"x{index}" for index in range(ports)),
        "output_names": tuple(f"__output{index}" for index in range(ports)),
    }


def _input_shapes(node: Node) -> list[tuple[int, ...]]:
    shapes = []
    for index, (_, tensor) in enumerate(node.inputs):
        if tensor is None or tensor.is_absent:
            raise PassFailed(f"input {index} has no description", node)
        if index >= len(node.outputs):
            raise PassFailed(f"input {index} has no matching output", node)
        shapes.append(tensor.shape)
    return shapes


def _readers_of_extra_outputs(node: Node, edit: Rewriter) -> list[Node]:
    extra = range(len(node.inputs), len(node.outputs))
    return [reader for output in extra for reader in edit.graph.consumers(node.port(output))]


def _report_lost_attributes(node: Node, edit: Rewriter) -> None:
    if "dtype" in node.attrs and (wide := {each.dtype for each in node.tensors} - {"int32"}):
        edit.report(
            "warning",
            node,
            f"The halves lose dtype, which then means int32, but their outputs say {several(sorted(wide))}.",
        )
    if ban := folding_ban(node):
        edit.report("warning", node, f"The halves lose {ban}, so the known half can now be folded.")
    if STREAM_LABEL in node.attrs:
        edit.report("note", node, f"The halves lose the stream label {node.attrs[STREAM_LABEL]}.")
