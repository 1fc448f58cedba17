"""Keeping a tensor's stored shape in step with its origin, and handing a new origin to consumers."""

from dataclasses import dataclass

from passes._support.wording import shape_text
from passes.engine import Rewriter, Severity
from passes.formats.blocks import block_size
from passes.formats.convert import Conversion, ConversionError
from passes.formats.names import ND, to_dump_text
from passes.formats.storage import rnn_sizes, store
from passes.ir import Node, Shape, Tensor
from passes.ir.records import updated


def is_in_origin_format(tensor: Tensor) -> bool:
    """Formats are compared as whole integers, so groups or a pinned C0 make a difference."""
    return (tensor.format, tensor.groups, tensor.c0) == (tensor.origin_format, 1, None)


def is_stored_as_nd(tensor: Tensor) -> bool:
    return (tensor.format, tensor.groups, tensor.c0) == (ND, 1, None)


def stored_text(tensor: Tensor) -> str:
    """``NC1HWC0 [8,2,5,5,16]``."""
    return f"{to_dump_text(tensor.format, tensor.groups)} {shape_text(tensor.shape)}"


def with_origin_shape(tensor: Tensor, shape: Shape) -> Tensor:
    """The tensor with a new origin shape, and without the symbols that no longer describe it."""
    old, symbols = tensor.model_shape, tensor.symbolic_shape
    if shape == old:
        return updated(tensor, origin_shape=shape)
    if symbols and len(symbols) == len(old) == len(shape):
        dims = list(zip(old, shape, symbols, strict=True))
        if all(before == after or after >= 0 for before, after, _ in dims):
            symbols = tuple(symbol if after < 0 else after for _, after, symbol in dims)
            return updated(tensor, origin_shape=shape, symbolic_shape=symbols, symbolic_value=None)
    return updated(tensor, origin_shape=shape, symbolic_shape=None, symbolic_value=None)


@dataclass(frozen=True, slots=True)
class Describer:
    """Works out the descriptions of one node, and reports where the original gets them wrong."""

    edit: Rewriter
    node: Node
    corrected: bool

    def stored_shape(self, tensor: Tensor, port: str) -> Shape:
        """The origin shape, expanded and converted to the tensor's format."""
        job = Conversion(
            tensor.origin_format,
            tensor.model_shape,
            tensor.format,
            tensor.dtype,
            block_size(tensor.format, tensor.dtype, tensor.c0),
            tensor.groups,
            **rnn_sizes(self.node.attrs),
        )
        origin = f"{port}, {tensor.origin_format} {shape_text(tensor.model_shape)},"
        try:
            storage = store(job, tensor.reshape_type)
        except ConversionError as error:
            self.fault(f"{origin} is labelled {tensor.format} without being converted. {error}")
            return error.shape
        if self.corrected and storage.corrected not in (None, storage.shape):
            return storage.corrected or ()
        if storage.quirk or storage.caveat:
            stored = stored_text(updated(tensor, shape=storage.shape))
            why = storage.quirk.message if storage.quirk else storage.caveat
            right = storage.shape if storage.corrected is None else storage.corrected
            hint = "" if right == storage.shape else f" corrected=true gives {shape_text(right)}."
            severity: Severity = "error" if storage.quirk else "warning"
            self.edit.report(severity, self.node, f"{origin} is stored as {stored}. {why}{hint}")
        return storage.shape

    def reshaped(self, tensor: Tensor, shape: Shape, dtype: str, port: str) -> Tensor:
        """The tensor with this origin shape and dtype, in the format that it has."""
        new = updated(with_origin_shape(tensor, shape), dtype=dtype)
        as_written = is_in_origin_format(tensor) and tensor.shape == tensor.model_shape
        if as_written or is_stored_as_nd(tensor):
            return updated(new, shape=shape)
        return updated(new, shape=self.stored_shape(new, port))

    def fault(self, message: str) -> None:
        self.edit.report("error", self.node, message)


def hand_over(before: Node, edit: Rewriter, corrected: bool) -> int:
    """Give each output that has changed since `before` to its consumers. Returns how many inputs took one.

    An unchanged output is not handed over, because the two ends of an edge may rightly differ.
    """
    changed = {
        index: new
        for index, (old, new) in enumerate(zip(before.tensors, edit.graph.node(before).tensors, strict=True))
        if (old.model_shape, old.dtype) != (new.model_shape, new.dtype)
    }
    handed, uses = 0, edit.graph.uses_by_output(before) if changed else {}
    for index, output in changed.items():
        for use in uses.get(index, ()):
            consumer = edit.graph.node(use.node)
            own = consumer.inputs[use.input].tensor
            if own is None or own.is_absent:
                own = output
            else:
                describer = Describer(edit, consumer, corrected)
                own = describer.reshaped(own, output.model_shape, output.dtype, f"Input {use.input}")
            edit.set_input_tensor(consumer, use.input, own)
            edit.explain(consumer, f"takes the origin shape and dtype of {before.name}, and keeps its format")
            handed += 1
    return handed


def reshape_outputs(node: Node, new: dict[int, tuple[Shape, str]], edit: Rewriter, corrected: bool) -> bool:
    """Give outputs a new origin shape and dtype, by index, and hand them over. Tells whether any changed."""
    node = edit.graph.node(node)
    describer, changed = Describer(edit, node, corrected), False
    for index, (shape, dtype) in new.items():
        old = node.tensors[index]
        if (old.model_shape, old.dtype) == (shape, dtype):
            continue
        changed = True
        edit.set_output(node, index, describer.reshaped(old, shape, dtype, f"Output {index}"))
        # In a dump, a Data node repeats its output's description on an unconnected input.
        if index < len(node.inputs) and not any(node.connected()):
            twin = node.inputs[index].tensor
            if twin and not twin.is_absent:
                edit.set_input_tensor(node, index, describer.reshaped(twin, shape, dtype, f"Input {index}"))
    hand_over(node, edit, corrected)
    return changed
