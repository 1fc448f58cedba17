"""One operator node as ONNX nodes: as it was read if that still holds, and otherwise from its meaning."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError
from onnx import NodeProto

from passes.files.onnx_model.records import keywords
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings import MEANINGS
from passes.files.onnx_writer.schemas import LATEST_OPSET, is_same_op, recorded_opset, signature
from passes.files.onnx_writer.storage import refusal
from passes.files.onnx_writer.upgrading import upgrade
from passes.ir import UNKNOWN_RANK, Node
from passes.ir.attributes import own_attributes
from passes.ops.onnx_nodes import DOMAIN, PREFIX, attribute_protos, onnx_name, record_of, schema_of
from passes.ops.registry import MISFITS, Invalid, Unsupported, misfit_text


@dataclass(frozen=True)
class Spelling:
    """A node in ONNX's own terms, at one version of its domain."""

    op: str
    domain: str
    opset: int
    attrs: Mapping[str, Any]
    inputs: Sequence[Ref | None]

    def fits(self, opset: int) -> bool:
        """Whether it means the same at that version. Only the standard domain can be converted."""
        return opset == self.opset or bool(self.domain) or is_same_op(self.op, self.opset, opset)

    def proto(self, node: Node, outputs: Sequence[str]) -> NodeProto:
        if found := signature(self.op, self.opset, self.domain):
            found.require_inputs(self.inputs)
        record = record_of(node)
        return NodeProto(
            op_type=self.op,
            domain=self.domain or ("ai.onnx" if record.get("domain") == "ai.onnx" else None),
            input=[each.name if each else "" for each in self.inputs],
            output=[*outputs, *[""] * (record.get("outputs", 0) - len(outputs))],
            attribute=attribute_protos(self.attrs, schema_of(self.op, self.opset, self.domain), record),
        )


def recorded_spelling(node: Node, attrs: Mapping[str, Any], inputs: Sequence[Ref | None]) -> Spelling:
    return Spelling(record_of(node)["op"], "", record_of(node)["opset"], attrs, inputs)


def own_spelling(node: Node, inputs: Sequence[Ref | None], model_opset: int) -> Spelling:
    """Of a node that ONNX has under the same name. It is of the first opset, from its own on, that has it."""
    op, domain = onnx_name(node.op), str(node.attrs.get(DOMAIN, ""))
    first = recorded_opset(node, domain) or (1 if domain else model_opset)
    names = own_attributes(node.attrs).keys()

    def has_it(opset: int) -> bool:
        found = signature(op, opset, domain)
        return found is not None and names <= found.attributes.keys() and len(inputs) <= found.max_inputs

    opset = next(filter(has_it, range(first, LATEST_OPSET + 1)), first)
    if not (domain or signature(op, opset) or record_of(node).get("op") == op or node.subgraphs):
        raise Unsupported(f"ONNX has no op {op}")
    return Spelling(op, domain, opset, node.attrs, inputs)


def write_operator(out: Emitter, spelling: Spelling | None, outputs: Sequence[str]) -> None:
    """`spelling` is None for a node that is known only by its meaning."""
    node = out.node
    if spelling and spelling.fits(out.opset):
        out.protos.append(spelling.proto(node, outputs))
    elif node.op in MEANINGS:
        results = MEANINGS[node.op](out)
        out.finish([results] if isinstance(results, Ref) else results, outputs)
    elif spelling and not signature(spelling.op, spelling.opset):
        # onnxruntime had the op before ONNX took it over, as with LayerNormalization.
        out.protos.append(spelling.proto(node, outputs))
    elif spelling:
        out.needs(spelling.opset)
        ends = zip(out.inputs, node.inputs, strict=True)
        shapes = {ref: tensor.model_shape if tensor else UNKNOWN_RANK for ref, (_, tensor) in ends if ref}
        upgrade(out, spelling.proto(node, outputs), spelling.opset, shapes)
    else:
        raise Unsupported("ONNX has no counterpart of this op")


def has_own_spelling(node: Node) -> bool:
    return node.op.startswith(PREFIX) and node.op not in MEANINGS


def sign(proto: NodeProto, node: Node, claim: Callable[[str], str]) -> None:
    """Give the ONNX node that stands for ours its name, and the notes that it was read with."""
    record = record_of(node)
    if record.get("unnamed") != node.name:
        proto.name = claim(node.name)
    if notes := record.get("notes"):
        kept = notes if record.get("op") == proto.op_type else {**notes, "overload": None}
        proto.MergeFrom(NodeProto(**keywords(kept)))


@contextmanager
def as_unsupported() -> Iterator[None]:
    try:
        yield
    except (Invalid, DecodeError, *MISFITS) as error:
        raise Unsupported(misfit_text(error)) from error


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Turns what cannot be written into a refusal that names this node."""
    try:
        with as_unsupported():
            yield
    except Unsupported as reason:
        raise refusal(node, reason) from None
