"""Nodes that hold graphs: branches, loops and calls of functions."""

from collections.abc import Sequence
from itertools import count
from math import inf
from typing import TYPE_CHECKING

from onnx import FunctionProto, GraphProto, NodeProto, helper

from passes.files.onnx_model import functions
from passes.files.onnx_model.fingerprints import fingerprint
from passes.files.onnx_writer import declarations
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.operators import Spelling
from passes.files.onnx_writer.schemas import signature
from passes.ir import Node
from passes.ops.constants import CAPTURED, PARENT_INDEX
from passes.ops.onnx_nodes import DOMAIN, PREFIX, onnx_name, record_of
from passes.ops.registry import Unsupported
from passes.ops.structure import is_call

if TYPE_CHECKING:
    from passes.files.onnx_writer.scope import ScopeWriter

_BRANCHES = ("then_branch", "else_branch")
_NEW_DOMAIN = "local"
_BATCHLESS_SCAN_SINCE = 9


def write_control(writer: "ScopeWriter", out: Emitter, outputs: Sequence[str]) -> None:
    node = out.node
    if is_call(node):
        proto = _call(writer, out, outputs)
    elif "bodies" in record_of(node):
        proto = _with_bodies(writer, out, outputs)
    elif node.op in ("If", "StatelessIf"):
        proto = _branch(writer, out, outputs)
    else:
        raise Unsupported("ONNX has no counterpart of this op with its subgraphs")
    out.protos.append(proto)


def _spelling(writer: "ScopeWriter", node: Node, inputs: Sequence[Ref | None]) -> Spelling:
    record = record_of(node)
    op = onnx_name(node.op) if node.op.startswith(PREFIX) else record["op"]
    spelling = Spelling(op, str(node.attrs.get(DOMAIN, "")), record["opset"], node.attrs, inputs)
    if spelling.domain:
        writer.context.use_domain(spelling.domain, spelling.opset)
    return spelling


def _with_bodies(writer: "ScopeWriter", out: Emitter, outputs: Sequence[str]) -> NodeProto:
    """Later opsets only let these ops take more types, but for Scan, which lost its batch axis."""
    node, record = out.node, record_of(out.node)
    spelling = _spelling(writer, node, out.inputs[: len(record.get("inputs", out.inputs))])
    if spelling.op == "Scan" and spelling.opset < _BATCHLESS_SCAN_SINCE <= out.opset:
        raise Unsupported(f"another node needs opset {out.opset}, whose Scan has no batch axis")
    proto, bodies = spelling.proto(node, outputs), dict[str, list[GraphProto]]()
    for role, scope in zip(record["bodies"], node.subgraphs, strict=True):
        bodies.setdefault(role, []).append(_body(writer, out, scope, takes_inputs=True))
    attributes = {each.name: each for each in proto.attribute}
    attributes |= {
        role: helper.make_attribute(role, each if each[1:] else each[0]) for role, each in bodies.items()
    }
    del proto.attribute[:]
    proto.attribute.extend(
        attributes[name] for name in dict.fromkeys((*record["order"], *attributes)) if name in attributes
    )
    return proto


def _branch(writer: "ScopeWriter", out: Emitter, outputs: Sequence[str]) -> NodeProto:
    """The original's If hands its branches their inputs, and takes a scalar of any dtype as its condition."""
    if out.rank(0) != 0 and out.input(0).dtype != "bool":
        raise Unsupported("its condition is neither a scalar nor a bool")
    bodies = [_body(writer, out, scope, takes_inputs=False) for scope in out.node.subgraphs]
    branches = dict(zip(_BRANCHES, bodies, strict=True))
    names = [name or out.name("unused") for name in outputs]
    return helper.make_node("If", [out.cast(out.input(0), "bool").name], names, **branches)


def _body(writer: "ScopeWriter", out: Emitter, scope: str, *, takes_inputs: bool) -> GraphProto:
    inner = writer.inner(scope)
    outer = [each for each in inner.data_nodes() if each.attrs.get(CAPTURED) or not takes_inputs]
    return inner.write({each.id: _argument(out, each) for each in outer})


def _argument(out: Emitter, data: Node) -> Ref:
    if not isinstance(index := data.attrs.get(PARENT_INDEX, data.attrs.get("index")), int):
        raise Unsupported(f"{data.name!r} in its subgraph stands for none of its inputs")
    return out.input(index)


def _call(writer: "ScopeWriter", out: Emitter, outputs: Sequence[str]) -> NodeProto:
    """Each call has a body of its own in our graph. One whose body was changed gets a function of its own."""
    context, node, record = writer.context, out.node, record_of(out.node)
    inner = writer.inner(node.subgraphs[0], is_function=True)
    body = inner.write()
    if record.get("is_call"):
        proto = _spelling(writer, node, out.inputs).proto(node, outputs)
        proto.MergeFrom(NodeProto(overload=record.get("notes", {}).get("overload")))
        if function := context.as_read_functions.called_by(proto):
            expected = functions.body_of(function, proto)
            del expected.output[len(node.outputs) :]
            if fingerprint(expected, inf) == fingerprint(body, inf):
                context.confirmed_functions.add(functions.key_of(function))
                return proto
    domain, stem = str(node.attrs.get(DOMAIN, _NEW_DOMAIN)), onnx_name(node.op)
    taken = {each.name for each in (*context.functions, *context.new_functions)}
    names = (f"{stem}_{number}" for number in count(1))
    name = next(each for each in names if each not in taken and not signature(each, out.opset, domain))
    declarations.forget_shapes(body)
    context.use_domain(domain, 1)
    context.new_functions.append(
        FunctionProto(
            name=name,
            domain=domain,
            input=[each.name for each in body.input],
            output=[each.name for each in body.output],
            node=body.node,
        )
    )
    arguments = [_argument(out, each).name for each in inner.data_nodes()]
    return NodeProto(
        op_type=name, domain=domain, input=arguments, output=[each or out.name("unused") for each in outputs]
    )
