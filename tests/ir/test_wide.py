"""Nodes with thousands of inputs or readers: an edit costs what it changes."""

import random

import passes
from passes._support.wide import WIDE, with_item
from passes.ir import Editor, Graph, Tensor
from passes.ir.node import touched_inputs
from passes.ir.records import identical

TENSOR = Tensor.plain("float32", (2,))


def fan(width):
    edit = Editor(Graph.of())
    x = edit.add("x", "Data", outputs=[TENSOR])
    readers = [edit.add(f"r{at}", "Relu", [x], [TENSOR]) for at in range(width)]
    return edit, x, readers, edit.add("out", "NetOutput", readers)


def test_a_changed_copy_behaves_as_the_tuple_would():
    items, expected = tuple(range(WIDE + 3)), list(range(WIDE + 3))
    for at in (0, 63, 64, WIDE + 2):
        items, expected[at] = with_item(items, at, -at), -at
    plain = tuple(expected)
    assert items == plain == tuple(items)
    assert identical(items, plain) and identical(plain, items)
    assert (len(items), hash(items), items[-1], items[60:70]) == (
        len(plain),
        hash(plain),
        plain[-1],
        plain[60:70],
    )
    assert with_item(items, len(items), 7) == (*plain, 7)


def test_two_versions_of_a_wide_node_share_all_but_the_changed_inputs():
    edit, x, _, out = fan(2 * WIDE)
    first, second = edit.connect(x, out, 5), edit.connect(x, out, 300)
    assert list(touched_inputs(out, first)) == [5]
    assert list(touched_inputs(first, second)) == [300]
    assert sum(a is not b for a, b in zip(first.inputs.chunks, second.inputs.chunks, strict=True)) == 1
    for name in ("graph.json", "graph.txt"):
        assert not passes.diff(edit.graph, passes.from_bytes(passes.to_bytes(edit.graph, name), name)).changes


def test_every_version_lists_its_own_readers_whenever_it_is_asked():
    edit, x, readers, _ = fan(100)
    rng, expected, versions = random.Random(0), [each.id for each in readers], []
    for reader in rng.choices(readers, k=150):
        is_reading = reader.id in expected
        edit.connect(None if is_reading else x, reader)
        expected = [each for each in expected if each != reader.id] + [reader.id] * (not is_reading)
        versions.append((edit.graph, expected))
    for graph, ids in rng.sample(versions, len(versions)):
        assert [use.node for use in graph.uses(x)] == ids
