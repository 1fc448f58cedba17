"""onnxruntime's attention ops. A past or a present is ``[batch, heads, tokens, head size]``."""

from passes._support.slow_imports import sympy
from passes.ir.expressions import settle
from passes.ops.dims import floor_divide, only, shape_of_rank, with_dim
from passes.ops.onnx_only.borrowing import microsoft
from passes.ops.registry import Call, Dims, Operand, Unsupported, shape_rule


@shape_rule(*microsoft("Attention", "QAttention", "DecoderMaskedSelfAttention", "PackedAttention"))
def projecting_shape(call: Call) -> list[Operand]:
    """One matrix projects to query, key and value. The present stacks the keys on the values."""
    is_quantised, is_packed = call.op.endswith(".QAttention"), call.op.endswith("PackedAttention")
    dtype, past = (call.dtype(3), 8) if is_quantised else (call.dtype(0), 4)
    *rows, _ = shape_of_rank(call, 0, 3 - is_packed, 3 - is_packed)
    third = floor_divide(shape_of_rank(call, 1, 2, 2)[1], 3)
    _, key_width, value_width = call.ints_attr("qkv_hidden_sizes", ()) or (third,) * 3
    result = Operand(dtype, (*rows, value_width))
    if is_packed:
        return [result]
    (batch, tokens), heads = rows, call.int_attr("num_heads")
    if call.optional(past):
        earlier = shape_of_rank(call, past, 5, 5)[3]
        tokens = earlier if call.int_attr("past_present_share_buffer", 0) else earlier + tokens
    return [result, Operand(dtype, (2, batch, heads, tokens, floor_divide(key_width, heads)))]


def _by_head(call: Call, index: int, heads: int) -> Dims:
    """Ordered as a past is; also from ``[batch, tokens, hidden]`` or ``[batch, tokens, heads, n, size]``."""
    shape = shape_of_rank(call, index, 3, 5)
    if len(shape) == 4:
        return shape
    return (shape[0], heads, shape[1], shape[4] if len(shape) == 5 else floor_divide(shape[2], heads))


@shape_rule(*microsoft("MultiHeadAttention", "DecoderMaskedMultiHeadAttention"))
def multi_head_shape(call: Call) -> list[Operand]:
    """The result, the keys and the values with their past, and the scores. What is left out is packed."""
    heads, past = call.int_attr("num_heads"), 5 if "DecoderMasked" in call.op else 6
    query = _by_head(call, 0, heads)
    if not call.optional(1) and len(call.shape(0)) == 3:
        query = with_dim(query, 3, floor_divide(query[3], 3))
    key = _by_head(call, 1, heads) if call.optional(1) else query
    value = _by_head(call, 2, heads) if call.optional(2) else key
    batch, _, tokens, _ = query
    kept = seen = key[2]
    if call.optional(past):
        kept = seen = shape_of_rank(call, past, 4, 4)[2] + key[2]
        if call.optional(past + 2):
            # The past is a buffer of fixed length, and that input tells how much of it is in use.
            kept, seen = kept - key[2], only(call.sizes(past + 2), "the past's length") + key[2]
    shapes = (
        (batch, tokens, heads * value[3]),
        (batch, heads, kept, key[3]),
        (batch, heads, kept, value[3]),
        (batch, heads, tokens, seen),
    )
    return [Operand(call.dtype(0), shape) for shape in shapes]


@shape_rule(*microsoft("GroupQueryAttention", "SparseAttention"))
def grouped_shape(call: Call) -> list[Operand]:
    """Without a key, the query packs all three. A past that is long enough serves as a buffer."""
    heads, shared_heads = call.int_attr("num_heads"), call.int_attr("kv_num_heads")
    batch, tokens, hidden = shape_of_rank(call, 0, 3, 3)
    size = floor_divide(hidden, heads if call.optional(1) else heads + 2 * shared_heads)
    is_sparse = call.op.endswith("SparseAttention")
    total = only(call.sizes(7 if is_sparse else 6), "the total length")

    def present(past: int) -> Operand:
        if not call.optional(past):
            return Operand(call.dtype(0), (batch, shared_heads, total, size))
        *_, earlier, width = shape_of_rank(call, past, 4, 4)
        is_buffer = is_sparse or call.int_attr("sliding_window_cache", 0)
        kept = earlier if is_buffer else settle(sympy.Max(earlier, total))
        return Operand(call.dtype(past), (batch, shared_heads, kept, width))

    result, scores = (batch, tokens, heads * size), (batch, heads, tokens, total)
    return [Operand(call.dtype(0), result), present(3), present(4), Operand(call.dtype(0), scores)]


@shape_rule(*microsoft("RelativePositionBias"))
def position_bias_shape(call: Call) -> list[Operand]:
    lengths = (only(call.sizes(index), f"input {index}") for index in (1, 2))
    return [Operand(call.dtype(0), (1, shape_of_rank(call, 0, 2, 2)[1], *lengths))]


@shape_rule(*microsoft("GatedRelativePositionBias"))
def gated_bias_shape(call: Call) -> list[Operand]:
    """If the query is packed, the offsets of its tokens tell the batch."""
    batch, tokens = call.shape(6 if call.optional(6) else 0)[:2]
    return [Operand(call.dtype(0), (batch, call.int_attr("num_heads"), tokens, tokens))]


@shape_rule(*microsoft("PackedMultiHeadAttention"))
def packed_shape(call: Call) -> list[Operand]:
    """Without a value, the query is ``[tokens, heads, 3, size]``."""
    if call.optional(2):
        return [Operand(call.dtype(0), (shape_of_rank(call, 0, 2, 2)[0], shape_of_rank(call, 2, 2, 2)[1]))]
    tokens, heads, _, size = shape_of_rank(call, 0, 4, 4)
    return [Operand(call.dtype(0), (tokens, heads * size))]


@shape_rule(*microsoft("PagedAttention"))
def paged_shape(call: Call) -> list[Operand]:
    """The result, and the two caches, which are changed in place."""
    (tokens, hidden), heads = shape_of_rank(call, 0, 2, 2), call.int_attr("num_heads")
    size = floor_divide(hidden, heads if call.optional(1) else heads + 2 * call.int_attr("kv_num_heads"))
    caches = (Operand(each.dtype, each.shape) for each in call.inputs[3:5] if each)
    return [Operand(call.dtype(0), (tokens, heads * (call.int_attr("v_head_size", 0) or size))), *caches]


def _state(call: Call, past: int, shape: Dims) -> Operand:
    """A recurrent state is like its past. With ``state_window``, one is kept for each of the last tokens."""
    if given := call.optional(past):
        return Operand(given.dtype, given.shape)
    window = call.int_attr("state_window", 0)
    return Operand(call.dtype(0), (window, *shape) if window else shape)


@shape_rule(*microsoft("LinearAttention"))
def linear_shape(call: Call) -> list[Operand]:
    heads, shared_heads = call.int_attr("q_num_heads"), call.int_attr("kv_num_heads")
    batch, tokens, hidden = shape_of_rank(call, 0, 3, 3)
    size = floor_divide(shape_of_rank(call, 2, 3, 3)[2], shared_heads)
    state = _state(call, 3, (batch, shared_heads, floor_divide(hidden, heads), size))
    return [Operand(call.dtype(0), (batch, tokens, max(heads, shared_heads) * size)), state]


@shape_rule("onnx.CausalConvWithState", *microsoft("CausalConvWithState"))
def causal_convolution_shape(call: Call) -> list[Operand]:
    """The state holds the positions that the next call's first window reaches back to."""
    if any(call.attr(name, 0) for name in ("channels_last", "input_channels", "state_length")):
        raise Unsupported("only the plain channels-first form has a rule")
    shape, taps = shape_of_rank(call, 0, 3), shape_of_rank(call, 1, 3)[-1]
    state = _state(call, 3, (*shape[:-1], (taps - 1) * call.int_attr("dilation", 1)))
    return [Operand(call.dtype(0), shape), state]


@shape_rule(*microsoft("GatedDeltaNet"))
def delta_shape(call: Call) -> list[Operand]:
    """Without a key, the query packs all three, and the state tells the heads."""
    if not call.optional(1):
        _, heads, size, _ = shape_of_rank(call, 6, 4, 4)
        return [Operand(call.dtype(0), (*call.shape(0)[:-1], heads, size)), _state(call, 6, ())]
    *tokens, query_heads, key_size = shape_of_rank(call, 0, 3, 4)
    *_, heads, size = shape_of_rank(call, 2, 3, 4)
    batch = tokens[0] if len(tokens) == 2 else call.shape(3)[0] - 1 if call.optional(3) else None
    state = Operand("float32", (call.dims.unknown() if batch is None else batch, heads, size, key_size))
    result = (*tokens, query_heads if call.dims.expect(query_heads, ">", heads) else heads, size)
    return [Operand(call.dtype(0), result), _state(call, 6, ()) if call.optional(6) else state]
