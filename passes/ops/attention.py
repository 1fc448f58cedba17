"""ONNX's fused transformer ops, on ``[batch, heads, tokens, size]`` or ``[batch, tokens, hidden]``."""

import numpy as np

from passes.ir import Array
from passes.ops.dims import floor_divide, shape_of_rank
from passes.ops.numerics import widened
from passes.ops.registry import Call, Dims, Operand, evaluation, shape_rule

_QUERY, _KEY, _VALUE, _MASK, _PAST_KEY, _PAST_VALUE, _VALID_LENGTHS = range(7)
_HEAD_COUNTS = {_QUERY: "q_num_heads", _KEY: "kv_num_heads", _VALUE: "kv_num_heads"}


def _shape_by_head(call: Call, index: int, head_count: str) -> Dims:
    shape = shape_of_rank(call, index, 3, 4)
    if len(shape) == 4:
        return shape
    heads = call.int_attr(head_count)
    return (shape[0], heads, shape[1], floor_divide(shape[2], heads))


def _by_head(call: Call, index: int, head_count: str) -> Array:
    x, (batch, heads, tokens, size) = widened(call.value(index)), _shape_by_head(call, index, head_count)
    return x if x.ndim == 4 else x.reshape(batch, tokens, heads, size).swapaxes(1, 2)


def _like_first_input(call: Call, x: Array) -> Array:
    batch, heads, tokens, size = x.shape
    return x if len(call.shape(0)) == 4 else x.swapaxes(1, 2).reshape(batch, tokens, heads * size)


@shape_rule("onnx.Attention")
def attention_shape(call: Call) -> list[Operand]:
    """The result, the keys and the values with their past, and the scores."""
    query, key, value = (_shape_by_head(call, index, name) for index, name in _HEAD_COUNTS.items())
    call.dims.unify(query[3], key[3], "the head sizes of query and key")
    batch, heads, tokens, _ = query
    total = key[2] + (shape_of_rank(call, _PAST_KEY, 4, 4)[2] if call.optional(_PAST_KEY) else 0)
    is_by_head = len(call.shape(_QUERY)) == 4
    result = (batch, heads, tokens, value[3]) if is_by_head else (batch, tokens, heads * value[3])
    return [
        Operand(call.dtype(_QUERY), result),
        Operand(call.dtype(_KEY), (*key[:2], total, key[3])),
        Operand(call.dtype(_VALUE), (*value[:2], total, value[3])),
        Operand(call.dtype(_QUERY), (batch, heads, tokens, total)),
    ]


def _visible(call: Call, queries: int, keys: int) -> Array:
    """Which keys each query may see by position. The queries are the last of the valid tokens."""
    valid = call.value(_VALID_LENGTHS).reshape(-1, 1, 1, 1) if call.optional(_VALID_LENGTHS) else None
    past = call.shape(_PAST_KEY)[2] if call.optional(_PAST_KEY) else 0 if valid is None else valid - queries
    ahead = np.arange(keys) - (np.arange(queries)[:, None] + past)
    left = call.int_attr("left_window_size", -1)
    right = 0 if call.int_attr("is_causal", 0) else call.int_attr("right_window_size", -1)
    in_window = ((left < 0) | (ahead >= -left)) & ((right < 0) | (ahead <= right))
    return np.asarray(in_window if valid is None else in_window & (np.arange(keys) < valid))


def _bias(call: Call, queries: int, keys: int) -> Array:
    bias = np.where(_visible(call, queries, keys), 0, -np.inf)
    if not call.optional(_MASK):
        return bias
    given = call.value(_MASK)
    mask = np.where(given, 0, -np.inf) if given.dtype == bool else given.astype(np.float64)
    missing = [*[(0, 0)] * (mask.ndim - 1), (0, keys - mask.shape[-1])]
    return np.asarray(bias + np.pad(mask, missing, constant_values=-np.inf))


@evaluation("onnx.Attention")
def attention(call: Call) -> list[Array]:
    query, key, value = (_by_head(call, index, name) for index, name in _HEAD_COUNTS.items())
    if call.optional(_PAST_KEY):
        key = np.concatenate([widened(call.value(_PAST_KEY)), key], 2)
        value = np.concatenate([widened(call.value(_PAST_VALUE)), value], 2)
    keys, values = (np.repeat(each, query.shape[1] // each.shape[1], 1) for each in (key, value))
    scores = query @ keys.mT * call.attr("scale", query.shape[3] ** -0.5)
    capped = cap * np.tanh(scores / cap) if (cap := call.attr("softcap", 0.0)) > 0 else scores
    bias = _bias(call, query.shape[2], key.shape[2])
    biased = capped + bias
    powers = np.exp(biased - biased.max(-1, keepdims=True))
    # A query that may see no key gets zeros, not NaN.
    weights = np.where(np.isneginf(bias).all(-1, keepdims=True), 0, powers / powers.sum(-1, keepdims=True))
    shown = (scores, capped, biased, weights)[call.int_attr("qk_matmul_output_mode", 0)]
    return [_like_first_input(call, weights @ values), key, value, shown]


@shape_rule("onnx.RotaryEmbedding")
def rotary_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("onnx.RotaryEmbedding")
def rotary(call: Call) -> list[Array]:
    """Turns pairs of features by an angle that depends on the token's position."""
    x = _by_head(call, 0, "num_heads")
    positions = call.value(3) if call.optional(3) else ...
    cosine, sine = (widened(call.value(index))[positions][:, None] for index in (1, 2))
    width = call.int_attr("rotary_embedding_dim", 0) or x.shape[3]
    if call.int_attr("interleaved", 0):
        real, imaginary = slice(0, width, 2), slice(1, width, 2)
    else:
        real, imaginary = slice(0, width // 2), slice(width // 2, width)
    turned = x.copy()
    turned[..., real] = cosine * x[..., real] - sine * x[..., imaginary]
    turned[..., imaginary] = sine * x[..., real] + cosine * x[..., imaginary]
    return [_like_first_input(call, turned)]
