"""Whatever is done to a file, reading it gives a graph or a passes.Error. So does writing that graph."""

import gzip
import json
import random
import re
import shutil
from contextlib import suppress

import onnx.parser
import pytest

import passes
from passes import files
from tests.files.support import FIXTURES, as_air, as_om, fixture, read, through

ROUNDS = 120
_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*"|[\w.-]+')
_ODD_TOKENS = (
    b"-1", b"0", b"1e999", b"9" * 19, b"9" * 5000, b"null", b"true", b'""', b"[]", b"{}", b"[[1]]",
    b'"\\377"', b'"\\ud800"', b'"9**9**9"', b'"1/0"', b"\xc2\xb2", b"{ i: 1 }",
)  # fmt: skip
_NESTS = (b"a {", b"[", b"(", b'{"a":', b"\x3a\x7f")
_ONNX = """<ir_version: 8, opset_import: ["": 18]>
net (float[batch, 2, 4, 4] x, bool go) => (float[batch, 8] y) <float[2, 2, 1, 1] w = {1, 2, 3, 4}> {
    sum = Conv <strides = [1, 1], auto_pad = "VALID"> (x, w)
    small = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (sum)
    shape = Constant <value = int64[2] {-1, 8}> ()
    flat = Reshape(small, shape)
    y = If <then_branch = a () => (float p) { p = Neg(flat) },
            else_branch = b () => (float q) { q = LeakyRelu <alpha = 0.5> (flat) }> (go)
}"""


def seeds():
    model = onnx.parser.parse_model(_ONNX)
    air = as_air(fixture("ge_proto.txt"))
    kernel = files.to_bytes(read(fixture("ascgraph.txt")), "a.txt")
    output = {"dtype": "DT_FLOAT", "shape": {"dim": [2]}, "attr": [{"key": "k", "value": {"f": "0.5"}}]}
    return {
        **{path.name: path.read_bytes() for path in FIXTURES.iterdir()},
        "onnx": model.SerializeToString(),
        "onnx text": str(model).encode(),
        "air": air,
        "om": as_om([(0, air), (1, b"weights")]),
        "gzip": gzip.compress(fixture("ge_proto.txt"), mtime=0),
        "kernel proto": kernel,
        "envelope": json.dumps({"compute_graph": kernel.decode()}).encode(),
        "atc": json.dumps({"graph": [{"op": [{"name": "a", "id": 1, "output_desc": [output]}]}]}).encode(),
    }


def damaged(data, rng):
    at = rng.randrange(len(data))
    tokens = list(_TOKEN.finditer(data))
    token = rng.choice(tokens)
    match rng.randrange(8):
        case 0:
            return data[:at]
        case 1 | 2:
            return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
        case 3:
            return data[:at] + data[at + rng.randrange(1, 60) :]
        case 4:
            return data[: token.start()] + rng.choice(_NESTS) * 3000 + data[token.start() :]
        case 5:
            return data[: token.start()] + rng.choice(tokens)[0] + data[token.end() :]
    return data[: token.start()] + rng.choice(_ODD_TOKENS) + data[token.end() :]


@pytest.mark.parametrize(("name", "data"), sorted(seeds().items()), ids=sorted(seeds()))
def test_a_damaged_file(name, data):
    rng, refused = random.Random(name), 0
    for _ in range(ROUNDS):
        try:
            graph = read(damaged(data, rng))
        except passes.Error:
            refused += 1
            continue
        assert len(through(graph, ".json")) == len(graph)
        with suppress(passes.Error):
            files.to_bytes(passes.for_sharing(graph), "a.txt")
    assert refused


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_damaged_archive(tmp_path, packing):
    path = tmp_path / "damaged"
    shutil.move(shutil.make_archive(tmp_path / "a", packing, FIXTURES), path)
    data, rng, refused = path.read_bytes(), random.Random(packing), 0
    for _ in range(ROUNDS // 3):
        path.write_bytes(damaged(data, rng))
        try:
            for story in passes.stories(path):
                story.stages[0].load()
        except passes.Error:
            refused += 1
    assert refused
