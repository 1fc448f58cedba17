"""Steps that make or change a kernel show that kernel."""

import pytest

from workbench.actions.dispatch import navigate
from workbench.drawing.frames import frame
from workbench.drawing.projection import projection_of
from workbench.panels.tabs import TABS
from workbench.resolver import Resolver
from workbench.state.address import Address

LOWERING, POW, SCHEDULE = "5.1", "7.1", "9.5"


@pytest.fixture(scope="module")
def resolver():
    return Resolver()


def at(resolver, position, **keys):
    return resolver.resolve(
        Address({"example": "model-to-kernel", "checks": "off"}).changed(at=position, **keys)
    )


def test_a_lowering_has_its_operators_beside_their_kernel(resolver):
    pair = at(resolver, LOWERING).pair
    assert {node.name for node in pair.before.nodes} == {"flat", "target", "two", "error", "square", "loss"}
    assert pair.after.level == "kernel"
    counterparts = pair.counterparts[pair.before.node("loss").id]
    assert [pair.after.node(each).op for each in counterparts] == ["Mean", "Store", "Output"]


def test_selecting_the_holder_shows_the_graph_around(resolver):
    inside = at(resolver, POW).pair
    assert (inside.before.level, inside.holder.op) == ("kernel", "AscBackend")
    outside = at(resolver, POW, node=inside.holder.id).pair
    assert (outside.before.level, list(outside.changes)) == ("operator", [inside.holder.id])


def test_the_steps_in_one_kernel_share_a_layout(resolver):
    assert len({projection_of(at(resolver, each)).scene for each in (POW, "7.1.1", "7.2")}) == 1


@pytest.mark.parametrize("position", [LOWERING, "7.1.1", SCHEDULE])
def test_every_tab_can_be_shown_at_every_node(resolver, position):
    pair = at(resolver, position).pair
    for node in {each.op: each for each in (*pair.before.nodes, *pair.after.nodes)}.values():
        state = at(resolver, position, node=node.id)
        assert frame(state)["selected"] == node.id
        assert all(tab.render(state) is not None for tab in TABS if tab.applies(state))


def test_a_pass_stays_inside_the_kernels_when_it_is_edited(resolver):
    actions = [
        {
            "do": "configure-pass",
            "name": "auto-schedule",
            "in_kernels": True,
            "group": 8,
            "member": 0,
            "option:candidate": "1",
        },
        {"do": "switch-pass", "group": 8, "member": 0, "option": "enabled"},
        {"do": "add-pass", "name": "cse", "in_kernels": True},
    ]
    result = navigate(resolver, at(resolver, "input").address, actions, lambda state: None)
    assert result.state.address.pipeline.endswith(",auto-schedule{candidate=1 enabled=false},cse)")
