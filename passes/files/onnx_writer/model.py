"""An operator graph as an ONNX model whose weights are yet to be put in."""

from onnx import FunctionProto, ModelProto, OperatorSetIdProto, helper

from passes._support.errors import FileError
from passes.files.onnx_model import scopes
from passes.files.onnx_model.fingerprints import fingerprint
from passes.files.onnx_model.functions import key_of
from passes.files.onnx_model.records import keywords
from passes.files.onnx_model.values import domain_name
from passes.files.onnx_writer import declarations, inference
from passes.files.onnx_writer.context import Context
from passes.files.onnx_writer.schemas import OpsetTooLow, ir_version_for, standard_opset
from passes.files.onnx_writer.scope import ScopeWriter
from passes.files.onnx_writer.storage import Storage
from passes.ir import Graph
from passes.ir.bulk import bulk_work
from passes.ops.onnx_only.blocked import as_onnxruntime_sees, is_nchwc

_FUNCTIONS_SINCE = 8


@bulk_work
def build(graph: Graph) -> tuple[ModelProto, Storage]:
    """At the opset that the graph was read under, or the first later one that can say all of it."""
    if graph.level == "kernel":
        raise FileError("A kernel graph cannot be written as ONNX. Save it as Graph JSON.")
    if any(is_nchwc(tensor) for node in graph.nodes for tensor in node.tensors):
        graph = Graph.of(map(as_onnxruntime_sees, graph.nodes), graph.header)
    opset = standard_opset(graph)
    while True:
        context = Context(graph, opset)
        try:
            return _model(ScopeWriter(context)), context.storage
        except OpsetTooLow as later:
            opset = later.opset


def _model(writer: ScopeWriter) -> ModelProto:
    context, graph = writer.context, writer.write()
    model = ModelProto(
        **keywords(context.record.get("model", {"producer_name": "pass-workbench"})), graph=graph
    )
    is_raised = context.opset != standard_opset(context.graph)
    _import_opsets(model, context)
    for function in context.functions:
        # A function that no call runs as it is cannot be vouched for at another opset.
        if not is_raised or key_of(function) in context.confirmed_functions:
            model.functions.append(function)
            for each in model.functions[-1].opset_import if is_raised else ():
                each.version = each.version if domain_name(each.domain) else context.opset
    for function in context.new_functions:
        model.functions.append(function)
        _import_opsets(model.functions[-1], context)
    if is_raised or fingerprint(graph) != context.record.get("fingerprint"):
        _raise_ir_version(model, context, is_raised or not context.record)
        model.graph.name = model.graph.name or context.graph.name or "graph"
        inference.redeclare(model, writer)
    return model


def _import_opsets(holder: ModelProto | FunctionProto, context: Context) -> None:
    """Keeps the order and the spelling of those that it has."""
    listed = {domain_name(each.domain): each for each in holder.opset_import}
    for domain, version in context.opsets.items():
        if domain not in listed:
            holder.opset_import.append(helper.make_opsetid(domain, version))
        elif listed[domain].version != version:
            listed[domain].CopyFrom(OperatorSetIdProto(domain=listed[domain].domain, version=version))


def _raise_ir_version(model: ModelProto, context: Context, has_new_opset: bool) -> None:
    if model.ir_version < declarations.INITIALIZERS_APART_SINCE:
        # From that version on, an initializer among the inputs could be replaced by the caller.
        for graph in scopes.every_graph(model.graph):
            held = {each.name for each in graph.initializer}
            for position in reversed(range(len(graph.input))):
                if graph.input[position].name in held:
                    del graph.input[position]
    least = ir_version_for({"": context.opset} if has_new_opset else {})
    model.ir_version = max(model.ir_version, least, _FUNCTIONS_SINCE if context.new_functions else 0)
