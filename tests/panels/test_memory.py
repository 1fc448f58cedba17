"""The Memory, Loops, Axis tree and Products tabs and the format explorer, as plain functions."""

import pytest
from dash.development.base_component import Component

import passes
from passes import examples
from tests.support.samples import sample
from workbench.actions.dispatch import ACTIONS
from workbench.actions.table import ActionRequest
from workbench.memory.ports import chosen_pair, port_pairs_at
from workbench.panels.memory import explorer
from workbench.panels.memory.ports import compare
from workbench.panels.tabs import axis_tree, loops, memory, products
from workbench.resolver import Resolver
from workbench.state.address import Address

RESOLVER = Resolver()
CONVOLUTION = "example=one-convolution&at=2.1"


def state_of(query, name=None):
    state = RESOLVER.resolve(Address.parse(query))
    return RESOLVER.resolve(state.address.changed(node=state.pair.after.node(name).id)) if name else state


def text_of(children):
    if isinstance(children, Component):
        return text_of(getattr(children, "children", None))
    return "".join(map(text_of, children)) if isinstance(children, list | tuple) else children or ""


def test_the_first_port_that_differs_is_shown_with_both_addresses():
    text = text_of(memory.render(state_of(f"{CONVOLUTION}&element=0,16,1,0")))
    assert "(0, 16, 1, 0) at 0*72 + 16*4 + 1*2 + 0 = 66" in text
    assert "(0, 16, 1, 0) at 0*128 + 1*64 + 1*32 + 0*16 + 0 = 96" in text


def test_a_new_conversion_shows_its_input_against_its_output():
    state = state_of(CONVOLUTION, "w_to_fz")
    port_pair = chosen_pair(port_pairs_at(state.pair, state.of_interest), "")
    assert [operand.tensor.format for operand in port_pair.operands] == ["NCHW", "FRACTAL_Z"]


@pytest.mark.parametrize(
    "stale", ["port=in9", "colour=z0", "slice=after:999999999", "slice=x", "span=7", "sizes=s0:0,:,a:²"]
)
def test_keys_left_by_another_node_change_nothing(stale):
    assert text_of(memory.render(state_of(f"{CONVOLUTION}&{stale}"))) == text_of(
        memory.render(state_of(CONVOLUTION))
    )


@pytest.mark.parametrize("element", ["1,2", "0,18,0,0", "-1,0,0,0", "x", "9" * 30])
def test_an_element_that_does_not_fit_is_said_to_be_missing(element):
    assert "not in [1,18,2,2]" in text_of(memory.render(state_of(f"{CONVOLUTION}&element={element}")))


def test_symbols_take_the_sizes_in_the_address_on_both_sides():
    state = state_of("example=reduce-prod&at=1.1&sizes=s0:7,s1:9", "a")
    comparison = compare(state, chosen_pair(port_pairs_at(state.pair, state.of_interest), "out0"))
    assert [each.shape for each in comparison.placements.values()] == [(7, 9, 2), (7, 9, 2)]


def test_setting_sizes_keeps_the_others_and_refuses_what_is_no_size():
    def set_sizes(fields):
        return ACTIONS["set-sizes"](ActionRequest(RESOLVER, state_of(f"{CONVOLUTION}&sizes=a:2,b:3"), fields))

    assert set_sizes({"size:b": "", "size:c": " 5"}).get("sizes") == "a:2,c:5"
    with pytest.raises(passes.Error, match="c must be a whole number above 0"):
        set_sizes({"size:c": "0"})


def test_the_loop_nest_has_the_trip_counts_of_the_chosen_tile():
    text = text_of(loops.render(state_of("example=tiled-kernel&at=2.1&sizes=z0z1z2t_size:7")))
    assert "for z0z1z2 < 120load_x" in text
    assert "for z0z1z2T < 18for z0z1z2t < 7load_x" in text


def test_products_follow_the_phases():
    first, second = (text_of(products.render(state_of(f"example=reduce-prod&at=1.8.{n}"))) for n in (1, 2))
    assert "s1 · 3 = 3*s1" in first
    assert "24*s0" not in first
    assert "(s0*s2) · (3*s1) · 8 = 24*s0*s1*s2" in second


@pytest.mark.parametrize("keep_dims", [False, True])
def test_the_marked_cells_multiply_to_their_result(keep_dims):
    graph = passes.OperatorBuilder()
    primes = graph.const("x", [[[2, 3], [5, 7]], [[11, 13], [17, 19]]], "int64")
    product = graph.op("ReduceProd", primes, graph.const("axes", [-1, 0], "int32"), keep_dims=keep_dims)
    found = products.reductions(passes.run(graph.outputs(product), "infer-symbolic").steps[-1])
    assert [each.axis for each in found] == [0, 2]
    for each in found:
        totals = [1] * len(each.after.symbolic_value)
        for value, result in zip(each.before.symbolic_value, each.results(), strict=True):
            totals[result] *= value
        assert tuple(totals) == each.after.symbolic_value


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("shape=8,17,5,5", "[8,2,5,5,16]N, C1, H, W, C0Bytes12,800float16, C0 = 16Waste46.9%"),
        ("shape=20", "Expand[1,20,1,1]"),
        ("shape=20&explore-reshape=n", "Expand[20,1,1,1]"),
        ("c0=4", "[1,5,2,2,4]"),
        ("shape=?,18,2,2", "[-1,2,2,2,16]"),
        ("format=fractal_z_wino", "not established"),
        ("format=NC1HWC", "Did you mean"),
        ("shape=1,two", "A dim must be a whole number, not 'two'."),
        ("groups=-1", "Groups must be 1 or more"),
        ("shape=" + ",".join(["9" * 18] * 4), "more slots than a 64-bit offset can count"),
    ],
)
def test_the_explorer_shows_its_working_or_the_fault(fields, said):
    assert said in text_of(explorer.render(state_of(f"{CONVOLUTION}&explore=1&explore-{fields}")))


@pytest.mark.parametrize("example", [each.name for each in examples.catalogue()])
def test_every_example_is_drawn_at_its_result(example):
    result = state_of(f"example={example}&at=result")
    for node in list(result.pair.changes)[:4]:
        state = RESOLVER.resolve(result.address.changed(node=node))
        for tab in (memory.TAB, loops.TAB, axis_tree.TAB):
            assert not tab.applies(state) or text_of(tab.render(state))


def test_each_conversion_of_a_real_dump_has_two_maps():
    path = sample("ge/ge_proto_00000062_Build.txt.gz")
    state = Resolver([path]).resolve(Address())
    conversions = [node for node in state.pair.after.nodes if node.op == "TransData"]
    assert conversions
    for node in conversions:
        comparison = compare(state, chosen_pair(port_pairs_at(state.pair, node), ""))
        assert (comparison.problems, len(comparison.slices)) == ({}, 2)
