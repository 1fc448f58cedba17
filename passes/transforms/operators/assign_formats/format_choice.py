"""Which format each port of an op should have. This is a simple model, and not the original's choice."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from passes._support.wording import shape_text
from passes.engine import Declined
from passes.formats.blocks import block_size
from passes.formats.expand import axis_letters
from passes.formats.names import LETTERED, MAX_GROUPS
from passes.ir import UNKNOWN_RANK, Graph, Node, Shape, Tensor
from passes.ops import shape_rule


def _ops_like(*examples: str) -> frozenset[str]:
    """The ops that share a shape rule with one of these."""
    rules = {shape_rule.get(op) for op in examples}
    return frozenset(op for op, rule in shape_rule.by_op.items() if rule in rules)


CONVOLUTIONS = frozenset({"Conv2D", "FullyConnection", "onnx.Conv", "onnx.ConvTranspose"})
POOLS = _ops_like("Pooling", "GlobalAveragePool", "onnx.MaxPool")
BATCH_NORMS = frozenset({"BatchNorm", "BNInference", "onnx.BatchNormalization"})
MATRIX_PRODUCTS = _ops_like("MatMul")
ELEMENTWISE = _ops_like("Relu", "Add", "AddN", "Cast", "ClipByValue", "SelectV2", "onnx.Dropout") | {
    "Identity",
    "BiasAdd",
}

_CHANNELS_LAST_BY_DEFAULT = ("Conv2D", "MaxPool", "AvgPool", "BatchNorm", "BiasAdd")
_IMAGE_FORMATS = {4: "NC1HWC0", 5: "NDC1HWC0"}
_FILTER_FORMATS = {4: "FRACTAL_Z", 5: "FRACTAL_Z_3D"}
_NZ = "FRACTAL_NZ"


@dataclass(frozen=True, slots=True)
class Target:
    """How one tensor is to be stored."""

    format: str
    origin_format: str
    reshape_type: str = ""
    groups: int = 1
    c0: int | None = None


@dataclass(frozen=True, slots=True)
class Choice:
    inputs: Mapping[int, Target]
    """By index. The other inputs stay as they are."""
    output: Target
    """For output 0."""
    reason: str


def choose(node: Node, graph: Graph) -> Choice | Declined:
    """The formats for a node whose tensors have known ranks and are all stored as written."""
    inputs = {index: tensor for index, (source, tensor) in enumerate(node.inputs) if source and tensor}
    if 0 not in inputs:
        return Declined("its input 0 is not connected")
    if node.op in ELEMENTWISE:
        return _follow_producer(node, inputs, graph)
    if node.op in MATRIX_PRODUCTS:
        return _matrix_product(node, inputs)
    rank, letters = len(inputs[0].shape), _image_letters(node, inputs[0])
    if rank not in _IMAGE_FORMATS or {len(letters), len(node.tensors[0].shape)} != {rank}:
        return Declined(
            f"its input is {shape_text(inputs[0].shape)}, and only images of rank 4 or 5 are blocked", met=1
        )
    image = Target(_IMAGE_FORMATS[rank], letters)
    c0 = block_size(image.format, inputs[0].dtype)
    if node.op in CONVOLUTIONS:
        return _convolution(node, inputs, image, f"The matrix unit reads channels {c0} at a time.")
    vectors = [index for index, each in inputs.items() if len(each.shape) == 1 and node.op in BATCH_NORMS]
    return Choice(
        dict.fromkeys([0, *vectors], image), image, f"The vector unit takes channels {c0} at a time."
    )


def _image_letters(node: Node, image: Tensor) -> str:
    """The axis order that the op's shape rule assumes, so that naming the axes changes no meaning."""
    if image.origin_format in LETTERED:
        return image.origin_format
    default = "NHWC" if node.op in _CHANNELS_LAST_BY_DEFAULT else "NCHW"
    declared = node.attrs.get("data_format", default)
    if len(image.shape) == 5:
        return "NCDHW" if declared in ("NCHW", "NCDHW") else "NDHWC"
    return declared if declared in LETTERED else default


def _convolution(node: Node, inputs: Mapping[int, Tensor], image: Target, reason: str) -> Choice | Declined:
    rank, filters = len(image.origin_format), inputs.get(1)
    if filters is None or len(filters.shape) != rank:
        return Declined(f"it has no filter of rank {rank}", met=2)
    letters = filters.origin_format
    if letters not in LETTERED or len(letters) != rank:
        is_channels_first = image.origin_format.startswith("NC") or node.op != "Conv2D"
        letters = ("NCHW" if rank == 4 else "NCDHW") if is_channels_first else "HWCN"
    groups = node.attrs.get("group" if node.op.startswith("onnx.") else "groups", 1)
    outputs = filters.shape[letters.index("N")]
    if not isinstance(groups, int) or not 1 <= groups <= MAX_GROUPS or (outputs >= 0 and outputs % groups):
        return Declined(f"its {outputs} filters cannot be stored in {groups} groups", met=3)
    return Choice({0: image, 1: Target(_FILTER_FORMATS[rank], letters, groups=groups)}, image, reason)


def _matrix_product(node: Node, inputs: Mapping[int, Tensor]) -> Choice | Declined:
    if 1 not in inputs or min(len(each.shape) for each in (inputs[0], inputs[1], node.tensors[0])) < 2:
        return Declined("one of its factors is not a matrix", met=1)
    return Choice(
        {index: Target(_NZ, inputs[index].origin_format) for index in (0, 1)},
        Target(_NZ, node.tensors[0].origin_format),
        f"The matrix unit multiplies tiles of 16 by {block_size(_NZ, inputs[0].dtype)}.",
    )


def _follow_producer(node: Node, inputs: Mapping[int, Tensor], graph: Graph) -> Choice | Declined:
    result = node.tensors[0]
    offered = (_blocked_source(node, index, graph) for index in inputs)
    guide = next((each for each in offered if each and len(each.model_shape) == len(result.shape)), None)
    if guide is None:
        return Declined("no producer of a full-rank input works in a blocked format")
    origin = result.origin_format if guide.format == _NZ else guide.origin_format
    target, targets = Target(guide.format, origin, c0=guide.c0), {}
    if node.op == "BiasAdd" and guide.format != _NZ and _image_letters(node, inputs[0]) != origin:
        return Declined(f"it adds its bias along another axis than the C of {origin}", met=1)
    for index, tensor in inputs.items():
        if tensor.shape != result.shape and set(tensor.shape) <= {1}:
            continue
        if block_size(guide.format, tensor.dtype, guide.c0) != block_size(
            guide.format, result.dtype, guide.c0
        ):
            return Declined(f"{tensor.dtype} and {result.dtype} have different block sizes", met=2)
        if (fitted := _fit(node, tensor.shape, target, is_alone=len(inputs) == 1)) is None:
            return Declined(
                f"input {index} is {shape_text(tensor.shape)} beside the result's "
                f"{shape_text(result.shape)}, and an axis that {guide.format} cuts into blocks "
                "cannot be broadcast",
                met=3,
            )
        targets[index] = fitted
    return Choice(
        targets, target, f"It works element by element, so it follows its producer into {guide.format}."
    )


def _blocked_source(node: Node, index: int, graph: Graph) -> Tensor | None:
    """What an input was before a TransData turned it back, if that is a format for activations."""
    producer = graph.producer(node, index)
    source = (
        producer.inputs[0].tensor if producer and producer.op == "TransData" and producer.inputs else None
    )
    if source is None or source.model_shape == UNKNOWN_RANK:
        return None
    rank = len(source.model_shape)
    is_image = source.origin_format in LETTERED and len(source.origin_format) == rank
    fits = (
        source.format == _IMAGE_FORMATS[rank] if is_image and source.format != _NZ else source.format == _NZ
    )
    return source if fits and rank >= 2 else None


def _fit(node: Node, shape: Shape, target: Target, *, is_alone: bool) -> Target | None:
    """The target for an operand; None unless it surely has the result's size along each blocked axis."""
    result = node.tensors[0].shape
    if target.format == _NZ:
        own, wanted = shape[-2:], result[-2:]
    else:
        if len(shape) > len(result):
            return None
        # Broadcasting lines dims up from the right, whatever the format's default for a short shape is.
        letters = target.origin_format[len(result) - len(shape) :]
        if node.op == "BiasAdd" and len(shape) == 1:
            letters = "C"
        if letters != axis_letters(target.origin_format, len(shape)):
            target = replace(target, reshape_type=letters)
        own = (dict(zip(letters, shape, strict=True)).get("C", 1),)
        wanted = (result[target.origin_format.index("C")],)
    return target if own == wanted and (is_alone or min(own) >= 0) else None
