"""Catch and update: a shape rule knows only origin formats, so a node is put into origin terms and back."""

from passes._support.wording import shape_text
from passes.engine import PassFailed
from passes.formats.names import ND, has_own_format
from passes.ir import NO_FORMAT, UNKNOWN_RANK, Input, Node, Shape, Tensor
from passes.ir.records import updated
from passes.transforms.operators._descriptions import (
    Describer,
    is_in_origin_format,
    is_stored_as_nd,
    with_origin_shape,
)


class CatchUpdate:
    """The two halves of the wrapper around one node's shape rule. `describer.node` is what is remembered."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer
        self._before = describer.node
        self._corrected = describer.corrected

    def caught(self) -> Node:
        """The node in origin terms. An output changes only its format: the rule is to write its shape."""
        inputs = tuple(Input(source, self._caught_input(tensor)) for source, tensor in self._before.inputs)
        outputs = tuple(_in_origin_format(each) for each in self._before.tensors)
        return updated(self._before, inputs=inputs, outputs=outputs)

    def update(self) -> None:
        """Put the node back into its storage formats, port by port.

        Fails at an output that is no longer in its origin format; the ports before it are done by then.
        """
        edit = self._describer.edit
        node = edit.graph.node(self._before)
        inputs = [
            Input(now.source, self._updated_input(index, before.tensor, now.tensor))
            for index, (before, now) in enumerate(zip(self._before.inputs, node.inputs, strict=True))
        ]
        edit.update(node, inputs=inputs)
        for index, (old, new) in enumerate(zip(self._before.tensors, node.tensors, strict=True)):
            edit.set_output(node, index, self._updated_output(index, old, new))

    def report_lost_shapes(self) -> None:
        for index, (_, tensor) in enumerate(self._before.inputs):
            if tensor and tensor.origin_shape is None and tensor.shape and not self._corrected:
                self._describer.fault(
                    f"Input {index} has no origin shape, so catch turns {shape_text(tensor.shape)} "
                    "into a scalar. corrected=true takes the stored shape where the formats agree."
                )

    def _input_origin(self, tensor: Tensor) -> Shape:
        if tensor.origin_shape is not None:
            return tensor.origin_shape
        if not self._corrected:
            return ()
        return UNKNOWN_RANK if has_own_format(tensor) else tensor.shape

    def _is_caught_input(self, tensor: Tensor) -> bool:
        return not (is_in_origin_format(tensor) and tensor.shape == self._input_origin(tensor))

    def _caught_input(self, tensor: Tensor | None) -> Tensor | None:
        if tensor is None or tensor.is_absent:
            return tensor
        return updated(_in_origin_format(tensor), shape=self._input_origin(tensor))

    def _updated_input(self, index: int, before: Tensor | None, now: Tensor | None) -> Tensor | None:
        if before is None or now is None or before.is_absent:
            return now
        if not self._is_caught_input(before) or before.format == NO_FORMAT:
            return updated(now, origin_format=now.format, origin_shape=now.shape)
        if is_stored_as_nd(before):
            return self._left_as_nd(now, f"Input {index}")
        if self._corrected and before.origin_shape is None:
            return before
        stored = self._describer.stored_shape(updated(before, origin_shape=now.shape), f"Input {index}")
        return updated(before, shape=stored)

    def _updated_output(self, index: int, before: Tensor, now: Tensor) -> Tensor:
        port = f"Output {index}"
        was_caught = not (is_in_origin_format(before) and before.origin_shape in (None, before.shape))
        inferred = updated(with_origin_shape(before, now.shape), dtype=now.dtype, shape=now.shape)
        unformatted = updated(inferred, format=now.format, groups=now.groups, c0=now.c0)
        if before.origin_format == NO_FORMAT and before.format != NO_FORMAT:
            self._describer.fault(f"{port} has no origin format, so catch loses its format {before.format}.")
        if not was_caught or before.origin_format == NO_FORMAT:
            return updated(unformatted, origin_format=now.format)
        if now.format != before.origin_format:
            cause = (
                f"output {index} has the origin format {before.origin_format}, but came out as {now.format}"
            )
            raise PassFailed(cause, self._before)
        if is_stored_as_nd(before):
            return self._left_as_nd(unformatted, port)
        return updated(inferred, shape=self._describer.stored_shape(inferred, port))

    def _left_as_nd(self, tensor: Tensor, port: str) -> Tensor:
        if self._corrected:
            return updated(tensor, format=ND)
        if tensor.format != ND:
            self._describer.edit.report(
                "warning",
                self._before,
                f"{port} was stored as ND, and update leaves it as {tensor.format}. corrected=true keeps ND.",
            )
        return tensor


def _in_origin_format(tensor: Tensor) -> Tensor:
    return updated(tensor, format=tensor.origin_format, groups=1, c0=None)
