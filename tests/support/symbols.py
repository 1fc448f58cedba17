"""Short ways to write symbolic tensors, to call a kernel alone, and to read what inference found."""

import numpy as np

from passes.ir.expressions import parse, symbols_in, to_text
from passes.ops import Call, Operand
from passes.ops.symbolic import KERNELS, HintSolver, Working
from passes.ops.symbolic.values import elements, operand


def expressions(items):
    return tuple(parse(item) if isinstance(item, str) else item for item in items)


def tensor(value, dtype="int64"):
    """From nested lists of numbers and expression texts."""
    array = np.array(value, dtype=object)
    return operand(dtype, array.shape, expressions(array.ravel().tolist()))


def shaped(*dims):
    return Operand("float32", expressions(dims))


def call_of(op, *inputs, outputs=1, hints=None, **attrs):
    operands = tuple(each if each is None or isinstance(each, Operand) else tensor(each) for each in inputs)
    solver = HintSolver(hints or {})
    for each in filter(None, operands):
        for item in (*(each.shape or ()), *(() if each.value is None else elements(each.value))):
            for name in sorted(symbols_in(item)):
                solver.introduce(name)
    solver.guards.clear()
    return Call(op, attrs, operands, (Operand("int64", None),) * outputs, solver)


def run_kernel(call, working=None):
    return KERNELS[call.op].compute(call, working or Working())


def nested(result):
    """The inverse of `tensor`."""
    items = [item if isinstance(item, int) else to_text(item) for item in elements(result.value)]
    return np.array(items, dtype=object).reshape(result.shape).tolist()


def _texts(items):
    return None if items is None else [item if isinstance(item, int) else to_text(item) for item in items]


def shape_of(graph, name, output=0):
    return _texts(graph.node(name).tensors[output].symbolic_shape)


def value_of(graph, name, output=0):
    return _texts(graph.node(name).tensors[output].symbolic_value)


def guards_of(holder):
    return [str(guard) for guard in holder.guards]
