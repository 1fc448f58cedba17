"""A model's local functions, and the body that one call of a function runs."""

from collections.abc import Iterable, Mapping

import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, ValueInfoProto

from passes._support.errors import FileError
from passes.files import limits
from passes.files.onnx_model import scopes
from passes.files.onnx_model.values import domain_name, text

Key = tuple[str, str, str]


def key_of(function: FunctionProto) -> Key:
    return domain_name(function.domain), function.name, function.overload


class Functions:
    def __init__(self, functions: Iterable[FunctionProto]) -> None:
        # A runtime takes the standard op, not a function of its name.
        self._by_key = {
            key_of(each): each
            for each in functions
            if domain_name(each.domain) or not onnx.defs.has(text(each.name))
        }
        self._sizes: dict[Key, int | None] = {}

    def called_by(self, node: NodeProto) -> FunctionProto | None:
        if not self._by_key:
            return None
        return self._by_key.get((domain_name(node.domain), node.op_type, node.overload))

    def check_size(self, graph: GraphProto) -> None:
        """Each call gets a body of its own, so a small file can stand for very many nodes."""
        if self._by_key:
            limits.check(self._size(graph.node, 0), limits.MAX_NODES, "nodes with the body of each call")

    def _size(self, nodes: Iterable[NodeProto], depth: int) -> int:
        limits.check(depth, limits.MAX_SUBGRAPH_DEPTH, "calls within each other")
        total = 0
        for node in scopes.every_node(nodes):
            total += 1
            if function := self.called_by(node):
                if (key := key_of(function)) not in self._sizes:
                    self._sizes[key] = None
                    self._sizes[key] = self._size(function.node, depth + 1) + len(function.input) + 1
                if (size := self._sizes[key]) is None:
                    raise FileError(f"The function {function.name!r} calls itself, which ONNX forbids.")
                total += size
        return total


def body_of(function: FunctionProto, call: NodeProto) -> GraphProto:
    """The function with the call's attributes filled in, and without the inputs that the call leaves out."""
    supplied = [name for name, given in zip(function.input, call.input, strict=False) if given]
    given = {each.name: each for each in (*function.attribute_proto, *call.attribute)}
    body = GraphProto(
        node=function.node,
        input=[ValueInfoProto(name=text(name)) for name in supplied],
        output=[ValueInfoProto(name=text(name)) for name in function.output],
    )
    left_out = set(function.input).difference(supplied)
    for node in list(scopes.every_node(body.node)):
        for index, name in enumerate(node.input):
            if name in left_out:
                node.input[index] = ""
        if any(each.ref_attr_name for each in node.attribute):
            _bind(node, given)
    return body


def _bind(node: NodeProto, given: Mapping[str, AttributeProto]) -> None:
    for index in reversed(range(len(node.attribute))):
        attribute = node.attribute[index]
        if attribute.ref_attr_name in given:
            name = text(attribute.name)
            attribute.CopyFrom(given[attribute.ref_attr_name])
            attribute.name = name
        elif attribute.ref_attr_name:
            del node.attribute[index]
