"""What the original's loaders need from a file."""

import pytest

import passes
from passes.files.ge.spelling import compiler_text
from passes.files.protobuf import parse as parse_message
from passes.ir import Editor, Guard
from passes.ir.expressions import parse
from tests.files.support import read, through
from tests.support.kernels import loaded, stored

SUM = """{"nodes": [{"name": "x", "op": "Data", "outputs": [{"shape": [2]}]},
  {"name": "sum", "op": "Add", "inputs": ["x", "x"], "input_names": ["x1"], "outputs": [{"shape": [2]}]}]}"""


def written(graph):
    return parse_message(passes.to_bytes(graph, "out.txt").decode())


@pytest.mark.parametrize(
    ("size", "text"),
    [
        ("s2*s1", "(s1 * s2)"),
        ("s1 + 1", "(1 + s1)"),
        ("2*s1 + 2", "((2 * s1) + 2)"),
        ("s0 - s1", "(s0 - s1)"),
        ("s0**2", "(s0 * s0)"),
        ("s0/2", "(Rational(1 , 2) * s0)"),
        ("120/(b*a)", "(120 / (a * b))"),
        ("ceiling(s0/k)", "Ceiling((s0 / (k)))"),
        ("Max(s0, 1)", "Max(1, s0)"),
    ],
)
def test_a_size_is_spelt_as_the_compiler_prints_it(size, text):
    assert (compiler_text(parse(size)), parse(text)) == (text, parse(size))


def test_every_port_of_an_operator_gets_a_name():
    graph = read(SUM)
    attributes = dict(written(graph).child("graph").children("op")[1].entries("attr"))
    names = [attributes[f"_{side}_name_key"].child("list").texts("s") for side in ("input", "output")]
    assert names == [["__input1", "x1"], ["__output0"]]
    assert through(graph, ".txt").node("sum").input_names == ("x1",)


@pytest.mark.parametrize(
    ("guard", "text"),
    [
        (Guard(parse("batch"), "!=", 0), "ExpectNe(0, batch)"),
        (Guard(parse("s0"), ">", 1), "ExpectLt(1, s0)"),
        (Guard(parse("s0"), ">=", 2), "ExpectLe(2, s0)"),
        (Guard(parse("s0"), "<", 8), "ExpectLt(s0, 8)"),
    ],
)
def test_a_guard_uses_the_relations_that_the_compiler_knows(guard, text):
    edit = Editor(read(SUM))
    edit.update_header(guards=(guard,))
    assert text.encode() in passes.to_bytes(edit.graph, "out.txt")
    assert through(edit.graph, ".txt").header.guards == (guard,)


def test_every_port_of_a_kernel_node_is_declared_and_its_class_is_unset():
    kernel, load = loaded()
    graph = stored(kernel, kernel.op("Concat", load, kernel.op("Add", load, load), load, repeats=[12, 6]))
    nodes = {node.child("attr").text("type"): node for node in written(graph).children("asc_node")}
    declared = {
        op: (each.texts("input_names"), each.integers("input_ir_type"), each.integers("input_nums"))
        for op, each in ((op, nodes[op].child("ir_def")) for op in ("Add", "Concat"))
    }
    assert declared == {"Add": (["x1", "x2"], [0, 0], [1, 1]), "Concat": (["x"], [2], [3])}
    api = nodes["Add"].child("attr").child("api")
    assert [api.integer(field) for field in ("type", "compute_type", "unit")] == [2, 11, 7]
