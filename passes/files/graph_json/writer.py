"""Graph to Graph JSON."""

import base64
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.errors import FileError
from passes.files.graph_json.checked import VERSION
from passes.files.graph_json.constants import write_elements
from passes.ir import (
    ROOT,
    Axis,
    Constant,
    DTypeCode,
    Expr,
    Graph,
    Guard,
    Node,
    NodeId,
    Tagged,
    Tensor,
    View,
    dtypes,
)
from passes.ir.expressions import to_text
from passes.ir.tensors import AXIS_FLAGS
from passes.ops.constants import CONSTANT_OPS

Json = dict[str, Any]


def write(graph: Graph) -> str:
    """Text with one node to a line, so that two files compare well line by line."""
    return _layout({"version": VERSION, **_GraphWriter(graph).graph()}, "") + "\n"


def _layout(graph: Json, indent: str) -> str:
    def entry(key: str, value: Any) -> str:
        if key not in ("nodes", "axes", "guards", "subgraphs") or not value:
            return _compact(value)
        items = (_layout(each, indent + "    ") if key == "subgraphs" else _compact(each) for each in value)
        return "[\n" + ",\n".join(f"{indent}    {item}" for item in items) + f"\n{indent}  ]"

    return (
        "{\n"
        + ",\n".join(f'{indent}  "{key}": {entry(key, v)}' for key, v in graph.items())
        + f"\n{indent}}}"
    )


def _compact(value: Any) -> str:
    checkpoint()
    # Bytes that were no UTF-8 live in text as lone surrogates, which only an escape can carry.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _present(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value}


def _dtype(name: str) -> str | Json:
    return name if name in dtypes.BY_NAME else {"$unknown": name}


def _texts(exprs: Iterable[Expr]) -> list[str]:
    return [to_text(each) for each in exprs]


class _GraphWriter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._axis_names = Counter(axis.name for axis in graph.axes)
        self._refs = _refs(graph)

    def graph(self) -> Json:
        header = self._graph.header
        kernel = {"kind": header.kind, "axes": [self._axis(each) for each in header.axes]}
        return {
            **_present(name=header.name),
            **(kernel if header.level == "kernel" else {}),
            **_present(
                size_vars=header.size_vars, hints=dict(header.hints), guards=list(map(_guard, header.guards))
            ),
            **_present(attrs=_attrs(header.attrs), fields=_attrs(header.fields)),
            "nodes": self._nodes(ROOT),
            **_present(subgraphs=[self._subgraph(name, attrs) for name, attrs in header.subgraphs.items()]),
        }

    def _subgraph(self, name: str, attrs: Mapping[str, Any]) -> Json:
        return {"name": name, **_present(attrs=_attrs(attrs)), "nodes": self._nodes(name)}

    def _nodes(self, scope: str) -> list[Json]:
        return [self._node(node) for node in with_checkpoints(self._graph.nodes_in(scope))]

    def _axis_ref(self, axis: int) -> str | int:
        axes = self._graph.axes
        return axes[axis].name if 0 <= axis < len(axes) and self._axis_names[axes[axis].name] == 1 else axis

    def _axis_refs(self, axes: Iterable[int]) -> list[str | int]:
        return [self._axis_ref(each) for each in axes]

    def _axis(self, axis: Axis) -> Json:
        usual = Axis(axis.name, axis.size)
        return {
            "name": axis.name,
            "size": to_text(axis.size),
            **_present(type=axis.type != usual.type and axis.type, **{"from": self._axis_refs(axis.parents)}),
            **({} if axis.split_pair is None else {"split_pair": self._axis_ref(axis.split_pair)}),
            **_present(align=axis.align != usual.align and to_text(axis.align)),
            **{key: getattr(axis, key) for key in AXIS_FLAGS if getattr(axis, key) != getattr(usual, key)},
        }

    def _node(self, node: Node) -> Json:
        is_kernel = self._graph.level == "kernel"
        ref = self._refs[node.id]
        controls = [self._refs[each] for each in node.control_inputs]
        attrs, value_desc = _node_attrs(node, is_kernel)
        return {
            "name": node.name,
            **_present(ref=ref != node.name and ref),
            "op": node.op,
            "inputs": [
                f"{self._refs[source.node]}:{source.output}" if source else "" for source, _ in node.inputs
            ],
            **({"control_inputs": controls} if controls or not is_kernel else {}),
            "attrs": attrs,
            **({"sched": self._axis_refs(node.schedule)} if is_kernel else {}),
            **({} if node.loop_axis is None else {"loop_axis": self._axis_ref(node.loop_axis)}),
            "outputs": [
                self._view(each) if isinstance(each, View) else _tensor(each) for each in node.outputs
            ],
            **_present(input_descs=self._input_descs(node), value_desc=value_desc, subgraphs=node.subgraphs),
            **_present(
                input_names=node.input_names, output_names=node.output_names, fields=_attrs(node.fields)
            ),
            **({} if node.kernel is None else {"kernel": _GraphWriter(node.kernel).graph()}),
        }

    def _input_descs(self, node: Node) -> Json:
        descs = {}
        for index, (source, own) in enumerate(node.inputs):
            produced = self._graph.output(source) if source else None
            if own != (produced if isinstance(produced, Tensor) else None):
                descs[str(index)] = _tensor(own) if own else None
        return descs

    def _view(self, view: View) -> Json:
        return {
            "dtype": _dtype(view.dtype),
            "axes": self._axis_refs(view.axes),
            "repeats": _texts(view.repeats),
            "strides": _texts(view.strides),
            **_present(vectorized_axes=self._axis_refs(view.vectorized_axes)),
            **_present(vectorized_strides=_texts(view.vectorized_strides), attrs=_attrs(view.attrs)),
        }


def _refs(graph: Graph) -> dict[NodeId, str]:
    """What edges call each node: its name, with a number if its scope has that name more than once."""
    namesakes = defaultdict(list)
    for node in graph.nodes:
        namesakes[node.scope, node.name].append(node.id)
    return {
        each: f"{name}#{number}" if len(ids) > 1 else name
        for (_, name), ids in namesakes.items()
        for number, each in enumerate(ids)
    }


def _guard(guard: Guard) -> Json:
    sides = {"left": to_text(guard.left), "relation": guard.relation, "right": to_text(guard.right)}
    return {**sides, **_present(asserted=guard.asserted, node=guard.node)}


def _tensor(tensor: Tensor) -> Json:
    symbolic = {"symbolic_shape": tensor.symbolic_shape, "symbolic_value": tensor.symbolic_value}
    return {
        "dtype": _dtype(tensor.dtype),
        "shape": tensor.shape,
        "format": tensor.format,
        **({} if tensor.origin_shape == tensor.shape else {"origin_shape": tensor.origin_shape}),
        **_present(origin_format=tensor.origin_format != tensor.format and tensor.origin_format),
        **_present(
            groups=tensor.groups != 1 and tensor.groups, c0=tensor.c0, reshape_type=tensor.reshape_type
        ),
        **{key: _texts(exprs) for key, exprs in symbolic.items() if exprs is not None},
        **_present(name=tensor.name, attrs=_attrs(tensor.attrs)),
    }


def _node_attrs(node: Node, is_kernel: bool) -> tuple[Json, Json]:
    """A Const's value is written bare; its description goes beside it if it is not that of output 0."""
    value = node.attrs.get("value")
    if node.op not in CONSTANT_OPS or "value" not in node.attrs or is_kernel:
        return _attrs(node.attrs), {}
    if not isinstance(value, Constant):
        return {**_attrs(node.attrs), "value": {"$attribute": _value(value)}}, {}
    output = node.outputs[0] if node.outputs else None
    is_like_output = isinstance(output, Tensor) and (output.dtype, output.shape) == (value.dtype, value.shape)
    attrs = {
        key: write_elements(each) if key == "value" else _value(each) for key, each in node.attrs.items()
    }
    return attrs, {} if is_like_output and not value.attrs else _constant_desc(value)


def _constant_desc(constant: Constant) -> Json:
    return {
        "dtype": _dtype(constant.dtype),
        "shape": constant.shape,
        **_present(attrs=_attrs(constant.attrs)),
    }


def _attrs(attrs: Mapping[str, Any]) -> Json:
    return {key: _value(each) for key, each in attrs.items()}


def _value(value: Any) -> Any:
    """What JSON has no notation for becomes an object with one key that starts with a dollar sign."""
    match value:
        case DTypeCode():
            return {"$dtype": int(value)}
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            return [_value(each) for each in value]
        case np.generic() | np.ndarray():
            return _value(value.tolist())
        case Mapping():
            return (
                {"$map": _attrs(value)} if any(str(key).startswith("$") for key in value) else _attrs(value)
            )
    return _object(value)


def _object(value: Any) -> Json:
    match value:
        case bytes():
            return {"$bytes": base64.b64encode(value).decode()}
        case Tagged():
            return {"$tagged": [value.kind, _value(value.value)]}
        case Constant():
            return {"$constant": {**_constant_desc(value), "value": write_elements(value)}}
        case Tensor():
            return {"$tensor": _tensor(value)}
        case _ if isinstance(value, Expr):
            return {"$expression": to_text(value)}
    raise FileError(f"An attribute of type {type(value).__name__} cannot be written.")
