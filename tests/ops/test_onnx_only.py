"""The rules of ops without an evaluation of ours, against what onnxruntime really gives."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

from passes import ops
from tests.ops.oracle import compare, inferred, real_tensors, undeclared

MS, NCHWC, ML = "com.microsoft", "com.microsoft.nchwc", "ai.onnx.ml"


def f(*shape):
    return np.ones(shape, np.float32)


def u8(*shape):
    return np.ones(shape, np.uint8)


def i32(*shape):
    return np.zeros(shape, np.int32)


def case(op, *inputs, outputs=1, domain=MS, **attrs):
    """Outputs are a count, or a flag for each."""
    names = ["" if each is None else f"x{at}" for at, each in enumerate(inputs)]
    wanted = [1] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{at}" if is_wanted else "" for at, is_wanted in enumerate(wanted)]
    feeds = {name: np.asarray(each) for name, each in zip(names, inputs, strict=True) if name}
    return pytest.param(helper.make_node(op, names, results, domain=domain, **attrs), feeds, id=op)


def leaf(kind):
    return {f"{kind}_{name}ids": (0,) for name in ("tree", "node", "")} | {f"{kind}_weights": (1.0,)}


def model_of(nodes, feeds):
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(each.dtype), each.shape)
        for name, each in feeds.items()
    ]
    graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name=nodes[-1].output[0])])
    opsets = [helper.make_opsetid(*each) for each in {"": 21, MS: 1, NCHWC: 1, ML: 3}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


Q = (f(), u8())
IMAGE, LAST, TOKENS = f(2, 4, 9, 7), u8(2, 9, 7, 4), f(2, 5, 8)
WINDOW = {"kernel_shape": (3, 2), "strides": (2, 1), "pads": (1, 0, 1, 1)}
PAST = f(2, 2, 3, 8)
GROUPS = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
STUMP = {f"nodes_{name}ids": (0,) for name in ("tree", "node", "feature", "truenode", "falsenode")}
STUMP |= {"nodes_modes": ("LEAF",), "nodes_values": (0.0,)}
CASES = [
    *(case(op, TOKENS) for op in ("Gelu", "FastGelu", "QuickGelu", "Trilu")),
    case("BiasGelu", TOKENS, f(8)),
    case("Inverse", np.eye(3, dtype=np.float32)),
    case("RotaryEmbedding", TOKENS, np.zeros((2, 5), np.int64), f(9, 2), f(9, 2)),
    case("QuantizeLinear", TOKENS, f(), np.int16(0)),
    case("DequantizeLinear", LAST, *Q),
    case("DynamicQuantizeLinear", TOKENS, outputs=3, domain=""),
    *(case(op, LAST, *Q, *Q) for op in ("QLinearSigmoid", "QLinearLeakyRelu")),
    case("QLinearSoftmax", LAST, *Q, *Q, opset=13),
    *(case(op, u8(2, 1, 3), *Q, u8(5, 1), *Q, *Q) for op in ("QLinearAdd", "QLinearMul")),
    case("QLinearWhere", np.ones((2, 1, 1), bool), u8(3, 1), *Q, u8(4), *Q, *Q),
    case("QLinearConcat", *Q, u8(2, 3), *Q, u8(2, 4), *Q, axis=-1),
    case("MatMulInteger", u8(2, 5, 8), u8(8, 3), domain=""),
    case("MatMulInteger16", np.ones((5, 8), np.int16), np.ones((8, 3), np.int16)),
    case("QLinearMatMul", u8(2, 5, 8), *Q, u8(8, 3), *Q, *Q, domain=""),
    case("MatMulIntegerToFloat", u8(2, 5, 8), u8(8, 3), f(), f()),
    case("DynamicQuantizeMatMul", TOKENS, u8(8, 3), f()),
    case("QGemm", u8(8, 5), *Q, u8(3, 8), *Q, transA=1, transB=1),
    case("QGemm", u8(5, 8), *Q, u8(8, 3), *Q, None, *Q),
    case("MatMulNBits", f(2, 5, 32), u8(3, 2, 8), f(6), K=32, N=3, bits=4, block_size=16),
    case("MatMulBnb4", f(2, 5, 32), u8(48), f(6), K=32, N=3, block_size=16, quant_type=1),
    case("GatherBlockQuantized", u8(7, 16), i32(2, 5), f(7, 2), block_size=16),
    case("GatherBlockQuantized", u8(7, 16), i32(2, 5), f(7, 1), block_size=16, bits=8),
    case("FusedGemm", f(5, 8), f(3, 8), f(3), transB=1, activation="Relu"),
    case("FusedMatMul", f(2, 8, 5), f(3, 8), transA=1, transB=1),
    case("FusedMatMul", f(5, 2, 6, 8), f(3, 2, 6, 8), transBatchA=1, transBatchB=1, transB=1),
    case("FusedMatMul", f(8), f(8, 3), transA=1),
    case("TransposeMatMul", TOKENS, f(3, 8), transB=1),
    case("FusedConv", IMAGE, f(6, 2, 3, 2), group=2, activation="Relu", **WINDOW),
    case("ConvInteger", u8(2, 4, 9, 7), u8(6, 4, 3, 2), domain="", **WINDOW),
    case("QLinearConv", u8(2, 4, 9), *Q, u8(6, 4, 3), *Q, *Q, domain="", dilations=(2,)),
    case("QLinearConv", LAST, *Q, u8(6, 4, 3, 2), *Q, *Q, channels_last=1, **WINDOW),
    case("LpPool", IMAGE, domain="", **WINDOW),
    case("NhwcMaxPool", LAST, **WINDOW),
    *(case("QLinearAveragePool", LAST, *Q, *Q, channels_last=last, **WINDOW) for last in (0, 1)),
    *(case("QLinearGlobalAveragePool", LAST, *Q, *Q, channels_last=n) for n in (0, 1)),
    case("GatherND", IMAGE, i32(2)),
    case("ExpandDims", TOKENS, np.int32(-1)),
    case("Pad", f(2, 3), np.array([0, 1, 2, 3])),
    *(
        case(op, TOKENS, f(1, 5, 8), f(8), outputs=(1, 0, 0, 1))
        for op in ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization")
    ),
    case("SimplifiedLayerNormalization", TOKENS, f(8), outputs=2, domain=""),
    case("EmbedLayerNormalization", i32(2, 5), None, f(9, 8), f(7, 8), None, f(8), f(8), i32(2, 5),
         outputs=3),
    case("Attention", TOKENS, f(8, 20), f(20), num_heads=2, qkv_hidden_sizes=(4, 4, 12)),
    case("Attention", TOKENS, f(8, 12), f(12), num_heads=2, outputs=2),
    case("Attention", TOKENS, f(8, 12), f(12), None, f(2, 2, 2, 3, 2), num_heads=2, outputs=2),
    case("QAttention", u8(2, 5, 8), u8(8, 12), f(12), f(), f(), *[None] * 3, f(2, 2, 2, 3, 2), num_heads=2,
         outputs=2),
    case("MultiHeadAttention", TOKENS, f(2, 7, 8), f(2, 7, 12), num_heads=2, outputs=3),
    case("MultiHeadAttention", TOKENS, f(2, 2, 7, 4), f(2, 2, 7, 4), num_heads=2),
    case("MultiHeadAttention", *[f(2, 5, 16)] * 3, None, None, None, PAST, PAST, num_heads=2, outputs=3),
    case("DecoderMaskedMultiHeadAttention", *[f(2, 1, 16)] * 3, None, None, PAST, PAST, np.int32([1]),
         num_heads=2, past_present_share_buffer=1, outputs=3),
    case("GroupQueryAttention", f(1, 5, 32), *[f(1, 5, 16)] * 2, None, None, np.int32([4]), np.int32(5),
         **GROUPS),
    case("GroupQueryAttention", f(2, 1, 64), None, None, PAST, PAST, np.int32([3, 3]), np.int32(4), **GROUPS),
    case("GroupQueryAttention", f(2, 1, 64), None, None, PAST, PAST, np.int32([1, 1]), np.int32(2), **GROUPS),
    case("LSTM", TOKENS, f(2, 12, 8), f(2, 12, 3), hidden_size=3, direction="bidirectional", outputs=3,
         domain=""),
    case("GRU", TOKENS, f(1, 9, 8), f(1, 9, 3), hidden_size=3, outputs=2, domain=""),
    case("RNN", TOKENS, f(1, 3, 8), f(1, 3, 3), hidden_size=3, outputs=2, domain=""),
    case("DynamicQuantizeLSTM", TOKENS, u8(1, 8, 12), u8(1, 3, 12), *[None] * 5, f(1), u8(1), f(1), u8(1),
         hidden_size=3, outputs=3),
    case("STFT", f(2, 50, 1), np.int64(4), f(9), domain=""),
    case("AffineGrid", f(2, 2, 3), np.array([2, 3, 5, 4]), domain=""),
    case("GridSample", IMAGE, f(2, 3, 5, 2)),
    case("CropAndResize", IMAGE, f(3, 4), i32(3), np.int32([5, 6])),
    case("CDist", f(3, 4), f(5, 4), metric="euclidean"),
    case("Conv", f(2, 3, 9, 7), f(16, 3, 3, 2), domain=NCHWC, **WINDOW),
    *(case(op, f(2, 16, 9, 7), domain=NCHWC, **WINDOW) for op in ("MaxPool", "AveragePool")),
    *(case(op, f(2, 16, 9, 7), domain=NCHWC) for op in ("GlobalMaxPool", "GlobalAveragePool")),
    case("Upsample", f(2, 16, 9, 7), domain=NCHWC, scales=(1, 1, 2, 3)),
    *(case("ReorderOutput", f(2, 16, 9, 7), domain=NCHWC, channels=11, channels_last=n) for n in (0, 1)),
    case("Scaler", f(5, 2), domain=ML, scale=(1.0,), offset=(0.0,)),
    case("Normalizer", f(5, 2), domain=ML, norm="L1"),
    case("Imputer", f(5, 2), domain=ML, imputed_value_floats=(1.0,), replaced_value_float=0.0),
    case("LinearRegressor", f(5, 2), domain=ML, coefficients=(1.0,) * 6, targets=3),
    case("FeatureVectorizer", f(5, 2), f(5, 3), domain=ML, inputdimensions=(2, 3)),
    *(case("ArrayFeatureExtractor", x, np.array([0, 1, 1]), domain=ML) for x in (f(5, 2), f(4))),
    case("SVMClassifier", f(5, 2), domain=ML, classlabels_ints=(0, 1, 2, 3), vectors_per_class=(1,) * 4,
         support_vectors=(1.0,) * 8, coefficients=(1.0,) * 12, rho=(0.0,) * 6, kernel_params=(1.0, 0.0, 3.0),
         outputs=2),
    case("MeanVarianceNormalization", IMAGE, domain=""),
    case("DFT", f(2, 9, 1), None, np.int64(1), domain="", onesided=1),
    case("HannWindow", np.int64(7), domain=""),
    case("AttnLSTM", TOKENS, f(1, 12, 12), f(1, 12, 3), *[None] * 5, f(1, 3, 6), f(1, 4, 6), f(1, 6),
         f(5, 7, 4), hidden_size=3, outputs=3),
    *(case(op, TOKENS) for op in ("SampleOp", "MurmurHash3")),
    case("BranchwiseRMSNorm", TOKENS, num_branches=2),
    case("GatedAdd", TOKENS, TOKENS, f(2, 5, 1)),
    case("EngramGate", f(2, 5, 3, 8), f(2, 5, 3, 8), TOKENS, *[f(3, 8)] * 3, outputs=2),
    case("HyperConnectionPostMix", f(2, 5, 3, 8), TOKENS, f(2, 5, 3)),
    case("LinearAttentionGate", TOKENS, f(8), f(8), TOKENS, outputs=2),
    case("LinearAttention", TOKENS, f(2, 5, 4), f(2, 5, 6), q_num_heads=4, kv_num_heads=2,
         update_rule="linear", outputs=2),
    case("CausalConvWithState", TOKENS, f(5, 1, 3), dilation=2, outputs=2),
    case("CausalConvWithState", TOKENS, f(5, 1, 3), None, f(2, 5, 2), outputs=2),
    case("VarlenCausalConvWithState", f(5, 4), f(4, 1, 3), np.int32([0, 2, 5]), None, f(2, 4, 2), outputs=2),
    case("NGramHashMapping", i32(2, 5), np.int32([1, 3, 5]), np.int32([7] * 4), max_ngram_size=3,
         n_head_per_ngram=2, pad_id=0, outputs=2),
    case("NGramRepeatBlock", np.zeros((2, 5), np.int64), f(2, 9), ngram_size=2),
    case("WordConvEmbedding", i32(2, 5) + 1, f(6, 1, 2, 3), f(6), f(9, 3)),
    case("ConvTransposeWithDynamicPads", IMAGE, f(4, 3, 3, 2), np.array([1, 0, 2, 1]), strides=(2, 1)),
    case("UnfoldTensor", IMAGE, dim=2, size=3, step=2),
    case("Range", np.int32(2), np.int32(9)),
    case("HyperConnectionPreMix", f(2, 5, 3, 8), f(2, 5, 3)),
    case("HyperConnectionPreMix", TOKENS, f(2, 5, 2), num_branches=2),
    case("MoEGroupRouter", TOKENS, f(8), n_group=2, topk_group=1, top_k=2),
    case("GatedDeltaNet", f(2, 5, 2, 8), f(2, 5, 2, 8), f(2, 5, 4, 6), update_rule="linear", outputs=2),
    case("GatedDeltaNet", f(5, 2, 8), f(5, 2, 8), f(5, 4, 6), np.int32([0, 2, 5]), update_rule="linear",
         outputs=2),
    case("GatedDeltaNet", f(2, 5, 56), *[None] * 5, f(2, 4, 6, 8), update_rule="linear", outputs=2),
    case("Col2Im", f(2, 12, 6), np.array([3, 5]), np.array([2, 3]), domain=""),
    case("MaxUnpool", IMAGE, np.zeros(IMAGE.shape, np.int64), domain="", **WINDOW),
    case("CenterCropPad", IMAGE, np.array([3, 11]), domain="", axes=(-1, 1)),
    case("BitShift", u8(2, 1), u8(3), domain="", direction="LEFT"),
    case("TreeEnsembleRegressor", f(5, 2), domain=ML, n_targets=3, **STUMP, **leaf("target")),
    case("TreeEnsembleClassifier", f(5, 2), domain=ML, classlabels_int64s=(0, 1, 2), **STUMP, **leaf("class"),
         outputs=2),
    # These have no rule of ours.
    case("Hardmax", TOKENS, domain=""),
    case("GridSample", IMAGE, f(2, 3, 5, 2), domain=""),
    case("Binarizer", f(5, 2), domain=ML),
]  # fmt: skip


@pytest.mark.parametrize(("node", "feeds"), CASES)
def test_shapes_and_dtypes_are_those_of_onnxruntime(node, feeds):
    model = model_of([node], feeds)
    real = real_tensors(model, feeds)
    small = [name for name, each in feeds.items() if each.ndim < 2 and each.dtype.kind == "i"]
    for symbolic in ((), feeds):
        bare, sizes = undeclared(model, feeds, symbolic=symbolic, constant=small)
        graph = inferred(bare, sizes)
        assert compare(graph, real, sizes) == ([], [])
    (read,) = (each for each in graph.nodes if each.op.startswith("onnx."))
    values = [feeds.get(name) for name in node.input]
    results = zip(node.output, ops.infer(ops.sized_by(read, values), values), strict=True)
    assert {name: (each.dtype, each.shape) for name, each in results if name} == {
        name: (each.dtype.name, each.shape) for name, each in real.items()
    }


def parsed(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> g {text}')


def shapes_of(text):
    """Checked against onnxruntime at n = 5."""
    model, feeds = parsed(text), {"x": f(5, 6), "at": np.array(1)}
    graph = inferred(model)
    assert compare(graph, real_tensors(model, feeds), {"n": 5})[0] == []
    return {each.name: str(each.symbolic_shape) for node in graph.nodes for each in node.tensors}


def test_tensors_keep_their_shapes_through_sequences_and_optionals():
    shapes = shapes_of("""(float[n,6] x, int64 at) => (float[] first) <int64 four = {4}, int64 last = {-1}> {
        parts = SplitToSequence <axis = 1> (x, four)
        first = SequenceAt (parts, last)
        either = SequenceAt (parts, at)
        more = SequenceInsert (parts, x)
        joined = ConcatFromSequence <axis = 1> (more)
        fewer = SequenceErase (more)
        again = ConcatFromSequence <axis = -1> (fewer)
        rows = SplitToSequence <keepdims = 0> (x)
        row = SequenceAt (rows, at)
        stacked = ConcatFromSequence <axis = 1, new_axis = 1> (rows)
        maybe = Optional (x)
        surely = OptionalGetElement (maybe)
    }""")
    names = ("first", "joined", "again", "row", "surely")
    assert [shapes[name] for name in names] == ["(n, 2)", "(n, 12)", "(n, 6)", "(6,)", "(n, 6)"]
    assert shapes["either"].startswith("(n, u")
    assert shapes["stacked"].startswith("(6, u")


def test_a_node_that_onnx_refuses_is_left_without_shapes():
    graph = inferred(parsed("(float[2,3] x) => (float[] y) { y = Det (x) }"))
    assert graph.node("y").tensors[0].symbolic_shape is None


def test_a_rule_does_not_claim_a_namesake_from_another_domain():
    model = model_of([helper.make_node("FusedMatMul", ["x", "x"], ["y"], domain="mine")], {"x": f(2, 2)})
    assert inferred(model).node("y").tensors[0].symbolic_shape is None


@pytest.mark.parametrize(
    ("node", "feeds"),
    [
        case("Unique", f(5), outputs=3),
        case("DynamicTimeWarping", f(3, 4)),
        case("BifurcationDetector", *[np.array([1, 2, 3])] * 2, np.array([0]), outputs=2),
        case(
            "Tokenizer", np.array(["a b", "c"], object), mark=0, mincharnum=1, pad_value="", separators=[" "]
        ),
    ],
)
def test_a_dim_that_the_data_decides_gets_a_symbol(node, feeds):
    model = model_of([node], feeds)
    missing, open_ = compare(inferred(model), real_tensors(model, feeds), {})
    assert (missing, open_) == ([], ["y0"])


WITHOUT_A_CPU_KERNEL = [
    case("BiasSplitGelu", TOKENS, f(8)),
    case("BiasAdd", TOKENS, f(8), TOKENS),
    case("GroupNorm", IMAGE, f(7), f(7), groups=1, activation=0),
    case("SkipGroupNorm", IMAGE, f(7), f(7), IMAGE, groups=1, activation=0, outputs=2),
    case("RestorePadding", f(7, 8), i32(2, 5)),
    case("PackedAttention", f(7, 8), f(8, 12), f(12), i32(2, 5), i32(3), num_heads=2),
    case("PackedMultiHeadAttention", f(7, 8), f(7, 8), f(7, 6), None, i32(2, 5), i32(3), num_heads=2),
    case("PackedMultiHeadAttention", f(7, 2, 3, 4), None, None, None, i32(2, 5), i32(3), num_heads=2),
    case("GatedRelativePositionBias", TOKENS, f(8), f(1, 2, 5, 5), f(4, 6), f(6), f(1, 2, 1, 1), num_heads=2),
    case("LongformerAttention", TOKENS, f(8, 24), f(24), num_heads=2, window=1),
    case("PagedAttention", f(7, 16), f(7, 8), f(7, 8), PAST, PAST, num_heads=2, kv_num_heads=1),
]


@pytest.mark.parametrize(("node", "feeds"), WITHOUT_A_CPU_KERNEL)
def test_shapes_are_those_that_onnxruntime_infers(node, feeds):
    model = model_of([node, helper.make_node("Identity", ["x0"], ["copy"])], feeds)
    graph = SymbolicShapeInference.infer_shapes(model).graph
    expected = {
        each.name: np.empty([dim.dim_value for dim in each.type.tensor_type.shape.dim])
        for each in graph.value_info
        if each.name in node.output
    }
    assert expected.keys() == set(node.output)
    assert compare(inferred(model), expected, {}) == ([], [])


@pytest.mark.parametrize(
    ("op", "filters"), [("NhwcConv", f(6, 3, 2, 4)), ("NhwcFusedConv", f(6, 4, 3, 2))], ids=["last", "first"]
)
def test_the_two_channels_last_convolutions_differ_in_their_filters(op, filters):
    node, feeds = case(op, f(2, 9, 7, 4), filters, **WINDOW).values
    assert inferred(model_of([node], feeds)).node("y0").tensors[0].symbolic_shape == (2, 5, 7, 6)


def test_an_output_that_a_rule_does_not_know_costs_the_others_nothing():
    node, feeds = case("CausalConvWithState", TOKENS, f(5, 1, 3), outputs=3).values
    tensors = inferred(model_of([node], feeds)).node("y0").tensors
    assert [each.symbolic_shape for each in tensors] == [(2, 5, 8), (2, 5, 2), None]
