"""onnxruntime's ops whose shapes can be written down as a formula, such as ``b s h -> s b 2*h``.

Ports are separated by ``;``, and ``-`` skips an input. ``...`` stands for any number of leading dims.
On the right, a dim is arithmetic on the names from the left and on attributes; any other name is a dim
that the data decides. An output has the dtype of input 0, unless it starts with ``int32:`` or, for that
of input 2, ``2:``.
"""

from functools import partial

from passes.ir import Expr
from passes.ir.expressions import parse, substitute, symbols_in
from passes.ops.dims import shape_of_rank
from passes.ops.onnx_only.borrowing import microsoft
from passes.ops.registry import Call, Dims, Operand, shape_rule

_LEADING = "..."
_FORMULAS = {
    "BiasDropout": "... -> ...; bool: ...",
    "BiasSplitGelu": "... h -> ... h//2",
    "BifurcationDetector": "-; -; ... -> tokens; ...",
    "BitmaskBiasDropout BitmaskDropout": "... -> ...; uint32: words",
    "CDist": "m k; n k -> m n",
    "DecoderAttention": "s b h -> s b h; b num_heads kept h//num_heads; b num_heads kept h//num_heads",
    "DynamicTimeWarping": "- -> int32: 2 steps",
    "EmbedLayerNormalization": "b s; -; words h -> 2: b s h; int32: b; 2: b s h",
    "EngramGate LinearAttentionGate SkipGroupNorm": "... -> ...; ...",
    "GemmaRotaryEmbedding": "-; ... -> 1: ...; 1: ...",
    "GridSample": "n c h w; n y x two -> n c y x",
    "IsAllFinite": "- -> bool:",
    "MatMulNBitsMlp": "... k -> ... N; ... k",
    "MatMulNBitsQkv": "... k -> ... Nq; ... Nkv; ... Nkv; ... k",
    "NGramHashMapping": "b s -> b s (max_ngram_size-1)*n_head_per_ngram; b max_ngram_size-1",
    "NGramRepeatBlock": "-; ... -> 1: ...",
    "QEmbedLayerNormalization": "b s; -; words h -> float32: b s h; int32: b",
    "QOrderedAttention": "b s k; -; -; -; -; -; -; k h -> b s h",
    "RemovePadding": "b s h -> tokens h; int32: b s; int32: b+1; int32: 1",
    "RestorePadding": "tokens h; b s -> b s h",
    "SkipLayerNormalization SkipSimplifiedLayerNormalization":
        "... h -> ... h; float32: ... 1; float32: ... 1; ... h",
    "Unique": "n -> found; int64: n; int64: found",
    "VarlenCausalConvWithState": "t c; -; -; -; b c k -> t c; b c k; b state_update_capacity c",
    "WordConvEmbedding": "words letters; h one window width -> 1: words h",
}  # fmt: skip


def _named_dims(call: Call, inputs: str) -> tuple[Dims, dict[str, Expr]]:
    """The leading dims, and the others by name."""
    leading: Dims = ()
    named: dict[str, Expr] = {}
    for index, pattern in enumerate(map(str.split, inputs.split(";"))):
        if pattern == ["-"]:
            continue
        names = [name for name in pattern if name != _LEADING]
        shape = shape_of_rank(call, index, len(names), None if _LEADING in pattern else len(names))
        start = len(shape) - len(names)
        leading += shape[:start]
        named = dict(zip(names, shape[start:], strict=True)) | named
    return leading, named


def _formula_shape(formula: str, call: Call) -> list[Operand]:
    inputs, outputs = formula.split("->")
    leading, named = _named_dims(call, inputs)

    def dims(word: str) -> Dims:
        if word == _LEADING:
            return leading
        for name in sorted(symbols_in(parse(word)) - named.keys()):
            named[name] = call.int_attr(name) if name in call.attrs else call.dims.unknown()
        return (substitute(parse(word), named),)

    results = []
    for output in outputs.split(";"):
        dtype, _, words = output.strip().rpartition(":")
        dtype = dtype if dtype[:1].isalpha() else call.dtype(int(dtype or 0))
        results.append(Operand(dtype, tuple(dim for word in words.split() for dim in dims(word))))
    return results


for _ops, _formula in _FORMULAS.items():
    shape_rule(*microsoft(*_ops.split()))(partial(_formula_shape, _formula))
