"""What the main graph, the bodies and the functions of a model share while it is written."""

from collections.abc import Mapping
from typing import Any

from onnx import FunctionProto

from passes.files.onnx_model.functions import Functions, Key
from passes.files.onnx_model.names import Names
from passes.files.onnx_model.values import domain_name
from passes.files.onnx_writer.storage import Storage
from passes.ir import NO_ATTRS, Graph
from passes.ops.onnx_nodes import record_of


class Context:
    def __init__(self, graph: Graph, opset: int) -> None:
        self.graph, self.record = graph, record_of(graph.header)
        self.opset = opset
        """Of the standard domain."""
        imports = self.record.get("model", NO_ATTRS).get("opset_import", ())
        self.opsets = {domain_name(each.get("domain", "")): each.get("version", 1) for each in imports}
        """Those that the model imports, and those that its nodes have used so far."""
        if "" in self.opsets or not imports:
            self.opsets[""] = opset
        self.storage = Storage()
        self.functions = [FunctionProto.FromString(each) for each in self.record.get("functions", ())]
        self.as_read_functions = Functions(self.functions)
        self.confirmed_functions: set[Key] = set()
        """Those that a call has shown to be right at this opset."""
        self.new_functions: list[FunctionProto] = []
        taken = [tensor.name for node in graph.nodes for tensor in node.tensors]
        taken += [
            info.get("name", "")
            for record in self.record.get("graphs", NO_ATTRS).values()
            for info in record.get("output", ())
        ]
        self.fresh_name = Names(taken).claim
        """Gives a name that no tensor has, in any scope."""

    def use_domain(self, domain: str, version: int) -> None:
        self.opsets[domain] = max(version, self.opsets.get(domain, version))

    def graph_record(self, scope: str) -> Mapping[str, Any]:
        record: Mapping[str, Any] = self.record.get("graphs", NO_ATTRS).get(scope, NO_ATTRS)
        return record
