"""Input that asks for too much is refused in words, by a process that could not have afforded it."""

import gzip
import json
import sys

import onnx
import pytest
from onnx import helper

from passes.ir.expressions import parse, provably_equal

if sys.platform != "linux":
    pytest.skip("The memory cap needs Linux.", allow_module_level=True)

from tests.support.capped import capped, capped_command

HUGE = 10**12
EVERYTHING = "constant-folding,infer-symbolic,infer-shape,constant-folding,identity"


@pytest.fixture
def command(tmp_path):
    """Runs ``passes COMMAND FILE ...`` on a graph or on bytes."""

    def run(name, content, *more):
        path = tmp_path / "graph"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return capped_command(name, path, *more)

    return run


def node(name, op, *inputs, shape=(-1,), **attrs):
    outputs = [{"dtype": "int64", "shape": shape}]
    return {"name": name, "op": op, "inputs": inputs, "attrs": attrs, "outputs": outputs}


def const(name, value):
    return node(name, "Const", shape=[len(value)] if isinstance(value, list) else [], value=value)


def made_by(op, *values, shape=(-1,)):
    """The op on constants, followed by a step that a check has to evaluate."""
    inputs = [const(f"c{index}", value) for index, value in enumerate(values)]
    big = node("big", op, *(each["name"] for each in inputs), shape=shape)
    rest = [node("same", "Identity", "big", shape=shape), node("last", "Neg", "same", shape=shape)]
    return {"nodes": [*inputs, big, *rest, {"name": "out", "op": "NetOutput", "inputs": ["last"]}]}


def test_the_cap_holds():
    with pytest.raises(MemoryError):
        capped(bytearray, 2**30)


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ("9**9**9", "the power is too large"),
        ("((9**200)**200)**200", "the power is too large"),
        ("((a**200)**200)**200", "the power is too large"),
        ("*".join(["9**200"] * 1000), "nested too deeply"),
        ("*".join(["9**200"] * 100), "more than 4,096 bits"),
        ("Ceiling(" * 50 + "a" + "/b)" * 50, "nested too deeply"),
        ("a+" * 6000 + "a", "longer than 10,000 characters"),
    ],
    ids=lambda each: each[:20],
)
def test_a_size_that_is_too_large(command, size, cause):
    status, output = command("show", {"axes": [{"name": "z", "size": size}], "nodes": []})
    assert (status, cause in output) == (2, True), output


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("(a+b+c+d)**200", "(a+b+c+e)**200", False),
        ("(a+b+c+d)**200", "(d+c+b+a)**200", True),
        ("+".join(f"1/(a{i}+b{i})" for i in range(20)), "x", False),
        ("*".join(f"(a{i}+b{i})" for i in range(40)), "x", False),
        ("1/(a+b) + 1/(a+c)", "(2*a+b+c)/(a*a+a*b+a*c+b*c)", True),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_proof_gives_up_before_it_multiplies_out(left, right, expected):
    assert capped(provably_equal, parse(left), parse(right)) is expected


@pytest.mark.parametrize("layers", [1, 2])
def test_a_gzip_bomb(command, layers):
    bomb = gzip.compress(b" " * 2**22) * 2500
    status, output = command("show", bomb if layers == 1 else gzip.compress(bomb))
    assert (status, "more than 500 times its size" in output) == (2, True), output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"graph {" + b"attr {" * 10**5, "100"),
        (b'{"nodes":' + b"[" * 10**5, "nest"),
        ({"nodes": [node("x", "Data", shape=[1] * 10**5)]}, "More than 64 dimensions"),
        ({"nodes": [node("x", "Data"), node("y", "Neg", "x:999999")]}, "output"),
    ],
    ids=["blocks", "lists", "rank", "port"],
)
def test_a_file_that_is_too_deep_or_too_wide(command, content, cause):
    status, output = command("show", content)
    assert (status, cause in output) == (2, True), output


@pytest.mark.parametrize(
    "graph",
    [
        made_by("Fill", [HUGE], 1),
        made_by("Fill", [HUGE], 1, shape=[2]),
        made_by("Tile", [1], [HUGE]),
        made_by("Range", 0, HUGE, 1),
    ],
    ids=["Fill", "Fill described as small", "Tile", "Range"],
)
def test_a_huge_result_is_neither_folded_nor_evaluated(command, graph):
    status, output = command("run", graph, "-p", EVERYTHING, "--check")
    assert (status, "Fold big" in output) == (0, False), output
    assert "more than 134,217,728 elements" in output


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (made_by("Fill", [1] * 4000, 1), "4,000 dims, and the limit is 64"),
        (made_by("Tile", [1, 2, 3], [2**62]), "larger than 9,223,372,036,854,775,807"),
    ],
    ids=["rank", "dim"],
)
def test_no_shape_is_inferred_past_the_limits(command, graph, cause):
    assert command("run", graph, "-p", EVERYTHING, "--check")[0] == 0
    assert cause in command("why", graph, "big")[1]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [(",".join("2" * 20_000), "up to 64 dims, not 20,000"), ("9" * 4000, "A dim may be up to")],
    ids=["rank", "dim"],
)
def test_an_input_shape_that_is_too_large(command, shape, cause):
    pipeline = f"set-input-shape{{input=x shape={shape}}},infer-shape"
    status, output = command("run", {"nodes": [node("x", "Data")]}, "-p", pipeline)
    assert (status, cause in output) == (2, True), output[-300:]


def test_a_huge_sparse_constant_is_kept_without_its_elements(command, tmp_path):
    values = helper.make_tensor("w", onnx.TensorProto.FLOAT, [1], [1.0])
    sparse = helper.make_sparse_tensor(
        values, helper.make_tensor("i", onnx.TensorProto.INT64, [1], [0]), [HUGE]
    )
    result = helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, None)
    model = helper.make_model(helper.make_graph([], "net", [], [result], sparse_initializer=[sparse]))
    assert command("convert", model.SerializeToString(), tmp_path / "out.json")[0] == 0
    assert str(HUGE) in (tmp_path / "out.json").read_text()
