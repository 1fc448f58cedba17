"""What a graph is fed: the caller's arrays, or plausible seeded ones."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from passes._support.errors import Error
from passes._support.wording import did_you_mean, listed, shape_text
from passes.evaluation import seeding
from passes.evaluation.values import NoValue
from passes.ir import ROOT, UNKNOWN_RANK, Array, Expr, Graph, Node, NodeId, Shape, dtypes
from passes.ir.expressions import RELATIONS, Guard, list_text, substitute, symbol, symbols_in, to_text
from passes.ops.onnx_nodes import is_input_default
from passes.ops.structure import FED_OPS

_LOOK_UPS = ("Gather", "GatherV2", "GatherV2D", "GatherElements", "GatherNd", "onnx.GatherND")
_KEEP_ELEMENTS = frozenset({
    "Cast", "Expand", "ExpandDims", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "SqueezeV3",
    "StridedSliceV2", "Tile", "Transpose", "TransposeD", "Unsqueeze", "UnsqueezeV3",
})  # fmt: skip
_TABLES = {"onnx.EmbedLayerNormalization": {0: 2, 1: 4, 8: 3}} | {op: {1: 0} for op in _LOOK_UPS}
"""By op: the inputs that hold indices, each with the input that holds its table."""


class InputError(Error):
    """The caller's arrays do not fit the graph."""


@dataclass(frozen=True, slots=True, eq=False)
class Feed:
    """One value for each input of a graph, in origin terms."""

    arrays: Mapping[NodeId, Array | NoValue]
    names: Mapping[NodeId, str]
    sizes: Mapping[str, int]
    """Of each symbol and each unknown dim."""
    spread: seeding.Spread | None = None
    """How the elements were seeded. None for the caller's."""

    def by_name(self) -> dict[str, Array]:
        return {self.names[key]: each for key, each in self.arrays.items() if not isinstance(each, NoValue)}


def is_input(node: Node) -> bool:
    return node.op in FED_OPS and node.scope == ROOT and bool(node.outputs)


def input_nodes(graph: Graph, given: Container[str] = ()) -> list[Node]:
    """An ONNX input that has a default is a constant, unless its name is among those given."""
    return [node for node in graph.nodes if is_input(node) or (node.name in given and is_input_default(node))]


def bound(dim: Expr, sizes: Mapping[str, int]) -> int | None:
    """None unless it is a whole number at these sizes."""
    with suppress(ZeroDivisionError, Error):
        if isinstance(number := substitute(dim, sizes), int):
            return number
    return None


def broken_guards(graph: Graph, sizes: Mapping[str, int]) -> Iterator[Guard]:
    """Symbolic inference speaks only for sizes that meet its guards."""
    for guard in graph.header.guards:
        left, right = (bound(side, sizes) for side in (guard.left, guard.right))
        if left is not None and right is not None and not RELATIONS[guard.relation](left, right):
            yield guard


def _dims(node: Node) -> tuple[Expr, ...] | None:
    """Each unknown dim becomes a symbol of its own."""
    shape, symbols = node.tensors[0].model_shape, node.tensors[0].symbolic_shape
    if shape == UNKNOWN_RANK:
        return symbols
    if symbols is None or len(symbols) != len(shape):
        symbols = tuple(symbol(f"dim {axis} of {node.name}") for axis in range(len(shape)))
    return tuple(dim if dim >= 0 else name for dim, name in zip(shape, symbols, strict=True))


def given_feed(graph: Graph, arrays: Mapping[str, Any]) -> Feed:
    """The caller's arrays, by the names of the inputs. Raises `InputError` unless they fit."""
    if graph.level == "kernel":
        raise InputError("Only an operator graph takes inputs by name, and this is a kernel graph.")
    nodes = input_nodes(graph, arrays)
    names = [node.name for node in nodes]
    for name in arrays:
        if name not in names:
            hint = did_you_mean(str(name), names) or f" It takes {listed(names, 8) or 'none'}."
            raise InputError(f"The graph has no input {name!r}.{hint}")
    sizes: dict[str, int] = {}
    fed: dict[NodeId, Array | NoValue] = {}
    for node in nodes:
        if node.name not in arrays:
            raise InputError(f"The input {node.name!r} is missing. It takes {_wanted(node)}.")
        fed[node.id] = array = _typed(node, arrays[node.name])
        _bind(node, array, sizes)
    return Feed(fed, {node.id: node.name for node in nodes}, sizes)


def carried_feed(feed: Feed, graph: Graph) -> Feed:
    """The same arrays for another graph, by name or, for inputs that were renamed, in order."""
    nodes = input_nodes(graph, set(feed.names.values()))
    names = {node.id: node.name for node in nodes}
    unclaimed = {name: feed.arrays[key] for key, name in feed.names.items()}
    found = {key: unclaimed.pop(name) for key, name in names.items() if name in unclaimed}
    if len(unclaimed) == len(renamed := [key for key in names if key not in found]):
        found.update(zip(renamed, unclaimed.values(), strict=True))
    sizes: dict[str, int] = {}
    arrays: dict[NodeId, Array | NoValue] = {}
    for node in nodes:
        array = found.get(node.id, NoValue(f"only one of the graphs has the input {node.name}"))
        try:
            if not isinstance(array, NoValue):
                _bind(node, _typed(node, array), sizes)
        except InputError:
            array = NoValue(f"the two graphs take other shapes or dtypes for the input {node.name}")
        arrays[node.id] = array
    return Feed(arrays, names, sizes, feed.spread)


def _wanted(node: Node) -> str:
    dims = node.tensors[0].symbolic_shape or node.tensors[0].model_shape
    return f"{node.tensors[0].dtype} {'of any shape' if dims == UNKNOWN_RANK else list_text(dims)}"


def _typed(node: Node, given: Any) -> Array:
    """Plain lists take the input's dtype. An array must have it, since a cast would change the question."""
    try:
        array, dtype = np.array(given), dtypes.describe(node.tensors[0].dtype).numpy
    except ValueError as error:
        raise InputError(f"The input {node.name!r} is no array: {error}") from None
    if array.dtype.kind in "OSU":
        raise InputError(f"The input {node.name!r} holds no numbers. It takes {_wanted(node)}.")
    if dtype is None or array.dtype == dtype:
        return array
    if array.dtype.name == f"void{8 * dtype.itemsize}" and dtype.isbuiltin != 1:
        return array.view(dtype)  # That is how NumPy saves bfloat16 and its like.
    is_plain = not isinstance(given, np.ndarray | np.generic)
    if array.dtype.name == dtype.name or (is_plain and ("float" in dtype.name or array.dtype.kind in "iub")):
        return array.astype(dtype)
    raise InputError(f"The input {node.name!r} is {array.dtype.name}, but the graph takes {_wanted(node)}.")


def _bind(node: Node, array: Array, sizes: dict[str, int]) -> None:
    if (dims := _dims(node)) is None:
        return
    wrong = f"The input {node.name!r} has the shape {shape_text(array.shape)}, but"
    pairs = list(zip(dims, array.shape, strict=False))
    if len(dims) != array.ndim or any(isinstance(dim, int) and dim != size for dim, size in pairs):
        raise InputError(f"{wrong} the graph takes {_wanted(node)}.")
    if (items := node.tensors[0].symbolic_value) and array.dtype.kind in "iu":
        pairs += zip(items, array.ravel().tolist(), strict=False)
    for dim, size in pairs:
        if not isinstance(dim, int) and dim.is_Symbol and sizes.setdefault(dim.name, size) != size:
            raise InputError(f"{wrong} {dim.name} is {sizes[dim.name]} elsewhere in the inputs.")


class Seeder:
    """Makes inputs such as the graph's users would give it."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = input_nodes(graph)
        self._rows = {node.id: min(rows) for node in self._nodes if (rows := list(_tables(graph, node)))}
        tokens = [_dims(node) for node in self._nodes if node.id in self._rows]
        self._masks = {
            node.id for node in self._nodes if node.id not in self._rows and _is_mask(node, tokens)
        }
        self.symbols: dict[str, int] = {}
        """In the order of their first use, each with the axis that it has there."""
        for node in self._nodes:
            for axis, expr in enumerate(_expressions(node)):
                for name in sorted(symbols_in(expr)):
                    self.symbols.setdefault(name, axis)

    @property
    def takes_anything(self) -> bool:
        """Whether the inputs leave no choice that the graph could refuse, of a size or of an integer."""
        return not self.symbols and all("float" in node.tensors[0].dtype for node in self._nodes)

    def elements(self, sizes: Mapping[str, int]) -> int:
        return sum(prod(bound(dim, sizes) or 0 for dim in _dims(node) or ()) for node in self._nodes)

    def feed(self, sizes: Mapping[str, int], spread: seeding.Spread) -> Feed:
        arrays: dict[NodeId, Array | NoValue] = {}
        for node in self._nodes:
            try:
                arrays[node.id] = self._seeded(node, sizes, spread)
            except NoValue as error:
                arrays[node.id] = error
        return Feed(arrays, {node.id: node.name for node in self._nodes}, sizes, spread)

    def _seeded(self, node: Node, sizes: Mapping[str, int], spread: seeding.Spread) -> Array:
        tensor, dims = node.tensors[0], _dims(node)
        if dims is None:
            raise NoValue(f"the rank of the input {node.name} is unknown; give inputs of your own")
        shape = _numbers(dims, sizes)
        if min(shape, default=0) < 0:
            raise NoValue(f"a dim of {node.name} is negative at the sizes tried; give inputs of your own")
        # By name, because ids change when a graph is saved and loaded.
        key, dtype = (node.name, shape), seeding.seedable(node.name, tensor.dtype, shape)
        if tensor.symbolic_value is not None and len(tensor.symbolic_value) == prod(shape):
            return np.array(_numbers(tensor.symbolic_value, sizes)).astype(dtype).reshape(shape)
        if node.id in self._rows:
            return seeding.indices((key, spread), shape, dtype, self._rows[node.id])
        if node.id in self._masks:
            return seeding.mask(shape, dtype)
        if node.attrs.get("parentOpType") == "Const":  # A part of a graph gets its weights as inputs.
            return seeding.weights(key, shape, dtype, tensor.origin_format)
        return seeding.elements(key, shape, dtype, spread)


def _expressions(node: Node) -> tuple[Expr, ...]:
    return (*(_dims(node) or ()), *(node.tensors[0].symbolic_value or ()))


def _numbers(exprs: Sequence[Expr], sizes: Mapping[str, int]) -> Shape:
    numbers = []
    for expr in exprs:
        if (number := bound(expr, sizes)) is None:
            raise NoValue(f"{to_text(expr)} is no whole number at the sizes tried; give inputs of your own")
        numbers.append(number)
    return tuple(numbers)


def _is_mask(node: Node, tokens: Sequence[tuple[Expr, ...] | None]) -> bool:
    """By its name, or because it has a whole number for each token and is no index itself."""
    dims, dtype = _dims(node), node.tensors[0].dtype
    return "mask" in node.name.lower() or ("float" not in dtype and len(dims or ()) == 2 and dims in tokens)


def _tables(graph: Graph, node: Node) -> Iterator[int]:
    """The rows of each table that this input's elements are looked up in."""
    due, seen = [node.id] if "int" in node.tensors[0].dtype else [], set()
    while due:
        for use in graph.uses(due.pop()):
            reader = graph.node(use.node)
            if (table := _TABLES.get(reader.op, {}).get(use.input)) is not None:
                yield _rows(graph, reader, table)
            elif reader.op in _KEEP_ELEMENTS and use.input == 0 and reader.id not in seen:
                seen.add(reader.id)
                due.append(reader.id)


def _rows(graph: Graph, reader: Node, table: int) -> int:
    """Where the table's size is not known before it is computed, two rows are a fair bet."""
    tensor = reader.inputs[table].tensor if table < len(reader.inputs) else None
    shape = tensor.model_shape if tensor else UNKNOWN_RANK
    axis = reader.attrs.get("axis", reader.attrs.get("dim", 0))
    if reader.op == "GatherV2" and (given := graph.producer(reader, 2)) and "value" in given.attrs:
        axis = given.attrs["value"].array()
    with suppress(IndexError, TypeError, ValueError):
        rows = min(shape) if reader.op.lower().endswith("nd") else shape[np.asarray(axis).item()]
        return int(rows) if rows > 0 else 2
    return 2
