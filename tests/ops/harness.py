"""Builds single nodes, and runs whole graphs through the rules and the evaluations."""

from dataclasses import replace

import numpy as np

from passes import ops
from passes.ir import NO_FORMAT, Input, Node, Port, Tensor
from passes.ir.expressions import RELATIONS, substitute, symbol

UNDESCRIBED = Tensor.plain("undefined", [-2])


def described(each):
    """A tensor for a Tensor, an array, or a tuple of dims."""
    if isinstance(each, tuple):
        return Tensor.plain("float32", each)
    return each if isinstance(each, Tensor) else Tensor.plain(np.asarray(each).dtype.name, np.shape(each))


def node(op, *inputs, outputs=(UNDESCRIBED,), **attrs):
    absent = Input(None, Tensor("undefined", (), NO_FORMAT))
    ports = [absent if each is None else Input(Port(at), described(each)) for at, each in enumerate(inputs)]
    outputs = (UNDESCRIBED,) * outputs if isinstance(outputs, int) else tuple(outputs)
    return Node(len(inputs), "node", op, tuple(ports), outputs, attrs=attrs)


def shapes(op, *inputs, **attrs):
    """Inferred shapes. Tuples and Tensors describe an input; anything else is its constant value."""
    values = [
        None if each is None or isinstance(each, tuple | Tensor) else np.asarray(each) for each in inputs
    ]
    return [each.shape for each in ops.infer(node(op, *inputs, **attrs), values)]


def computed(op, *inputs, **attrs):
    return ops.evaluate(node(op, *inputs, **attrs), [None if e is None else np.asarray(e) for e in inputs])


def steps(graph, feeds):
    """Evaluates the graph, yielding each node with the values of its inputs and of its outputs."""
    values = {}
    for each in graph.nodes_in():
        inputs = [port.source and values[port.source] for port in each.inputs]
        if each.op == "Data":
            outputs = [feeds[each.attrs["index"]]]
        elif each.op == "Const":
            outputs = [each.attrs["value"].array()]
        else:
            outputs = [] if each.op == "NetOutput" else ops.evaluate(each, inputs)
        values.update({each.port(index): output for index, output in enumerate(outputs)})
        yield each, inputs, outputs


def results(graph, feeds):
    return next(inputs for each, inputs, _ in steps(graph, feeds) if each.op == "NetOutput")


class Hinted:
    """A solver that decides everything on the hints."""

    def __init__(self, **hints):
        self.hints = hints

    def size(self, dim):
        return substitute(dim, self.hints)

    def expect(self, left, relation, right):
        return RELATIONS[relation](self.size(left), self.size(right))

    def unify(self, left, right, what):
        if self.size(left) != self.size(right):
            raise ops.Invalid(what)
        return left

    def broadcast(self, left, right):
        return left if self.size(right) in (1, self.size(left)) else right

    def unknown(self):
        raise ops.Unsupported("no expression")


def check_shape_rule(each, inputs, outputs):
    """The rule must agree with the values when the first input's dims are known, unknown and symbolic."""
    ports = [
        port if value is None else Input(port.source, described(value))
        for port, value in zip(each.inputs, inputs, strict=True)
    ]
    known = ops.infer(replace(each, inputs=tuple(ports)), inputs)
    assert [(r.dtype, r.shape) for r in known] == [(o.dtype.name, o.shape) for o in outputs]

    first = inputs[0]
    ports[0] = Input(ports[0].source, Tensor.plain(first.dtype.name, [-1] * first.ndim))
    solver = Hinted(**{f"s{axis}": dim for axis, dim in enumerate(first.shape)})
    operands = [None if v is None else ops.Operand(v.dtype.name, v.shape, v) for v in inputs]
    operands[0] = replace(
        operands[0], shape=tuple(dim and symbol(f"s{a}") for a, dim in enumerate(first.shape))
    )
    try:
        symbolic = ops.apply_rule(ops.Call(each.op, each.attrs, tuple(operands), tuple(known), solver))
        assert [tuple(map(solver.size, r.shape)) for r in symbolic] == [o.shape for o in outputs]
        for result, output in zip(
            ops.infer(replace(each, inputs=tuple(ports)), inputs), outputs, strict=True
        ):
            assert all(dim in (-1, true) for dim, true in zip(result.shape, output.shape, strict=True))
    except ops.Unsupported:
        assert each.op in ("Squeeze", "SqueezeV3", "Range", "onnx.Resize"), "it should cope with unknown dims"
