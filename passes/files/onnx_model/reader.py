"""Builds the operator graph of an ONNX model, with a subgraph for each body."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.errors import FileError
from passes._support.wording import did_you_mean, listed
from passes.files import limits
from passes.files.onnx_model import functions, records, scopes, values
from passes.files.onnx_model.blocked import with_blocked_tensors
from passes.files.onnx_model.counterparts import translate
from passes.files.onnx_model.draft import Draft, Extra, Value
from passes.files.onnx_model.names import Names
from passes.files.onnx_model.result_types import result_dtype
from passes.files.onnx_model.values import domain_name, text
from passes.files.onnx_model.weights import Weights
from passes.files.side_files import Folder
from passes.ir import (
    NO_ATTRS,
    NO_FORMAT,
    ROOT,
    UNKNOWN_RANK,
    Graph,
    Header,
    Input,
    Node,
    Port,
    Tensor,
    dtypes,
)
from passes.ir.records import updated
from passes.ops.constants import CAPTURED, PARENT_INDEX
from passes.ops.onnx_nodes import DOMAIN, RECORD

_LATEST_OPSETS = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
_UNDESCRIBED = Tensor.plain(dtypes.UNDEFINED, UNKNOWN_RANK)
_ABSENT = Input(None, Tensor(dtypes.UNDEFINED, (), NO_FORMAT))


def graph_of(proto: ModelProto, name: str, folder: Folder | None = None, doubts: Sequence[str] = ()) -> Graph:
    """External weights are looked for only inside `folder`, and read only when needed."""
    if not proto.HasField("graph"):
        raise FileError("The ONNX model holds no graph.")
    model = _Model(functions.Functions(proto.functions), proto.ir_version, Weights(folder, Path(name).name))
    model.functions.check_size(proto.graph)
    model.graphs[ROOT] = records.of_graph(proto.graph)
    root = _Scope(model, proto.graph, ROOT, 0, _opsets(proto.opset_import))
    root.add_model_inputs()
    root.add_rest(first_result=None)
    record = records.of_model(proto, model.graphs)
    for doubt in (*doubts, *model.doubts()):
        warnings.warn(f"{name}: {doubt}", stacklevel=1)
        record.setdefault("warnings", []).append(doubt)
    attrs = {"onnx_opset": root.opset(""), "onnx_producer": text(proto.producer_name)}
    header = Header(
        text(proto.graph.name) or Path(name).stem,
        attrs=attrs,
        subgraphs=model.subgraphs,
        fields={RECORD: record},
    )
    return Graph.of(with_blocked_tensors(model.nodes_by_scope()), header)


def _opsets(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_name(each.domain): each.version for each in imports}


@dataclass
class _Model:
    functions: functions.Functions
    ir_version: int
    weights: Weights
    nodes: list[Node] = field(default_factory=list)
    subgraphs: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    subgraph_names: Names = field(default_factory=Names)
    graphs: dict[str, Any] = field(default_factory=dict)
    """The record of the main graph and of each body, by scope."""
    conflicts: list[str] = field(default_factory=list)
    """The names that different constants share."""

    def doubts(self) -> list[str]:
        shared = (
            f"Different constants share a name ({listed(self.conflicts, most=4)}), which ONNX forbids. "
            "The last of each is taken, as in onnxruntime."
        )
        return [*self.weights.unread(), *[shared] * bool(self.conflicts)]

    def nodes_by_scope(self) -> list[Node]:
        """A body is read in the middle of its parent, but listed after it."""
        if not self.subgraphs:
            return self.nodes
        rank = {scope: position for position, scope in enumerate((ROOT, *self.subgraphs))}
        in_order = sorted(self.nodes, key=lambda node: rank[node.scope])
        new_id = {node.id: position for position, node in enumerate(in_order)}

        def moved(each: Input) -> Input:
            return each._replace(source=each.source and Port(new_id[each.source.node], each.source.output))

        return [
            updated(node, id=new_id[node.id], inputs=tuple(map(moved, node.inputs)))
            for node in with_checkpoints(in_order)
        ]


class _Scope:
    """Reads one graph of the model: the main one or a body."""

    def __init__(
        self, model: _Model, proto: GraphProto, name: str, depth: int, opsets: Mapping[str, int]
    ) -> None:
        limits.check(depth, limits.MAX_SUBGRAPH_DEPTH, "bodies within each other")
        limits.check(len(model.nodes) + len(proto.node), limits.MAX_NODES, "nodes")
        self._model, self._proto, self._name, self._depth = model, proto, name, depth
        self._opsets = opsets
        self._values: dict[str, Value] = {}
        self._names = Names(text(node.name) for node in proto.node)
        typed = (info for info in (*proto.value_info, *proto.output) if info.HasField("type"))
        self._declared = {text(info.name): values.declared_tensor(info) for info in with_checkpoints(typed)}
        self._initializers = {
            **{text(each.name): each for each in proto.initializer},
            **{text(each.values.name): each for each in proto.sparse_initializer},
        }

    def opset(self, domain: str) -> int:
        """A runtime takes the latest version of a domain that the model forgot to import."""
        return self._opsets.get(domain, _LATEST_OPSETS.get(domain, 1))

    def add_model_inputs(self) -> None:
        inputs = [info for info in self._proto.input if text(info.name) not in self._initializers]
        names = values.dim_names(inputs)
        for index, info in enumerate(inputs):
            tensor = values.with_named_dims(values.declared_tensor(info), info, names)
            self._add_source("Data", text(info.name), tensor, {"index": index})

    def add_body_inputs(self, parent: Draft, captured: Mapping[str, int]) -> None:
        """Its own inputs line up with the parent's. `captured` gives the parent's input for outer values."""
        own = [info for info in self._proto.input if text(info.name) not in self._initializers]
        for index, info in enumerate(own):
            tensor = values.declared_tensor(info)
            if tensor.dtype == dtypes.UNDEFINED:
                tensor = updated(tensor, dtype=parent.dtype(index))
            self._add_source("Data", text(info.name), tensor, {"index": index, PARENT_INDEX: index})
        for index, name in enumerate(scopes.outer_names(self._proto), start=len(own)):
            outer = parent.input(captured[name]) or _UNDESCRIBED
            attrs = {"index": index, PARENT_INDEX: captured[name], CAPTURED: True}
            self._add_source("Data", text(name), outer, attrs)

    def add_function_inputs(self, function: FunctionProto, call: Draft) -> None:
        for index, name in enumerate(function.input):
            if given := call.input(index):
                tensor = Tensor.plain(given.dtype, given.shape)
                self._add_source("Data", text(name), tensor, {"index": index, PARENT_INDEX: index})

    def add_rest(self, first_result: int | None) -> list[Tensor]:
        """Adds all but the inputs. Returns a body's results that are its parent's, from `first_result` on."""
        self._add_initializers()
        nodes, conflicts = scopes.distinct_nodes(self._proto)
        self._model.conflicts += conflicts
        for node in scopes.in_order(nodes):
            self._add_operator(node)
        results = [self._value(text(info.name), "The graph's output list") for info in self._proto.output]
        for index in range(len(results) if first_result is None else first_result, len(results)):
            attrs = {PARENT_INDEX: index - (first_result or 0)}
            results[index] = Value(results[index].port, updated(results[index].tensor, attrs=attrs))
        self._add(self._names.claim("Node_Output"), Draft("NetOutput", list(results), [], {}, 0))
        return [each.tensor for each in results[first_result:]]

    def _add_initializers(self) -> None:
        # Before IR version 4 every initializer had to be listed as an input, and none could be replaced.
        inputs = {text(info.name) for info in self._proto.input if self._model.ir_version >= 4}
        for name, proto in self._initializers.items():
            value = self._model.weights.constant(proto)
            dense = proto if isinstance(proto, TensorProto) else proto.values
            record = records.of_initializer(dense, is_sparse=dense is not proto, is_default=name in inputs)
            self._add_source("Const", name, Tensor.plain(value.dtype, value.shape), {"value": value}, record)

    def _add_source(
        self, op: str, name: str, tensor: Tensor, attrs: dict[str, Any], record: Mapping[str, Any] = NO_ATTRS
    ) -> None:
        draft = Draft(op, [], [updated(tensor, name=name)], attrs, 0)
        self._define(self._add(self._names.claim(name or op), draft, record=record))

    def _add_operator(self, proto: NodeProto) -> None:
        op, domain = text(proto.op_type), domain_name(proto.domain)
        wanted = text(proto.name) or next(filter(None, map(text, proto.output)), op)
        name = self._names.claim(wanted, as_owner=bool(proto.name))
        draft = self._draft(proto, name)
        subgraphs = self._add_bodies(proto, name, draft)
        # A call that hands the function a graph has that as its body, and is not entered.
        if function := None if subgraphs else self._model.functions.called_by(proto):
            subgraphs = [self._add_call(function, proto, name, draft)]
        for index, (tensor, called) in enumerate(zip(draft.outputs, proto.output, strict=False)):
            is_open = tensor.dtype == dtypes.UNDEFINED and not subgraphs
            dtype = result_dtype(op, domain, draft, index) if is_open else tensor.dtype
            draft.outputs[index] = updated(tensor, name=text(called), dtype=dtype)
        if domain:
            # The rules for a standard op must not claim its namesake from another domain.
            draft.op = f"onnx.{domain}.{op}" if onnx.defs.has(op) else draft.op
            draft.attrs[DOMAIN] = domain
        translated = draft if domain or function else translate(op, draft)
        record = records.of_node(proto, name, draft, translated)
        if function:
            record["is_call"] = True
        self._define(self._add(name, translated, subgraphs, record))

    def _draft(self, proto: NodeProto, name: str) -> Draft:
        reader = f"Node {name!r}"
        outputs = [text(each) for each in proto.output]
        while outputs and not outputs[-1]:
            outputs.pop()
        return Draft(
            f"onnx.{text(proto.op_type)}",
            [self._value(text(each), reader) if each else None for each in proto.input],
            [self._declared.get(each, _UNDESCRIBED) for each in outputs],
            {
                text(each.name): values.attribute_value(each, self._model.weights.constant)
                for each in proto.attribute
                if each.type not in scopes.GRAPH_KINDS
            },
            self.opset(domain_name(proto.domain)),
        )

    def _add_bodies(self, proto: NodeProto, name: str, draft: Draft) -> list[str]:
        """No edge may cross into a subgraph, so what a body reads from outside becomes further inputs."""
        bodies = scopes.bodies(proto)
        if not bodies:
            return []
        draft.inputs += [None] * (max(len(body.input) for _, body in bodies) - len(draft.inputs))
        captured = {each: index for index, each in enumerate(scopes.captured_by(proto), len(draft.inputs))}
        draft.inputs += [self._value(text(each), f"A body of node {name!r}") for each in captured]
        names = [self._model.subgraph_names.claim(f"{name}/{role}") for role, _ in bodies]
        for subgraph, (_, body) in zip(names, bodies, strict=True):
            self._model.subgraphs[subgraph] = {}
            self._model.graphs[subgraph] = records.of_graph(body)
            scope = _Scope(self._model, body, subgraph, self._depth + 1, self._opsets)
            scope.add_body_inputs(draft, captured)
            # The first result of a loop's body only says whether to go on.
            draft.take_dtypes(scope.add_rest(first_result=int(proto.op_type == "Loop")))
        return names

    def _add_call(self, function: FunctionProto, proto: NodeProto, name: str, draft: Draft) -> str:
        subgraph = self._model.subgraph_names.claim(f"{name}/body")
        self._model.subgraphs[subgraph] = {}
        body = functions.body_of(function, proto)
        del body.output[len(draft.outputs) :]
        opsets = {**self._opsets, **_opsets(function.opset_import)}
        scope = _Scope(self._model, body, subgraph, self._depth + 1, opsets)
        scope.add_function_inputs(function, draft)
        draft.take_dtypes(scope.add_rest(first_result=0))
        return subgraph

    def _add(
        self, name: str, draft: Draft, subgraphs: Sequence[str] = (), record: Mapping[str, Any] = NO_ATTRS
    ) -> Node:
        checkpoint()
        inputs = tuple(self._input(each, name) for each in draft.inputs)
        node = Node(
            len(self._model.nodes),
            name,
            draft.op,
            inputs,
            tuple(draft.outputs),
            attrs=draft.attrs,
            scope=self._name,
            subgraphs=tuple(subgraphs),
            fields={RECORD: record} if record else NO_ATTRS,
        )
        self._model.nodes.append(node)
        return node

    def _input(self, source: Value | Extra | None, consumer: str) -> Input:
        if isinstance(source, Extra):
            added = self._add(self._names.claim(f"{consumer}_{source.role}"), source.draft)
            return Input(added.port(), added.tensors[0])
        return _ABSENT if source is None else Input(source.port, source.tensor)

    def _define(self, node: Node) -> None:
        for index, tensor in enumerate(node.tensors):
            if tensor.name in self._values:
                raise scopes.defined_twice(node.name, tensor.name)
            if tensor.name:
                self._values[tensor.name] = Value(node.port(index), tensor)

    def _value(self, name: str, reader: str) -> Value:
        if name not in self._values:
            raise FileError(
                f"{reader} reads {name!r}, which nothing defines.{did_you_mean(name, self._values)}"
            )
        return self._values[name]
