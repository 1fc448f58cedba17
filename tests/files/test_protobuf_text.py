"""The schema-less text reader, with protobuf's own parser as the oracle."""

import gzip

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from passes._support.errors import FileError
from passes.files import limits
from passes.files.ge.schema import model_class
from passes.files.protobuf import Message, parse, render
from tests.support.samples import sample


def oracle(text):
    return text_format.Parse(text, model_class()())


@pytest.mark.parametrize(
    "text",
    [
        'graph{name:"a"op{id:1}op{id:2}}',
        "graph: < name: 'a' op: < id: -3 > >",
        'graph { name: "a", input: "b"; input: "c", };',
        '# top\ngraph # here\n{ name # there\n: "a # no comment" # }\n}',
        'graph { name: "a" \'b\' # between\n "c" }',
        'graph { input: ["a", "b" "c"] op: [{id: 1}, <id: 2>] output: [] }',
        "graph { op { src_index: [1, -2, 0x1F, 017] is_input_const: [t, false, True, 0] } }",
        r'graph { name: "\a\b\f\n\r\t\v\\\'\"\0\12\101\377\x4\x41b" }',
        r'graph { name: "\\a \\\\ \\\101 \u00e9 \U0001F600" }',
        'graph { name: "卷积 größe \\n" }',
        'attr { key: "a" value { list { f: [1e-05, -inf, 2.5f, .5, 1E+3] } } }',
        'graph {\n  op {\n    name: "a"\n}\n  op {\n    name: "a"\n}\n  op {\n  }\n  }',
        "graph {\n  op {\n  input_desc {\n  }\n  id: 1 }\n  op {\n  input_desc {\n  }\n  id: 2 }\n}",
    ],
)
def test_every_layout_reads_as_protobuf_reads_it(text):
    assert oracle(render(parse(text))) == oracle(text)


@settings(max_examples=60)
@given(st.binary(max_size=40), st.booleans())
def test_any_bytes_survive_protobufs_printer_and_ours(raw, one_line):
    model = model_class()(name=raw)
    assert parse(text_format.MessageToString(model, as_one_line=one_line)).data("name") == raw
    assert oracle(render(Message.of(name=raw))) == model


def test_a_real_dump_is_rewritten_byte_for_byte():
    text = gzip.decompress(sample("ge/ge_proto_00046_afterUBMatch.txt.gz").read_bytes()).decode()
    assert render(parse(text)) == text


def test_equal_blocks_are_one_message():
    first, second, third = parse("a {\n  b: 1\n}\na {\n  b: 1\n}\na {\n  b: 2\n}").children("a")
    assert first is second
    assert third.integer("b") == 2


def test_numbers_are_read_in_every_base():
    assert parse("a: [10, -0x10, 010, 0]").integers("a") == [10, -16, 8, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a {\n b {\n c: 1\n", "Line 3: the text ends inside the block that opens on line 2"),
        ('a {\n b: "cut', "Line 2: the text ends inside the string of 'b'"),
        ('a: "open\nb: 1', "Line 1: the string of 'a' has no closing quote"),
        ("a {\n b:", "Line 2: the text ends after 'b'"),
        ("a: 1\n}", "Line 2: '}' closes no block"),
        ("a {\n>", "Line 2: the block that opens on line 1 needs '}', not '>'"),
        ("a: 1\nb = 2", "Line 2: expected ':' or '{' after 'b', but found '= 2'"),
        ("a: 1\n\n@", "Line 3: expected a field name, but found '@'"),
        ("a: @", "Line 1: expected a value for 'a'"),
        ("a: [1 2]", "Line 1: a list needs values with commas"),
        ('\na: "\\q"', r"Line 2: \q is not a valid escape"),
        ('a: "\\777"', r"Line 1: \777 is not a valid escape"),
        ("a {" * (limits.MAX_NESTING + 1), "Line 1: blocks nest more than 100 deep"),
    ],
)
def test_a_fault_is_reported_with_its_line_and_cause(text, message):
    with pytest.raises(FileError) as caught:
        parse(text)
    assert str(caught.value).startswith(message)


def test_a_field_of_the_wrong_type_is_named():
    with pytest.raises(FileError, match="Field 'dim' should be an integer, but is 'four'"):
        parse("dim: four").integers("dim")
