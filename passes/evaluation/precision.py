"""A value as it comes out in float64. How far the real one is from that shows what rounding does to it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import ml_dtypes
import numpy as np

from passes import ops
from passes.evaluation import nodes, seeding
from passes.evaluation.kernels import nested
from passes.evaluation.store import Store
from passes.evaluation.values import Stored, Value
from passes.formats.blocks import block_size
from passes.formats.names import keeps_order
from passes.ir import Array, Input, Node, Tensor


def in_float64(store: Store, value: Value, inputs: Sequence[Value | None]) -> Value:
    """The value, computed again from these inputs. A Cast still rounds, because that is what it means."""
    if value.guess or "float" not in value.dtype or not any(inputs):
        return value
    meaning = "float64", nodes.meaning_of(value.node), value.output
    return store.derive(value.node, meaning, partial(_recipe, output=value.output), [*inputs, value])[0]


def widened(tensor: Tensor | None) -> Tensor | None:
    """The same layout, for elements of float64."""
    if tensor is None or "float" not in tensor.dtype:
        return tensor
    c0 = tensor.c0 if keeps_order(tensor) else block_size(tensor.format, tensor.dtype, tensor.c0)
    return replace(tensor, dtype="float64", c0=c0)


def epsilon(array: Array) -> float:
    return float(ml_dtypes.finfo(array.dtype).eps)  # type: ignore[no-untyped-call]


def _recipe(node: Node, given: Sequence[Stored | None], output: int) -> list[Stored]:
    *inputs, plain = given
    assert plain is not None
    if plain.array.dtype != np.float64:
        ports = tuple(Input(source, widened(tensor)) for source, tensor in node.inputs)
        wide = replace(node, inputs=ports, outputs=tuple(filter(None, map(widened, node.tensors))))
        wide = replace(wide, kernel=node.kernel and nested.in_float64(node.kernel))
        with suppress(ops.Unsupported, ops.Invalid):
            result = nodes.evaluated(wide, [each and _upcast(each) for each in inputs])[output]
            if result.array.shape == plain.array.shape:
                return [result._replace(misdeclared=plain.misdeclared)]
    return [plain._replace(array=_disturbed(plain.array))]


def _upcast(given: Stored) -> Stored:
    return (
        given._replace(array=given.array.astype(np.float64)) if "float" in given.array.dtype.name else given
    )


def _disturbed(array: Array) -> Array:
    """Where no wider arithmetic is to be had, as in onnxruntime: the errors that a sum of products makes."""
    wide = array.astype(np.float64)
    size = np.where(np.isfinite(wide), np.abs(wide), 0)
    neighbours = np.quantile(size[size > 0], 0.25) if size.any() else 0.0
    in_sums = min(epsilon(array), float(np.finfo(np.float32).eps))
    scale = epsilon(array) / 4 * size + 4 * in_sums * (size + neighbours)
    with np.errstate(all="ignore"):
        return np.asarray(wide + scale * seeding.generator(array.shape).standard_normal(array.shape))
