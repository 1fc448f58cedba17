"""Writes one scope of our graph: as the main graph, as a body, or as the body of a function."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnx import GraphProto, NodeProto, ValueInfoProto

from passes._support.cancelling import with_checkpoints
from passes.files.onnx_model import scopes
from passes.files.onnx_model.names import Names
from passes.files.onnx_writer import constants, control, declarations, edges, operators
from passes.files.onnx_writer.as_read import as_read
from passes.files.onnx_writer.context import Context
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.naming import TensorNames
from passes.files.onnx_writer.operators import Spelling, blaming
from passes.files.onnx_writer.schemas import standard_opset
from passes.files.onnx_writer.storage import refusal
from passes.formats.names import keeps_order
from passes.ir import NO_ATTRS, ROOT, Constant, Input, Node, NodeId, Port, Tensor, dtypes
from passes.ir.order import topological
from passes.ops import stored
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import is_input_default, record_of
from passes.ops.registry import Unsupported
from passes.ops.structure import GRAPH_INPUTS


class _Pending(NamedTuple):
    owner: Node
    proto: NodeProto
    stays: bool
    """Whether it is written even if nothing reads it."""


class ScopeWriter:
    def __init__(
        self,
        context: Context,
        scope: str = ROOT,
        outer: Mapping[str, Ref] = NO_ATTRS,
        *,
        is_function: bool = False,
        in_function: bool = False,
    ) -> None:
        self.context, self.scope = context, scope
        self._is_function, self._in_function = is_function, in_function or is_function
        self.visible: ChainMap[str, Ref] = ChainMap({}, outer)  # type: ignore[arg-type]
        """The tensors that a body written now could read, by name."""
        self._graph = context.graph
        self._nodes = topological(self._graph, scope)
        self._names = TensorNames(self._graph, outer, context.fresh_name)
        self._node_name = Names().claim
        self._refs: dict[Port, Ref] = {}
        self._pending: list[_Pending] = []
        self._constants: dict[str, tuple[Node, Constant]] = {}

    def inner(self, scope: str, *, is_function: bool = False) -> "ScopeWriter":
        outer = NO_ATTRS if is_function else self.visible
        return ScopeWriter(self.context, scope, outer, is_function=is_function, in_function=self._in_function)

    def data_nodes(self) -> list[Node]:
        """In the order of the graph's inputs."""
        nodes = [node for node in self._nodes if node.op in GRAPH_INPUTS and node.outputs]
        return sorted(
            nodes, key=lambda node: at if isinstance(at := node.attrs.get("index"), int) else len(nodes)
        )

    def write(self, captured: Mapping[NodeId, Ref] = NO_ATTRS) -> GraphProto:
        """`captured` has the outer tensor that a Data node stands for."""
        inputs = [node for node in self.data_nodes() if node.id not in captured]
        for node_id, ref in captured.items():
            self._define(Port(node_id), ref._replace(name=self._names.give(Port(node_id), ref.name)))
        self._names.name_inputs([*inputs, *filter(is_input_default, self._nodes)])
        for node in inputs:
            with blaming(node):
                edges.check_formats(node)
                if self.scope == ROOT and not keeps_order(node.tensors[0]):
                    raise Unsupported(f"it is stored as {node.tensors[0].format}, unlike its origin")
            self._define(node.port(), Ref(self._names[node.port()], node.tensors[0].dtype))
        results = self.results()
        names = self._name_results(results)
        # A NoOp only joins control edges, which ONNX does not have.
        operating = [
            node
            for node in self._nodes
            if node.op not in ("NetOutput", "NoOp") and node.port() not in self._refs
        ]
        # Initializers come first, as they do in ONNX, so that no body takes one of their names.
        for node in with_checkpoints(sorted(operating, key=lambda node: not self._is_initializer(node))):
            with blaming(node):
                self._write_node(node)
        for (sink, end), name in zip(results, names, strict=True):
            with blaming(sink):
                self._write_result(sink, end, name)
        graph = self._assembled(names)
        described = [
            end.tensor if end.tensor and not self._is_direct(end) else self._produced(end)
            for _, end in results
        ]
        if self._is_function:
            graph.input.extend(ValueInfoProto(name=self._names[node.port()]) for node in inputs)
        else:
            named = {self._names[node.port()]: node for node in inputs}
            declarations.declare(graph, self.context, self.scope, named, described)
        return graph

    def results(self) -> list[tuple[Node, Input]]:
        """Without a NetOutput, they are the outputs of the operators that nothing reads."""
        if sinks := [node for node in self._nodes if node.op == "NetOutput"]:
            for sink in sinks:
                with blaming(sink):
                    edges.check_formats(sink)
                    if loose := [index for index, end in enumerate(sink.inputs) if not end.source]:
                        raise Unsupported(f"its input {loose[0]} is not connected")
            return [(sink, end) for sink in sinks for end in sink.inputs]
        last = (node for node in self._nodes if node.inputs and not self._graph.uses(node))
        return [(node, Input(node.port(at), each)) for node in last for at, each in enumerate(node.tensors)]

    def _name_results(self, results: Sequence[tuple[Node, Input]]) -> list[str]:
        recorded = [info.get("name", "") for info in self.context.graph_record(self.scope).get("output", ())]
        wanted = []
        for position, (_, end) in enumerate(results):
            own = self._produced(end).name
            if len(recorded) == len(results):
                own = recorded[position]
            elif end.tensor and end.tensor.name in recorded:
                own = end.tensor.name
            wanted.append(own or self.context.fresh_name(self._graph.node(_source(end).node).name))
        ports = [_source(end) if self._is_direct(end) else None for _, end in results]
        names = self._names.name_results(list(zip(wanted, ports, strict=True)))
        for (sink, _), name, expected in zip(results, names, recorded, strict=False):
            if self.scope == ROOT and len(recorded) == len(results) and name != expected:
                raise refusal(sink, f"its output {expected!r} would share that name with another tensor")
        return names

    def _is_direct(self, end: Input) -> bool:
        """Whether the producer's tensor can itself be the result. A body must make its own."""
        is_outer = self.scope != ROOT and _source(end) in self._refs
        is_own = self.scope != ROOT and self._names[_source(end)] in self.visible.maps[1]
        return not (is_outer and (is_own or self._is_function)) and not edges.converts(
            self._produced(end), end.tensor
        )

    def _produced(self, end: Input) -> Tensor:
        return self._graph.node(_source(end).node).tensors[_source(end).output]

    def _define(self, port: Port, ref: Ref) -> None:
        self._refs[port] = self.visible[ref.name] = ref

    def _is_initializer(self, node: Node) -> bool:
        return node.op in CONSTANT_OPS and not self._is_function and record_of(node).get("op") != "Constant"

    def _write_node(self, node: Node) -> None:
        if node.kernel is not None:
            raise Unsupported("it holds a kernel")
        edges.check_formats(node)
        self._names.name_outputs(node, first_too="op" not in record_of(node))
        outputs = [self._names[node.port(index)] for index in range(len(node.outputs))]
        if node.op in CONSTANT_OPS:
            self._write_constant(node, outputs[0] or self.context.fresh_name(node.name))
            return
        computed = stored.in_stored_terms(node) if stored.acts_on_stored(node) else node
        out = Emitter(computed, [], self.context.opset, self.context.fresh_name)
        out.inputs = [self._arriving(out, end) for end in computed.inputs]
        first = len(out.protos)
        inner = [
            name if keeps_order(t) else out.name("origin")
            for name, t in zip(outputs, computed.tensors, strict=True)
        ]
        if node.subgraphs:
            control.write_control(self, out, inner)
        else:
            operators.write_operator(out, self._spelling(out), inner)
        if len(out.protos) > first:
            main = next(
                (each for each in out.protos[first:] if each.op_type == record_of(node).get("op")), None
            )
            operators.sign(main or out.protos[-1], node, self._node_name)
        if inner != outputs:
            ends = zip(inner, computed.tensors, strict=True)
            out.finish([edges.leaving(out, Ref(name, each.dtype), each) for name, each in ends], outputs)
        stays = "op" in record_of(node) or not self._graph.uses(node)
        self._collect(out, outputs if stays else ())
        for index, (name, tensor) in enumerate(zip(outputs, node.tensors, strict=True)):
            self._define(node.port(index), Ref(name, tensor.dtype))

    def _spelling(self, out: Emitter) -> Spelling | None:
        node, found = out.node, self.visible.get
        read = as_read(self._graph, node, lambda name: ref.dtype if (ref := found(name)) else None)
        if read:
            own = {id(end): ref for end, ref in zip(node.inputs, out.inputs, strict=True)}
            inputs = [
                found(each) if isinstance(each, str) else own.get(id(each)) or self._arriving(out, each)
                for each in read.inputs
            ]
            return operators.recorded_spelling(node, read.attrs, inputs)
        if not operators.has_own_spelling(node):
            return None
        spelling = operators.own_spelling(node, out.inputs, standard_opset(self._graph))
        if spelling.domain:
            self.context.use_domain(spelling.domain, spelling.opset)
        return spelling

    def _arriving(self, out: Emitter, end: Input) -> Ref | None:
        if end.source is None:
            return None
        if end.source not in self._refs:
            raise Unsupported("it depends on its own result")
        return edges.arriving(out, self._refs[end.source], self._produced(end), end.tensor)

    def _write_constant(self, node: Node, name: str) -> None:
        value = constants.value_of(node)
        self._constants[name] = node, value
        self._define(node.port(), Ref(name, value.dtype, None if is_input_default(node) else value))
        if not self._is_initializer(node):
            self._pending.append(_Pending(node, NodeProto(op_type="Constant", output=[name]), False))

    def _write_result(self, sink: Node, end: Input, name: str) -> None:
        if name not in self.visible.maps[0]:
            out = Emitter(sink, [], self.context.opset, self.context.fresh_name)
            out.finish([self._arriving(out, end)], [name])
            self._collect(out, ())
            self.visible[name] = Ref(name, dtypes.UNDEFINED)

    def _collect(self, out: Emitter, staying: Sequence[str]) -> None:
        for name, value in out.constants.items():
            self._constants[name] = out.node, value
            if self._is_function:
                self._pending.append(_Pending(out.node, NodeProto(op_type="Constant", output=[name]), False))
        for proto in out.protos:
            stays = not any(proto.output) or any(name in staying for name in proto.output if name)
            self._pending.append(_Pending(out.node, proto, stays))
            if not proto.domain:
                self.context.use_domain("", self.context.opset)

    def _assembled(self, results: Sequence[str]) -> GraphProto:
        """Leaves out what only fed an input that ONNX has as an attribute."""
        graph = GraphProto(output=[ValueInfoProto(name=name) for name in results])
        storage, may_defer = self.context.storage, not self._in_function
        needed = set(results)
        needed.update(
            name
            for name, (owner, _) in self._constants.items()
            if owner.op in CONSTANT_OPS
            and (is_input_default(owner) or (record_of(owner) and not self._graph.uses(owner)))
        )
        kept = []
        for each in reversed(self._pending):
            if each.stays or not needed.isdisjoint(filter(None, each.proto.output)):
                needed.update(each.proto.input, scopes.captured_by(each.proto))
                kept.append(each)
        for owner, proto, _ in with_checkpoints(reversed(kept)):
            if proto.op_type == "Constant" and not proto.attribute and proto.output[0] in self._constants:
                value = self._constants.pop(name := proto.output[0])[1]
                with blaming(owner):
                    node = constants.constant_node(storage, owner, value, name, may_defer=may_defer)
                    if owner.op in CONSTANT_OPS:
                        operators.sign(node, owner, self._node_name)
                graph.node.append(node)
            else:
                graph.node.append(proto)
        for name, (owner, value) in with_checkpoints(self._constants.items()):
            if name in needed:
                with blaming(owner):
                    constants.add_initializer(graph, storage, owner, value, name, may_defer=may_defer)
        return graph


def _source(end: Input) -> Port:
    assert end.source is not None
    return end.source
