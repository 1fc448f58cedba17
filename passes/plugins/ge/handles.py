"""``Graph`` and ``Node``: live handles, through which an edit shows at once."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from passes import ir
from passes._support.cancelling import checkpoint
from passes.engine import Severity
from passes.engine.outcomes import SourceLine
from passes.ir.records import updated
from passes.ops.signatures import SIGNATURES, defaults_of
from passes.plugins.ge.enums import NamesWhatItLacks, require
from passes.plugins.ge.tensors import (
    BLANK,
    TensorDesc,
    attribute_for_graph,
    attribute_for_pass,
    description_of,
)


class Host:
    """Holds the graph that handles refer to. As it stands, that of a builder."""

    corrected = False

    def __init__(self, edit: ir.Editor) -> None:
        self.edit = edit
        self.stale: set[ir.NodeId] = set()
        """The nodes whose descriptions may no longer fit their inputs or attributes."""
        self.unplugged: set[ir.Use] = set()
        self.lines: dict[ir.NodeId, SourceLine | None] = {}
        """Where a builder's nodes were made."""

    def report(self, severity: Severity, node: ir.Node | None, message: str) -> None:
        """A graph that is being built has no findings."""

    def removed(self, node: ir.Node) -> None:
        """Told of each node that a pass removes by hand."""

    def read(self, attrs: Mapping[str, Any], key: str, node: ir.Node | None) -> Any:
        if key not in attrs:
            raise RuntimeError(f"{node.name if node else 'The graph'} has no attribute {key!r}")
        return attribute_for_pass(
            attrs[key], None if self.corrected else partial(self.report, "warning", node)
        )


class Node(NamesWhatItLacks):
    def __init__(self, host: Host, node: ir.Node) -> None:
        self._host, self._as_found = host, node

    def __repr__(self) -> str:
        return f"Node({self.name!r}, {self.type})"

    @property
    def name(self) -> str:
        return self._as_found.name

    @property
    def type(self) -> str:
        return self._as_found.op

    @property
    def _node(self) -> ir.Node:
        if (node := self._graph.get(self._as_found)) is None:
            raise RuntimeError(f"{self.name} has been removed from the graph")
        return node

    @property
    def _graph(self) -> ir.Graph:
        return self._host.edit.graph

    @property
    def _readable(self) -> ir.Node:
        """A pass may still read a node that it listed before removing it. That has no edges."""
        checkpoint()
        if node := self._graph.get(self._as_found):
            return node
        inputs = tuple(ir.Input(None, tensor) for _, tensor in self._as_found.inputs)
        return updated(self._as_found, inputs=inputs, control_inputs=())

    def get_inputs_size(self) -> int:
        return sum(
            bool(source or (tensor and not tensor.is_absent)) for source, tensor in self._readable.inputs
        )

    def get_outputs_size(self) -> int:
        return len(self._readable.outputs)

    def get_in_data_nodes_and_port_indexes(self, in_index: int) -> tuple[Node, int]:
        if in_index < 0 or (source := self._readable.source(in_index)) is None:
            raise RuntimeError(f"Input {in_index} of {self.name} is not connected")
        return Node(self._host, self._graph.node(source.node)), source.output

    def get_out_data_nodes_and_port_indexes(self, out_index: int) -> list[tuple[Node, int]]:
        uses = self._graph.uses(self._readable.port(out_index))
        return [(Node(self._host, self._graph.node(use.node)), use.input) for use in uses]

    def get_in_control_nodes(self) -> list[Node]:
        return [Node(self._host, self._graph.node(each)) for each in self._readable.control_inputs]

    def get_out_control_nodes(self) -> list[Node]:
        return [Node(self._host, each) for each in self._graph.control_successors(self._readable)]

    def get_input_desc(self, index: int) -> TensorDesc:
        return description_of(self._input(index))

    def get_output_desc(self, index: int) -> TensorDesc:
        return description_of(self._output(index))

    def update_input_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self._host.edit.set_input_tensor(self._node, index, _redescribed(self._input(index), tensor_desc))

    def update_output_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self._host.edit.set_output(self._node, index, _redescribed(self._output(index), tensor_desc))

    def has_attr(self, key: str) -> bool:
        return key in self._attrs

    def get_attr(self, key: str) -> Any:
        return self._host.read(self._attrs, key, self._readable)

    def set_attr(self, key: str, value: Any) -> None:
        require(key, str, "the name of an attribute")
        self._host.edit.update(self._node, attrs={**self._node.attrs, key: attribute_for_graph(value)})
        if self.type in SIGNATURES and key in SIGNATURES[self.type].attrs:
            self._host.stale.add(self._node.id)

    def get_input_attr(self, attr_name: str, input_index: int) -> Any:
        return self._host.read(self._input(input_index).attrs, attr_name, self._readable)

    def get_output_attr(self, attr_name: str, output_index: int) -> Any:
        return self._host.read(self._output(output_index).attrs, attr_name, self._readable)

    def set_input_attr(self, attr_name: str, input_index: int, value: Any) -> None:
        tensor = _with_attribute(self._input(input_index), attr_name, value)
        self._host.edit.set_input_tensor(self._node, input_index, tensor)

    def set_output_attr(self, attr_name: str, output_index: int, value: Any) -> None:
        tensor = _with_attribute(self._output(output_index), attr_name, value)
        self._host.edit.set_output(self._node, output_index, tensor)

    @property
    def _attrs(self) -> Mapping[str, Any]:
        return {**defaults_of(self.type), **self._readable.attrs}

    def _input(self, index: int) -> ir.Tensor:
        if not 0 <= index < len(self._readable.inputs):
            raise RuntimeError(f"{self.name} has no input {index}")
        return self._readable.inputs[index].tensor or BLANK

    def _output(self, index: int) -> ir.Tensor:
        if not 0 <= index < len(self._readable.outputs):
            raise RuntimeError(f"{self.name} has no output {index}")
        return self._readable.tensors[index]


def _redescribed(old: ir.Tensor, desc: TensorDesc) -> ir.Tensor:
    require(desc, TensorDesc, "a description")
    return updated(desc._tensor, name=old.name)


def _with_attribute(tensor: ir.Tensor, name: str, value: Any) -> ir.Tensor:
    return updated(tensor, attrs={**tensor.attrs, name: attribute_for_graph(value)})


class Graph(NamesWhatItLacks):
    """One scope: the root, or a subgraph."""

    def __init__(self, name: str = "graph") -> None:
        self._host, self._scope = Host(ir.Editor(ir.Graph.of(header=ir.Header(name)))), ir.ROOT

    def __repr__(self) -> str:
        return f"Graph({self.name!r})"

    @property
    def name(self) -> str:
        return self._scope or self._graph.name

    @property
    def _graph(self) -> ir.Graph:
        return self._host.edit.graph

    def get_direct_nodes(self) -> list[Node]:
        return [Node(self._host, each) for each in self._graph.nodes_in(self._scope)]

    def get_all_nodes(self) -> list[Node]:
        return [node for graph in (self, *self.get_all_subgraphs()) for node in graph.get_direct_nodes()]

    def find_node_by_name(self, name: str) -> Node:
        if not (named := self._graph.named(name, self._scope)):
            raise RuntimeError(f"{self.name or 'The graph'} has no node {name!r}")
        return Node(self._host, named[0])

    def get_all_subgraphs(self) -> list[Graph]:
        own = dict.fromkeys(scope for node in self._graph.nodes_in(self._scope) for scope in node.subgraphs)
        called = [graph_of(self._host, scope) for scope in own if scope != self._scope]
        return [each for graph in called for each in (graph, *graph.get_all_subgraphs())]

    def get_subgraph(self, name: str) -> Graph | None:
        return graph_of(self._host, name) if name in self._graph.header.subgraphs else None

    def get_attr(self, key: str) -> Any:
        header = self._graph.header
        return self._host.read(header.subgraphs[self._scope] if self._scope else header.attrs, key, None)

    def set_attr(self, key: str, value: Any) -> None:
        header, new = self._graph.header, {key: attribute_for_graph(value)}
        if self._scope:
            own = {**header.subgraphs[self._scope], **new}
            self._host.edit.update_header(subgraphs={**header.subgraphs, self._scope: own})
        else:
            self._host.edit.update_header(attrs={**header.attrs, **new})

    def remove_node(self, node: Node) -> None:
        gone = self._own(node)
        self._host.unplugged.update(self._graph.uses(gone))
        self._host.edit.remove(gone)
        self._host.removed(gone)

    def remove_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        source, target = self._own(src_node), self._own(dst_node)
        if (src_port_index, dst_port_index) == (-1, -1) and source.id in target.control_inputs:
            self._host.edit.remove_control(source, target)
        elif dst_port_index >= 0 and target.source(dst_port_index) == source.port(src_port_index):
            self._host.edit.connect(None, target, dst_port_index)
            self._host.unplugged.add(ir.Use(target.id, dst_port_index))
        else:
            raise RuntimeError(
                f"There is no edge {source.name}:{src_port_index} to {target.name}:{dst_port_index}"
            )

    def add_data_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        source, target = self._own(src_node), self._own(dst_node)
        src_node._output(src_port_index)
        if not 0 <= dst_port_index <= len(target.inputs) or target.source(dst_port_index):
            raise RuntimeError(f"{target.name} has no free input {dst_port_index}")
        self._host.edit.connect(source.port(src_port_index), target, dst_port_index)
        self._host.stale.add(target.id)

    def add_control_edge(self, src_node: Node, dst_node: Node) -> None:
        self._host.edit.add_control(self._own(src_node), self._own(dst_node))

    def _own(self, node: Node) -> ir.Node:
        require(node, Node, "a node")
        if node._host is not self._host or node._node.scope != self._scope:
            raise RuntimeError(f"{node.name} is a node of another graph")
        return node._node


def graph_of(host: Host, scope: str = ir.ROOT) -> Graph:
    graph = Graph()
    graph._host, graph._scope = host, scope
    return graph
