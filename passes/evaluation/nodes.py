"""The outputs of one node: read from its constant, computed by us or by onnxruntime, or else seeded."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from passes import ops
from passes._support.errors import Error
from passes.evaluation import blocked_ops, onnx_runtime, seeding
from passes.evaluation.kernels.nested import run_nested
from passes.evaluation.store import Store
from passes.evaluation.values import Guess, NoValue, Stored, Value, digest_of
from passes.formats.names import keeps_order
from passes.ir import (
    UNKNOWN_RANK,
    Array,
    Constant,
    Graph,
    Input,
    Node,
    Shape,
    Tagged,
    Tensor,
    dtypes,
    is_known,
)
from passes.ir.records import updated
from passes.ops import stored
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import PREFIX, opset_of, record_of
from passes.ops.onnx_only.blocked import as_onnxruntime_sees, certain_block_size, in_blocks, is_nchwc

_RANDOM = ("Random", "Bernoulli", "Multinomial", "Dropout", "DropOut")
"""An op with such a word in its name may give other results each time, so no two of its nodes are alike."""
_GUESSED_DIM = 2
_MOST_SIZES = 64
"""No list of sizes or axes is longer, so a larger input decides no shape."""


def outputs_of(store: Store, graph: Graph, node: Node, inputs: Sequence[Value | None]) -> tuple[Value, ...]:
    if node.op in CONSTANT_OPS and node.outputs and isinstance(value := node.attrs.get("value"), Constant):
        meaning = value.fetch or node.name, value.dtype, value.shape, layout(node.tensors[0])
        return store.derive(node, meaning, _constant)
    varies = any(each and each.varies for each in inputs)
    return store.derive(node, (meaning_of(node), varies), partial(_computed, graph, varies=varies), inputs)


def input_value(store: Store, node: Node, array: Array) -> tuple[Value, ...]:
    """An input of the graph, packed as its node says."""
    meaning = digest_of(array), layout(node.tensors[0])
    return store.derive(node, meaning, lambda *_: [_packed(array, node.tensors[0], None)], is_input=True)


def origin_value(store: Store, value: Value, described: Tensor | None) -> Value:
    """The elements in origin terms. As a value of its own, a weight is unpacked once for all trials."""

    def unpacked(_: Node, inputs: Sequence[Stored | None]) -> list[Stored]:
        array = next(filter(None, inputs)).unpacked(described)
        return [Stored(array, array.shape)]

    return store.derive(value.node, ("origin", layout(described)), unpacked, [value])[0]


def unlike_weights(store: Store, value: Value) -> Value:
    """A matrix or a filter whose elements are all equal hides every order, so it gets seeded ones."""
    if value.varies or "float" not in value.dtype or sum(dim > 1 for dim in value.origin_shape) < 2:
        return value
    if value.node.op not in (*CONSTANT_OPS, "Fill"):
        return value
    meaning = "unlike", value.node.name, layout(value.node.tensors[0])
    (other,) = store.derive(value.node, meaning, _unlike, [value])
    return other if other.guess else value


def layout(tensor: Tensor | None) -> Hashable:
    """All that a description says about how elements are held."""
    if tensor is None:
        return None
    blocking = tensor.groups, tensor.c0, tensor.reshape_type
    return tensor.dtype, tensor.shape, tensor.format, tensor.model_shape, tensor.origin_format, blocking


def meaning_of(node: Node) -> Hashable:
    ends = tuple([layout(each.tensor) for each in node.inputs]), tuple(map(layout, node.tensors))
    return _function(node), ends, node.kernel


def _function(node: Node) -> tuple[object, ...]:
    """What decides a node's results in origin terms, apart from its inputs."""
    is_unique = not any(node.connected()) or _is_random(node)
    return node.op, _spelled(node.attrs), opset_of(node), node.subgraphs, node.name if is_unique else None


def _is_onnx(graph: Graph, node: Node) -> bool:
    return node.op.startswith(PREFIX) or bool(record_of(graph.header))


def _is_random(node: Node) -> bool:
    return any(word in node.op for word in _RANDOM)


def _spelled(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return tuple([(name, _spelled(value[name])) for name in sorted(value)])
    if isinstance(value, tuple | list):
        return tuple(map(_spelled, value))
    if isinstance(value, Tagged):
        return value.kind, _spelled(value.value)
    if isinstance(value, Constant) and (array := value.array()) is not None:
        return digest_of(array)
    return digest_of(value) if isinstance(value, np.ndarray) else repr(value)


def _constant(node: Node, _: Sequence[Stored | None]) -> list[Stored]:
    value, tensor = node.attrs["value"], node.tensors[0]
    if (array := value.array()) is not None:
        array = array if keeps_order(tensor) else stored.fitted(array, tensor.shape)
        return [Stored(array, array.shape if keeps_order(tensor) else tensor.model_shape)]
    guess = Guess("missing weight", node.name, f"the file does not hold the elements of {node.name}")
    shape = tensor.model_shape if is_known(tensor.model_shape) else value.shape
    return [_weights(node.name, value.dtype, shape, tensor, guess)]


def _unlike(node: Node, inputs: Sequence[Stored | None]) -> list[Stored]:
    (given,), tensor = filter(None, inputs), node.tensors[0]
    origin = given.unpacked(tensor)
    if not (origin.size and origin.flat[0] and (origin == origin.flat[0]).all()):
        return [given._replace(guess=None)]
    guess = Guess("equal weight", node.name, f"all elements of {node.name} are equal")
    return [_weights(node.name, origin.dtype.name, origin.shape, tensor, guess)]


def _weights(key: object, dtype: str, shape: Shape, tensor: Tensor, guess: Guess) -> Stored:
    kind = seeding.seedable(guess.node, dtype, shape)
    return _packed(seeding.weights(key, shape, kind, tensor.origin_format), tensor, guess)


def _packed(origin: Array, tensor: Tensor, guess: Guess | None) -> Stored:
    """Where the order of a format is not established, made-up elements will do in any."""
    with suppress(Error, ops.Unsupported, ValueError):
        return Stored.packed(origin, tensor, guess)
    if not is_known(tensor.shape):
        raise NoValue(f"the order of the elements in {tensor.format} is not known")
    return Stored(np.resize(origin, tensor.shape), origin.shape, guess)


def _computed(graph: Graph, node: Node, inputs: Sequence[Stored | None], varies: bool) -> list[Stored]:
    try:
        try:
            results = evaluated(node, inputs)
        except ops.TooLarge as error:
            raise NoValue(f"at {node.name}, {error}; set-input-shape can make it smaller") from None
        except ops.Unsupported:
            if not _is_onnx(graph, node) or node.subgraphs or node.kernel or _is_random(node):
                raise
            results = _by_onnxruntime(graph, node, inputs)
        return list(map(_against_declared, results, node.tensors)) if _is_onnx(graph, node) else results
    except ops.Invalid as error:
        guess = Guess("invalid node", node.name, f"at {node.name}, {error}")
    except ops.Unsupported as error:
        guess = Guess("no evaluation", node.name, _why_not_evaluated(graph, node, error))
    return _unknown_function(node, inputs, guess, varies)


def _why_not_evaluated(graph: Graph, node: Node, error: ops.Unsupported) -> str:
    has_evaluation = node.kernel or ops.evaluation.get(node.op)
    if _is_random(node) and not has_evaluation:
        return f"the op {node.op} of {node.name} draws at random"
    why = f" ({error})" if has_evaluation or _is_onnx(graph, node) else ""
    return f"there is no evaluation for the op {node.op} of {node.name}{why}"


def _against_declared(result: Stored, tensor: Tensor) -> Stored:
    is_wrong = is_known(tensor.model_shape) and result.origin_shape != tensor.model_shape
    return result._replace(misdeclared=tensor.model_shape) if is_wrong and keeps_order(tensor) else result


def evaluated(node: Node, inputs: Sequence[Stored | None]) -> list[Stored]:
    """By our own evaluation. It packs the outputs last, so that their true origin shapes are seen."""
    arrays = [each and each.array for each in inputs]
    described = tuple(
        Input(port.source, given.described(port.tensor)) if given and port.tensor else port
        for port, given in zip(node.inputs, inputs, strict=True)
    )
    node = updated(node, inputs=described)
    if stored.acts_on_stored(node):
        results = zip(ops.evaluate(node, arrays), node.tensors, strict=True)
        return [Stored(array, tensor.model_shape) for array, tensor in results]
    if node.kernel is None:
        origins = ops.evaluate_in_origin_terms(node, arrays, seeding.MAX_ELEMENTS)
    else:
        origins = run_nested(node, _in_origin_terms(node, inputs), 2 * seeding.MAX_ELEMENTS)
    try:
        return [Stored.packed(*pair) for pair in zip(origins, node.tensors, strict=True)]
    except (Error, ValueError) as error:
        raise ops.Unsupported(str(error).rstrip(".")) from None


def _by_onnxruntime(graph: Graph, node: Node, inputs: Sequence[Stored | None]) -> list[Stored]:
    """It takes and gives its own blocked tensors in the stored order, but in the origin's shape."""
    arrays = [
        given.array.reshape(given.origin_shape) if given and tensor and is_nchwc(tensor) else origin
        for (_, tensor), given, origin in zip(
            node.inputs, inputs, _in_origin_terms(node, inputs), strict=True
        )
    ]
    if block := certain_block_size(node):
        results = blocked_ops.evaluate(graph, node, arrays, block)
    else:
        results = onnx_runtime.evaluate(graph, as_onnxruntime_sees(node), arrays)
    return [
        Stored(in_blocks(array, tensor), array.shape) if is_nchwc(tensor) else _packed(array, tensor, None)
        for array, tensor in zip(results, node.tensors, strict=True)
    ]


def _in_origin_terms(node: Node, inputs: Sequence[Stored | None]) -> list[Array | None]:
    return [given and given.unpacked(port.tensor) for port, given in zip(node.inputs, inputs, strict=True)]


def _unknown_function(
    node: Node, inputs: Sequence[Stored | None], guess: Guess, varies: bool
) -> list[Stored]:
    """Outputs that are seeded from the op, its attributes and its inputs, so that equal nodes agree."""
    origins = _in_origin_terms(node, inputs)
    # Saving a model can raise its opset, which is no reason for other draws.
    is_drawn = _is_random(node) and node.op.startswith(PREFIX)
    key = (
        (node.op, _spelled(node.attrs), node.name) if is_drawn else _function(node),
        node.kernel and id(node.kernel),
        [None if each is None else digest_of(each) for each in origins],
    )
    results = []
    for index, (tensor, (dtype, shape)) in enumerate(
        zip(node.tensors, _foreseen(node, origins), strict=True)
    ):
        if shape == UNKNOWN_RANK or dtypes.describe(dtype).numpy is None:
            raise NoValue(guess.reason, guess)
        shape = tuple(dim if dim >= 0 else _GUESSED_DIM for dim in shape)
        if varies:
            origin = seeding.elements(
                (key, index), shape, seeding.seedable(node.name, dtype, shape), "signed"
            )
            results.append(_packed(origin, tensor, guess))
        else:
            results.append(_weights((key, index), dtype, shape, tensor, guess))
    return results


def _foreseen(node: Node, origins: Sequence[Array | None]) -> list[tuple[str, Shape]]:
    """As the shape rule gives them, or else as the node declares them."""
    declared = [(each.dtype, each.model_shape) for each in node.tensors]
    small = [each if each is not None and each.size <= _MOST_SIZES else None for each in origins]
    try:
        ruled = ops.infer(ops.sized_by(node, origins), small)
    except (ops.Unsupported, ops.Invalid):
        return declared
    return [
        (rule.dtype, rule.shape) if rule.shape is not None and is_known(rule.shape) else own
        for rule, own in zip(ruled, declared, strict=True)
    ]
