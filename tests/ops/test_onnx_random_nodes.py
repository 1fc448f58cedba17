"""Random nodes of the ops with the most arithmetic, held against onnxruntime in shape and value."""

import os
import random

import numpy as np
import pytest
from onnx import ValueInfoProto, helper, numpy_helper

import passes
from passes.files import onnx_model
from tests.ops.oracle import compare, inferred, real_tensors, undeclared

TRIES = int(os.environ.get("RANDOM_NODES", "20"))
PAD_MODES = ("NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def ints(rng, low, high, count):
    return [rng.randint(low, high) for _ in range(count)]


def image(rng):
    return (1, 2, *ints(rng, 4, 11, rng.choice((1, 2, 2))))


def window(rng, rank):
    sizes, mode = ints(rng, 1, 3, rank), rng.choice(PAD_MODES)
    attrs = {"kernel_shape": sizes, "strides": ints(rng, 1, 3, rank), "auto_pad": mode}
    if mode == "NOTSET":
        attrs |= {"pads": [rng.randrange(size) for size in sizes * 2], "dilations": ints(rng, 1, 2, rank)}
    return attrs


def pool(rng):
    """Leaves out the two corners in which onnxruntime departs from ONNX."""
    shape, op = image(rng), rng.choice(("MaxPool", "AveragePool"))
    attrs = window(rng, len(shape) - 2) | {"ceil_mode": rng.randint(0, 1)}
    if "SAME" in attrs["auto_pad"]:
        attrs["strides"] = list(map(min, attrs["strides"], attrs["kernel_shape"]))
    if op == "AveragePool" and not attrs["ceil_mode"]:
        attrs["count_include_pad"] = rng.randint(0, 1)
    return op, shape, [], attrs


def convolution(rng):
    shape, op = image(rng), rng.choice(("Conv", "ConvTranspose"))
    attrs = window(rng, len(shape) - 2)
    if op == "ConvTranspose":
        attrs["output_padding"] = [rng.randrange(stride) for stride in attrs["strides"]]
    filters = np.random.default_rng(0).random((2, 2, *attrs["kernel_shape"]), np.float32)
    return op, shape, [filters], attrs


def resize(rng):
    shape = (1, 1, *ints(rng, 2, 12, 2))
    attrs = {
        "mode": rng.choice(("nearest", "nearest", "linear", "cubic")),
        "nearest_mode": rng.choice(("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")),
        "coordinate_transformation_mode": rng.choice(
            ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
        ),
    }
    scales = np.float32([1, 1, *rng.choices((0.5, 0.6, 0.7, 0.9, 1, 1.6, 5 / 3, 2, 2.3, 3), k=2)])
    sizes = np.array([1, 1, *ints(rng, 1, 15, 2)])
    return "Resize", shape, rng.choice(([None, scales], [None, None, sizes])), attrs


def slice_(rng):
    places = (*range(-8, 9), -99, 99, -(2**63) + 1, 2**63 - 1, 2**31 - 1, -(2**31))
    start, end, step = rng.choice(places), rng.choice(places), rng.choice((1, 1, 2, 3, -1, -2))
    return "Slice", (2, rng.randint(1, 7)), [np.array([each]) for each in (start, end, -1, step)], {}


def pad(rng):
    mode = rng.choice(("constant", "reflect", "edge", "wrap"))
    return "Pad", ints(rng, 5, 7, 2), [np.array(ints(rng, -1, 3, 4))], {"mode": mode}


def outcome(op, shape, constants, attrs):
    """None if onnxruntime refuses the node."""
    names = ["" if each is None else f"c{at}" for at, each in enumerate(constants)]
    weights = [numpy_helper.from_array(c, name) for name, c in zip(names, constants, strict=True) if name]
    node, x = (
        helper.make_node(op, ["x", *names], ["y"], **attrs),
        helper.make_tensor_value_info("x", 1, shape),
    )
    graph = helper.make_graph([node], "g", [x], [ValueInfoProto(name="y")], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=10)
    feeds = {"x": np.random.default_rng(1).random(shape, np.float32)}
    try:
        return model, feeds, real_tensors(model, feeds)
    except Exception:
        return None


def check(model, feeds, real):
    bare, sizes = undeclared(model, feeds, symbolic=feeds)
    assert compare(inferred(bare, sizes), real, sizes)[0] == []
    (result,) = passes.evaluate(onnx_model.read(model.SerializeToString(), "model"), feeds)
    np.testing.assert_allclose(result, real["y"], atol=1e-4, strict=True)


@pytest.mark.parametrize("draw", [pool, convolution, resize, slice_, pad])
def test_random_nodes_agree_with_onnxruntime(draw):
    accepted = list(filter(None, (outcome(*draw(random.Random(seed))) for seed in range(TRIES))))
    assert len(accepted) > TRIES // 2
    for each in accepted:
        check(*each)
