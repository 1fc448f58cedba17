"""Small operator graphs for tests of passes, and ways to ask what became of them."""

from dataclasses import replace

import passes
from passes import ops
from passes.formats import stored_tensor
from passes.ir import Tensor, dtypes
from passes.ir.builders import OperatorBuilder
from passes.ir.order import topological

IMAGE = (1, 3, 4, 4)


def plain(dtype="float16", shape=IMAGE, format="NCHW"):
    return Tensor.plain(dtype, shape, format)


def blocked(dtype="float16", shape=IMAGE, format="NC1HWC0", **options):
    return stored_tensor("NCHW", shape, format, dtype, **options)


class Sketch(OperatorBuilder):
    """A builder that can also make control edges, subgraphs and odd descriptions."""

    @property
    def edit(self):
        return self._edit

    def input(self, name, tensor):
        return self.edit.add(name, "Data", (), [tensor], {"index": self._number("Data")})

    def like(self, op, name, *inputs, **attrs):
        """An op whose output is described as its first input is."""
        first = inputs[0] if isinstance(inputs[0], passes.Port) else inputs[0].port()
        return self.op(op, *inputs, name=name, outputs=[self.graph.output(first)], **attrs)

    def cast(self, name, source, dtype):
        result = replace(source.tensors[0], dtype=dtype)
        return self.op("Cast", source, name=name, outputs=[result], dst_type=dtypes.BY_NAME[dtype].code)

    def transdata(self, name, source, target, **attrs):
        formats = {"src_format": source.tensors[0].format, "dst_format": target.format}
        return self.op("TransData", source, name=name, outputs=[target], **formats, **attrs)

    def reshape(self, name, source, shape, described=None):
        wanted = self.edit.update(self.const(f"{name}_shape", shape, "int32"), scope=source.scope)
        return self.op("Reshape", source, wanted, name=name, shape=described or shape)

    def no_op(self, name, *before):
        return self.edit.add(name, "NoOp", control_inputs=tuple(each.id for each in before))

    def call(self, name, *inputs, op="PartitionedCall", outputs=(), scope=""):
        """A node with one subgraph, which is named after it, and that subgraph's Data nodes."""
        inner = f"{name}_body"
        self.edit.update_header(subgraphs={**self.graph.header.subgraphs, inner: {}})
        node = self.edit.add(name, op, inputs, outputs, subgraphs=(inner,), scope=scope)
        data = [
            self.edit.add(f"{name}_in{i}", "Data", (), each.outputs, {"_parent_node_index": i}, scope=inner)
            for i, each in enumerate(inputs)
        ]
        return node, *data


def applied(graph, pipeline):
    run = passes.run(graph, pipeline)
    assert run.error is None, run.error.traceback or str(run.error)
    return run


def refusal(graph, pipeline, name):
    """Why the pipeline, which must change nothing, leaves this node alone."""
    run = applied(graph, pipeline)
    assert not run.steps
    assert not run.findings
    return next(each.why.reason for each in run.stages[0].refusals if each.node.name == name)


def failure(graph, pipeline):
    run = passes.run(graph, pipeline)
    assert run.graph is graph
    assert not run.error.traceback
    return run.error.cause


def severities(run):
    return [each.severity for each in run.findings]


def names(graph):
    return [node.name for node in graph.nodes]


def reads(graph, name):
    return [graph.node(each.source.node).name if each.source else None for each in graph.node(name).inputs]


def waits(graph, name):
    return sorted(each.name for each in graph.control_predecessors(graph.node(name)))


def value(graph, name):
    return graph.node(name).attrs["value"].array().tolist()


def results(graph, **inputs):
    """The stored values that reach the sink of a graph without subgraphs."""
    values = {}
    for node in topological(graph):
        given = [each.source and values[each.source.node][each.source.output] for each in node.inputs]
        if node.op == "NetOutput":
            return [
                each.reshape(port.tensor.shape).tolist()
                for each, port in zip(given, node.inputs, strict=True)
            ]
        if node.op in ("Data", "Const"):
            values[node.id] = [inputs[node.name] if node.op == "Data" else node.attrs["value"].array()]
        else:
            values[node.id] = ops.evaluate(node, given)
    raise AssertionError("the graph has no sink")
