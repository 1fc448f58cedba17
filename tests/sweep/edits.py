"""Single edits to a node of a real model. Each returns False where it does not apply."""

from dataclasses import replace

import numpy as np

import passes
from tests.support.checking import bypass

_OTHER_OP = {"Add": "Sub", "Sub": "Add", "Mul": "Add", "RealDiv": "Mul", "Div": "Mul", "Relu": "Tanh"}
_UNARY = ("Relu", "Erf", "Tanh", "Sigmoid", "Sqrt", "SoftmaxV2", "Neg", "Cos", "Sin", "Reciprocal", "Gelu")
_COMMUTATIVE = ("Add", "Mul")


def _constant(edit, node, index=None):
    """The elements of a Const, or of the one that feeds an input."""
    source = node if index is None else edit.graph.producer(node, index)
    return source.attrs["value"].array() if source and source.op == "Const" else None


def _is_float(node):
    return bool(node.outputs) and "float" in node.tensors[0].dtype


def _set(edit, node, array):
    edit.update(node, attrs={**node.attrs, "value": passes.Constant.of(array)})


def _add(edit, op, like, *inputs, **attrs):
    tensor = replace(like, name="", symbolic_value=None)
    return edit.add(edit.free_name("planted"), op, inputs, [tensor], attrs)


def _swap(edit, node):
    first, second = node.inputs[:2]
    edit.update(node, inputs=(second, first, *node.inputs[2:]))


def other_op(edit, node):
    return node.op in _OTHER_OP and edit.update(node, op=_OTHER_OP[node.op])


def swapped_operands(edit, node):
    return node.op in ("Sub", "RealDiv", "Div", "ConcatD") and len(node.inputs) == 2 and _swap(edit, node)


def dropped_op(edit, node):
    return node.op in (*_UNARY, *_COMMUTATIVE) and _is_float(node) and bypass(edit, node.name)


def scaled_weight(edit, node):
    array = _constant(edit, node)
    return array is not None and _is_float(node) and _set(edit, node, (array * 0.8).astype(array.dtype))


def reversed_weight(edit, node):
    array = _constant(edit, node)
    return array is not None and array.size > 1 and _set(edit, node, np.flip(array, -1))


def other_index(edit, node):
    array = _constant(edit, node)
    return array is not None and array.dtype.kind == "i" and _set(edit, node, array - 1)


def other_attribute(edit, node):
    for name, value in node.attrs.items():
        if name in ("epsilon", "alpha"):
            return edit.update(node, attrs={**node.attrs, name: value + 0.1})
        if name in ("axes", "axis") and np.size(value) == 1:
            return edit.update(node, attrs={**node.attrs, name: (np.array(value) - 1).tolist()})
    return False


def earlier_operand(edit, node):
    producer = edit.graph.producer(node, 0) if node.inputs else None
    return bool(producer and producer.inputs and _is_float(producer)) and edit.connect(
        producer.source(0), node, 0
    )


def commuted(edit, node):
    return node.op in _COMMUTATIVE and _swap(edit, node)


def negated_twice(edit, node):
    if node.op not in _UNARY or not _is_float(node):
        return False
    like = node.inputs[0].tensor
    return edit.connect(_add(edit, "Neg", like, _add(edit, "Neg", like, node.source(0))), node, 0)


def by_the_reciprocal(edit, node):
    if node.op not in ("RealDiv", "Div") or not _is_float(node):
        return False
    edit.connect(_add(edit, "Reciprocal", node.inputs[1].tensor, node.source(1)), node, 1)
    return edit.update(edit.graph.node(node.id), op="Mul")


def reassociated(edit, node):
    """(a + b) + c becomes (a + c) + b."""
    inner = edit.graph.producer(node, 0) if node.op in _COMMUTATIVE and _is_float(node) else None
    if not inner or inner.op != node.op or inner.tensors[0].shape != node.tensors[0].shape:
        return False
    first = _add(
        edit, node.op, passes.Tensor.plain(node.tensors[0].dtype, (-2,)), inner.source(0), node.source(1)
    )
    return edit.update(
        node, inputs=(node.inputs[0]._replace(source=first.port(), tensor=first.tensors[0]), inner.inputs[1])
    )


def through_float64(edit, node):
    if node.op not in _UNARY or node.tensors[0].dtype != "float32":
        return False
    like = node.inputs[0].tensor
    wide = _add(edit, "Cast", replace(like, dtype="float64"), node.source(0), dst_type=11)
    return edit.connect(_add(edit, "Cast", like, wide, dst_type=0), node, 0)


RISKY = (
    other_op, swapped_operands, dropped_op, scaled_weight, reversed_weight, other_index, other_attribute,
    earlier_operand,
)  # fmt: skip
HARMLESS = (commuted, negated_twice, by_the_reciprocal, reassociated, through_float64)
