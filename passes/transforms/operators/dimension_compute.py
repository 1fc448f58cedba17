from math import prod

from passes._support.wording import count, shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import UNKNOWN_RANK, Constant, Node, Shape, Tensor, is_known
from passes.ir.dtypes import UNDEFINED
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._folding import (
    FOLDING_DEPARTURES,
    FOLDING_FAULTS,
    refusal_to_fold,
    replace_by_constants,
)
from passes.transforms.operators._reporting import layout_text, several
from passes.transforms.operators._trust import unconfirmed

Measurement = int | Shape
_LARGEST = {"int32": 2**31 - 2, "int64": 2**63 - 1}


class DimensionCompute(NodePass):
    """Replaces Shape, ShapeN, Size and Rank by constants when the input's description gives the answer.

    The input's elements are not needed, only its shape: every dim must be known, or for Rank just their
    number. Each constant gets a control edge from the old inputs, so it runs no earlier than the node did.
    """

    ops = ("Shape", "ShapeN", "Size", "Rank")
    faults = (
        "Shape reports the origin dims, but ShapeN, Size and Rank use the stored ones, padding included.",
        read_in_source("Rank writes 32 bits whatever the dtype of its output."),
        *FOLDING_FAULTS,
    )
    departures = FOLDING_DEPARTURES

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        return refusal_to_fold(node) or fold_dimensions(node, edit, self.corrected)


def fold_dimensions(node: Node, edit: Rewriter, corrected: bool) -> Outcome:
    """Replace a Shape, ShapeN, Size or Rank by constants, if its input descriptions allow."""
    inputs = node.inputs if node.op == "ShapeN" else node.inputs[:1]
    if len(inputs) != len(node.outputs):
        return Declined(f"it has {count(len(node.inputs), 'input')} but {count(len(node.outputs), 'output')}")
    by_origin = corrected or node.op == "Shape"
    tensors = []
    for index, (_, tensor) in enumerate(inputs):
        if tensor is None or tensor.is_absent:
            return Declined(f"input {index} has no description")
        for shape in (tensor.shape, tensor.model_shape) if by_origin else (tensor.shape,):
            if not _suffices(node, shape):
                lacking = "rank" if shape == UNKNOWN_RANK else "dim"
                return Declined(
                    f"input {index} is {shape_text(shape)}, with an unknown {lacking}", met=1 + index
                )
        tensors.append(tensor)
    if any(each.dtype == UNDEFINED for each in node.tensors):
        return Declined("the dtype of its result is not known; infer-shape may find it", met=1 + len(inputs))
    if refusal := unconfirmed(node, edit):
        return refusal

    answers = [_answer(node, each.model_shape if by_origin else each.shape) for each in tensors]
    values = [_constant(node, index, answer, edit, corrected) for index, answer in enumerate(answers)]
    for tensor, answer in zip(tensors, answers, strict=True):
        _report_stored_dims(node, tensor, answer, edit)
    replace_by_constants(edit, node, values, corrected)
    return Applied(
        f"Fold {node.name} to {several(map(_text, answers))}",
        f"{node.op} needs no elements, only the description of its input: "
        f"{several(map(layout_text, tensors))}.",
    )


def _suffices(node: Node, shape: Shape) -> bool:
    return shape != UNKNOWN_RANK if node.op == "Rank" else is_known(shape)


def _answer(node: Node, shape: Shape) -> Measurement:
    if node.op == "Rank":
        return len(shape)
    if node.op == "Size":
        return prod(shape)
    return shape


def _text(answer: Measurement) -> str:
    return str(answer) if isinstance(answer, int) else shape_text(answer)


def _constant(node: Node, output: int, answer: Measurement, edit: Rewriter, corrected: bool) -> Constant:
    dtype = node.tensors[output].dtype
    if node.op == "Rank":
        if dtype != "int32" and not corrected:
            edit.report("warning", node, f"The original writes the rank as int32 into a {dtype} tensor.")
        return Constant.of(answer, dtype if corrected else "int32")
    if dtype not in _LARGEST:
        raise PassFailed(f"output {output} is {dtype}, but must be int32 or int64", node)
    largest = answer if isinstance(answer, int) else max(answer, default=0)
    if largest > _LARGEST[dtype]:
        raise PassFailed(f"{largest:,} is too large for output {output}, which is {dtype}", node)
    return Constant.of(answer, dtype)


def _report_stored_dims(node: Node, tensor: Tensor, answer: Measurement, edit: Rewriter) -> None:
    if _suffices(node, tensor.model_shape) and (meant := _answer(node, tensor.model_shape)) != answer:
        edit.report(
            "error",
            node,
            f"The original answers {_text(answer)}, from the stored {layout_text(tensor)}. "
            f"The model's tensor is {shape_text(tensor.model_shape)}, which gives {_text(meant)}.",
        )
