"""A tensor of a running graph: what is known of it, and how its elements can be had again."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from passes import ops
from passes._support.errors import Error
from passes.formats.names import keeps_order
from passes.ir import Array, Node, Shape, Tensor, is_known
from passes.ops import stored


class Guess(NamedTuple):
    """Why elements were seeded, and not read or computed."""

    kind: Literal["no evaluation", "invalid node", "missing weight", "equal weight"]
    node: str
    reason: str


class NoValue(Error):
    """A tensor cannot be had. The message names the obstacle, and what would remove it."""

    def __init__(self, reason: str, guess: Guess | None = None) -> None:
        super().__init__(reason)
        self.guess = guess
        """Set if elements would have been seeded, had their shape been known."""


class Stored(NamedTuple):
    """Elements as an edge holds them, really packed."""

    array: Array
    origin_shape: Shape
    """A blocked format pads its dims, so the array alone does not tell them."""
    guess: Guess | None = None
    misdeclared: Shape | None = None
    """The wrong shape that an ONNX file declares for them. A reader that repeats it asks for no reshape."""

    @classmethod
    def packed(cls, origin: Array, tensor: Tensor, guess: Guess | None = None) -> "Stored":
        return cls(stored.from_origin(origin, tensor), origin.shape, guess)

    def described(self, tensor: Tensor) -> Tensor:
        """A description of these elements, with the dims that it leaves open filled in."""
        if keeps_order(tensor) and tensor.model_shape == self.misdeclared:
            return replace(tensor, shape=self.origin_shape, origin_shape=None)
        if keeps_order(tensor) or is_known(tensor.model_shape):
            return tensor
        if len(tensor.model_shape) != len(self.origin_shape):
            return tensor
        return replace(tensor, shape=self.array.shape, origin_shape=self.origin_shape)

    def unpacked(self, tensor: Tensor | None) -> Array:
        """The elements as one end of an edge means them, or as they lie if their order is not established."""
        if tensor is None:
            return self.array
        try:
            return stored.to_origin(self.array, self.described(tensor))
        except (Error, ops.Unsupported, ValueError):
            return stored.fitted(self.array, tensor.shape)


Blank = Literal["", "zero", "NaN", "Inf"]
"""What a tensor is filled with, if it has no other elements than that and zeros."""
Recipe = Callable[[Node, Sequence[Stored | None]], Sequence[Stored]]
"""Gives a node's outputs from its inputs, and always the same ones."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Value:
    """One output of one node. It holds no elements: the `Store` has them, or computes them again."""

    digest: bytes
    """Of the elements. Two values are equal, bit for bit, if their digests are."""
    dtype: str
    origin_shape: Shape
    guess: Guess | None
    blank: Blank
    node: Node
    output: int
    recipe: Recipe
    inputs: tuple["Value | None", ...]
    depth: int
    """Greater than that of every input."""
    varies: bool
    """Whether it depends on the elements of the graph's inputs."""
    rests_on: Guess | None
    """A guess among it and all that it was computed from: the first invalid node, or else the first."""


def digest_of(array: Array, *context: object) -> bytes:
    digest = hashlib.sha256(repr((array.dtype.name, array.shape, context)).encode())
    digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.digest()


def blank_of(array: Array) -> Blank:
    flat = array.reshape(-1)
    # The first few elements nearly always settle it.
    if not flat.size or _has_numbers(flat[:8]) or _has_numbers(flat):
        return ""
    if np.isnan(flat).any():
        return "NaN"
    if not flat.any():
        return "zero"
    # An attention mask of 0 and -inf is no overflow: which element has which is its content.
    return "" if not flat.all() and not (flat > 0).any() else "Inf"


def _has_numbers(array: Array) -> bool:
    return bool((np.isfinite(array) & (array != 0)).any())


def is_float(array: Array) -> bool:
    return "float" in array.dtype.name or array.dtype.kind == "c"
