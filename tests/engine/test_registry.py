import sys

import pytest

import passes
from passes import NodePass, Pass, options_of
from passes._support.errors import PipelineError
from passes.engine import passes_in
from tests.support.toy_passes import KNOWN, DropIdentity, FoldNegs, Tag, Unroll, chain


class Unfinished(NodePass):
    pass


class _Private(FoldNegs):
    pass


class Fuse2DConv(FoldNegs):
    ops = "Relu6"


def test_a_module_offers_only_its_own_public_complete_passes():
    assert passes_in(sys.modules[__name__]) == [Fuse2DConv]


def test_name_and_description_are_a_classs_own():
    assert (FoldNegs.name, FoldNegs.description()) == ("fold-negs", "Removes a Neg of a Neg.")
    assert (Unfinished.name, Unfinished.description()) == ("unfinished", "")


def test_a_single_op_may_be_given_as_text():
    graph = chain("Relu", "Relu6")
    assert [node.op for node in graph.nodes if Fuse2DConv().looks_at(node)] == ["Relu6"]


def test_a_later_pass_takes_the_place_of_one_with_its_name_or_alias_at_its_level():
    class Mine(FoldNegs):
        name = "FoldNegs"

    class IdentityRemoval(DropIdentity):
        aliases = ()

    class KernelFold(Unroll):
        name = "fold-negs"

    known = KNOWN.extended([Mine, IdentityRemoval, KernelFold])
    assert known.find("fold-negs", "operator") is Mine
    assert known.find("fold-negs", "kernel") is KernelFold
    assert known.find("identity-removal", "operator") is IdentityRemoval
    assert KNOWN.find("fold-negs", "operator") is FoldNegs


def test_options_come_from_the_fields_with_the_shared_ones_last():
    assert [(each.name, each.type_text, each.default_text) for each in options_of(Tag)] == [
        ("text", "str", "required"),
        ("sizes", "list of int", "1"),
        ("words", "list of str", "unset"),
        ("scale", "float", "1.0"),
        ("dry_run", "bool", "false"),
        ("limit", "int", "unset"),
        ("enabled", "bool", "true"),
        ("corrected", "bool", "false"),
    ]


@pytest.mark.parametrize("hint", [dict, tuple, tuple[dict, ...]])
def test_an_option_that_text_cannot_hold_is_refused(hint):
    class Odd(Pass):
        table: hint

    with pytest.raises(PipelineError, match="The option table of odd must be a bool, int, float, str or"):
        options_of(Odd)


@pytest.mark.parametrize("kind", passes.registry().passes, ids=lambda kind: kind.name)
def test_every_built_in_pass_is_described_and_answers_to_its_names(kind):
    assert kind.description()
    assert all(each.help for each in options_of(kind))
    assert {passes.registry().find(name, kind.level) for name in (kind.name, *kind.aliases)} == {kind}
    source = passes.source_of(kind)
    assert source.text.splitlines()[source.line - 1].startswith(f"class {kind.__name__}(")
