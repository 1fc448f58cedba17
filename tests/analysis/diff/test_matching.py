"""Which nodes are taken for the same."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passes
from passes import OperatorBuilder
from passes.analysis.diff.matching.by_structure import match_by_structure
from passes.analysis.diff.matching.costs import cost, least_cost
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Palette, Side
from passes.ir import Editor
from tests.analysis.diff.random_edits import disguised, edited, random_graph

seeded = settings(max_examples=40)
seeds, sizes = st.integers(0, 2**32), st.integers(15, 60)


def chain(*steps):
    """Data, then a node for each ``(name, op)`` or ``(name, op, attributes)``."""
    build = OperatorBuilder()
    node = build.data("x", [4])
    for name, op, *attrs in steps:
        node = build.op(op, node, name=name, shape=[4], **dict(*attrs))
    return build.outputs(node)


def record(*names):
    return {"_datadump_original_op_names": names}


def match_of(found, name):
    return next(each for each in found.matches if each.before.name == name)


@seeded
@given(seeds, sizes, st.booleans())
def test_renaming_and_shuffling_change_nothing(seed, size, reuse_names):
    graph = random_graph(Random(seed), size)
    copy, renamed = disguised(graph, Random(seed), reuse_names=reuse_names)
    found = passes.diff(graph, copy)
    assert not found
    assert dict(found.matched) == renamed


@seeded
@given(seeds, sizes, st.booleans())
def test_just_the_five_edits_are_found(seed, size, reuse_names):
    random = Random(seed)
    graph = random_graph(random, size)
    edits = edited(graph, random)
    copy, renamed = disguised(edits.graph, random, reuse_names=reuse_names)
    found = passes.diff(graph, copy)
    assert set(found.removed) == edits.removed
    assert set(found.added) == {renamed[name] for name in edits.added}
    assert set(found.changed) == {renamed[name] for name in edits.changed}


def test_a_match_says_how_it_was_made():
    before = chain(("a", "Exp"), ("b", "Neg", record("m")), ("c", "Abs"))
    found = passes.diff(before, chain(("a", "Exp"), ("p", "Neg", record("m")), ("q", "Abs")))
    made = [(match_of(found, name).how, match_of(found, name).guess) for name in "abc"]
    assert made == [("name", False), ("original names", False), ("structure", True)]


def test_a_renumbered_run_of_names_does_not_mislead():
    def layers(first):
        return [(f"Conv_{first + index}", "Conv", {"width": index}) for index in range(6)]

    found = passes.diff(chain(*layers(0)), chain(("Conv_0", "Conv", {"width": 99}), *layers(1)))
    assert (found.added, found.removed, found.changed) == (["Conv_0"], [], [])
    assert ("Conv_3", "Conv_4") in found.matched


@pytest.mark.parametrize(
    ("names", "changed"), [(["a", "b"], ["sub"]), (["PlaceHolder1", "PlaceHolder2"], [])]
)
def test_swapped_operands_count_unless_their_names_came_from_a_counter(names, changed):
    def subtraction(order):
        build = OperatorBuilder()
        sources = [build.op("PlaceHolder", name=name) for name in names]
        return build.outputs(build.op("Sub", *sources[::order], name="sub"))

    assert passes.diff(subtraction(1), subtraction(-1)).changed == changed


def test_a_new_op_is_a_change_under_the_old_name_and_a_new_node_under_another():
    before = chain(("a", "Exp"), ("b", "Relu"))
    assert passes.diff(before, chain(("a", "Exp"), ("b", "Gelu"))).changed == ["b"]
    found = passes.diff(before, chain(("a", "Exp"), ("c", "Gelu")))
    assert (found.added, found.removed, found.changed) == (["c"], ["b"], [])


def test_a_node_that_moved_keeps_its_identity():
    rest = [("b", "Neg"), ("c", "Abs"), ("d", "Sin")]
    found = passes.diff(chain(("a", "Exp"), *rest), chain(*rest, ("a", "Exp")))
    assert (found.added, found.removed) == ([], [])
    assert set(found.rewired) == {"a", "b", "out"}


def test_a_removed_node_is_not_mistaken_for_its_like_neighbour():
    build = OperatorBuilder()
    first = build.op("Relu", build.data("x", [4]), name="first", slope=1)
    second = build.op("Relu", first, name="second", slope=2)
    before = build.outputs(*(build.op(op, second) for op in ("Exp", "Neg", "Abs", "Sin", "Cos")))
    edit = Editor(before)
    edit.replace_uses(second, first)
    edit.remove(second)
    found = passes.diff(before, disguised(edit.graph, Random(0))[0])
    assert (found.added, found.removed, found.changed) == ([], ["second"], [])


def test_a_node_that_keeps_its_name_can_absorb_others():
    before = chain(("conv", "Conv2D"), ("bn", "BatchNorm"), ("relu", "Relu"))
    found = passes.diff(before, chain(("conv", "Conv2D", record("bn", "conv")), ("relu", "Relu")))
    assert found.fusions == [(["conv", "bn"], "conv")]
    assert (found.removed, found.changed, found.rewired) == ([], ["conv"], [])


def test_names_run_together_are_a_guessed_fusion():
    before = chain(("conv", "Conv2D"), ("conv_relu", "Relu"), ("pool", "Pooling"))
    found = passes.diff(before, chain(("convconv_relu", "Conv2D"), ("pool", "Pooling")))
    assert found.fusions == [(["conv", "conv_relu"], "convconv_relu")]
    assert match_of(found, "conv_relu").guess


@pytest.mark.parametrize("branches", [3, 200])
def test_interchangeable_branches_are_paired_whole(branches):
    build = OperatorBuilder()
    data = build.data("x", [4])
    for _ in range(branches):
        build.op("Neg", build.op("Exp", data))
    assert not passes.diff(build.graph, disguised(build.graph, Random(0))[0])


@seeded
@given(seeds, sizes, st.integers(0, 20))
def test_no_matching_by_structure_costs_less_than_was_foreseen(seed, size, edits):
    random, palette = Random(seed), Palette()
    before = random_graph(random, size)
    after = edited(before, random, edits).graph
    pairing = Pairing(Side(before, palette), Side(after, palette), trusts_names=False)
    foreseen = least_cost(pairing)
    match_by_structure(pairing)
    assert abs(len(after) - len(before)) <= foreseen <= cost(pairing)


def test_a_loop_is_matched():
    edit = Editor(chain(("merge", "Merge"), ("body", "Exp"), ("next", "NextIteration")))
    edit.connect(edit.graph.node("next"), edit.graph.node("merge"), 1)
    assert not passes.diff(edit.graph, disguised(edit.graph, Random(0))[0])


def test_a_chain_deeper_than_the_stack_is_matched():
    graph = chain(*((f"n{index}", "Relu") for index in range(2000)))
    assert not passes.diff(graph, disguised(graph, Random(0))[0])
