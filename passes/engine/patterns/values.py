"""A tensor of the graph, as a condition or a replacement sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from passes._support.wording import shape_text
from passes.engine.outcomes import Declined
from passes.engine.patterns.terms import Literal, Term
from passes.ir import UNKNOWN_RANK, Array, Constant, Graph, Node, Port, Shape, Tensor, dtypes
from passes.ops import Unsupported, constant_of, stored
from passes.ops.constants import small_array
from passes.ops.onnx_nodes import is_input_default
from passes.ops.signatures import defaults_of

_MOST_COPIES = 8
_MOST_CAST_ELEMENTS = 64


class Refused(Exception):
    """Declines the match from within its condition or its replacement."""

    def __init__(self, reason: str, at: Node) -> None:
        super().__init__(reason)
        self.why = Declined(reason, at)


@dataclass(frozen=True, eq=False)
class Value(Term):
    """What a variable met. Asking for what is not known, such as the `array` of an input, declines."""

    name: str
    """The variable's."""
    port: Port
    graph: Graph = field(repr=False)

    def __str__(self) -> str:
        return f"{self.dtype} {shape_text(self.shape) if self.has_rank else 'of unknown rank'}"

    @property
    def node(self) -> Node:
        """The node that produces it."""
        return self.graph.node(self.port.node)

    @property
    def attrs(self) -> Mapping[str, Any]:
        """Of that node, with the op's defaults."""
        return {**defaults_of(self.node.op), **self.node.attrs}

    @property
    def tensor(self) -> Tensor:
        described = self.graph.output(self.port)
        return described if isinstance(described, Tensor) else Tensor.plain(dtypes.UNDEFINED, UNKNOWN_RANK)

    @property
    def dtype(self) -> str:
        return self.tensor.dtype

    @property
    def has_rank(self) -> bool:
        return self.tensor.model_shape != UNKNOWN_RANK or self.is_constant

    @property
    def shape(self) -> Shape:
        """The origin shape, with -1 for an unknown dim."""
        if self.tensor.model_shape != UNKNOWN_RANK:
            return self.tensor.model_shape
        if constant := constant_at(self.graph, self.port):
            return constant.shape
        raise Refused(f"the rank of {self.name} is not known; infer-shape may find it", self.node)

    @property
    def is_constant(self) -> bool:
        return constant_at(self.graph, self.port) is not None

    @property
    def array(self) -> Array:
        """The elements of a constant, in the origin shape."""
        if (array := array_at(self.graph, self.port)) is not None:
            return array
        if self.is_constant:
            raise Refused(f"the values of {self.name} are not known", self.node)
        origin = "is an input's default" if is_input_default(self.node) else f"comes from {self.node.op}"
        raise Refused(f"{self.name} is no constant: it {origin}", self.node)

    @property
    def number(self) -> float:
        """The only element of a constant."""
        if (array := self.array).size != 1:
            raise Refused(f"{self.name} is not one number: it is {shape_text(array.shape)}", self.node)
        return int(array.item()) if array.dtype.kind in "iub" else float(array.item())

    @property
    def reduced_axes(self) -> list[int]:
        """Of a reduction: its axes as sorted negative numbers. Only other spellings need the input's rank."""
        x, axes = (
            port and Value(f"input {at} of {self.name}", port, self.graph)
            for at, port in enumerate(map(self.node.source, (0, 1)))
        )
        named = axes.array.ravel().tolist() if axes else self.attrs.get("axes", ())
        if x is None or (not named and self.attrs.get("noop_with_empty_axes")):
            return []
        return sorted({each if each < 0 else each - len(x.shape) for each in named or range(len(x.shape))})

    def with_array(self, array: Array) -> Term:
        """For a replacement: a new constant with this tensor's dtype and origin format."""
        return Literal(Constant.of(array, self.dtype).array(), self.tensor.origin_format)


def constant_at(graph: Graph, port: Port) -> Constant | None:
    """Also behind an Identity, by which exporters share equal weights, and behind a Cast of a few numbers."""
    node, casts = graph.node(port.node), []
    for _ in range(_MOST_COPIES):
        if node.op not in ("Identity", "Cast") or not node.outputs or not (source := node.source(0)):
            break
        casts += [node.tensors[0].dtype] * (node.op == "Cast")
        node, port = graph.node(source.node), source
    uses = () if is_input_default(node) else graph.uses(node)
    constant = constant_of(graph, graph.node(uses[0].node), uses[0].input) if uses else None
    for dtype in reversed(casts):
        array = small_array(constant, _MOST_CAST_ELEMENTS)
        if array is None or dtypes.describe(dtype).numpy is None:
            return None
        constant = Constant.of(array, dtype)
    return constant


def array_at(graph: Graph, port: Port) -> Array | None:
    constant, tensor = constant_at(graph, port), graph.output(port)
    if constant is None or (array := constant.array()) is None:
        return None
    try:
        return stored.to_origin(array, tensor) if isinstance(tensor, Tensor) else array
    except Unsupported:
        return None
