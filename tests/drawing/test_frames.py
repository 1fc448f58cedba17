"""A page that is sent only what differs holds the same as one that is sent everything."""

import random

import pytest

from benchmarks.transformer import transformer
from passes import examples
from tests.support.client import graph_file
from workbench.actions.moves import MOVES
from workbench.drawing.frames import WINDOW, Viewpoint, frame
from workbench.resolver import Resolver
from workbench.state.address import Address

SIDES = ("before", "after")


class Page:
    def __init__(self):
        self.held, self.panes, self.nodes_sent = "", {}, 0

    def show(self, state, centre=None):
        viewpoint = centre and Viewpoint(centre)
        sent, whole = frame(state, viewpoint, self.held), frame(state, viewpoint)
        for side in SIDES:
            patched = (self.panes[side] if sent["patches"] else {}) | sent[side]
            self.panes[side] = {node: elements for node, elements in patched.items() if elements}
            assert self.panes[side] == whole[side]
        self.held, self.nodes_sent = sent["name"], sum(len(sent[side]) for side in SIDES)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "model.onnx"
    path.write_bytes(transformer(4 * WINDOW).SerializeToString())
    return Resolver([path], "infer-shape,assign-formats")


def wander(resolver, address, moves):
    choices, state = random.Random(0), resolver.resolve(address)
    for move in choices.choices(list(MOVES.values()), k=moves):
        state = resolver.resolve(state.address.changed(at=move(state.timeline, state.position)))
        yield state


@pytest.mark.parametrize("example", [each.name for each in examples.catalogue()])
def test_patches_add_up_in_each_example(example):
    page = Page()
    for state in wander(Resolver(), Address({"example": example}), 15):
        page.show(state)


@pytest.mark.parametrize("mode", [None, "fold", "near"])
def test_patches_add_up_in_a_window_that_moves(large, mode):
    page = Page()
    for turn, state in enumerate(wander(large, Address().changed(lens=mode), 10)):
        page.show(state)
        page.show(state, (0, 2000 * turn))


def test_a_step_sends_few_nodes(large):
    page = Page()
    page.show(large.resolve(Address({"at": "1.5"})))
    assert page.nodes_sent == 2 * WINDOW
    page.show(large.resolve(Address({"at": "1.6"})))
    assert 0 < page.nodes_sent < WINDOW / 10


def test_a_frame_that_the_server_has_forgotten_is_sent_whole(large):
    sent = frame(large.resolve(Address()), held="from before a restart")
    assert (sent["patches"], len(sent["after"])) == ("", WINDOW)


def test_another_model_of_the_same_structure_is_not_compared_node_by_node(tmp_path):
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_bytes(graph_file("x", "y"))
    resolver = Resolver([tmp_path])
    first = frame(resolver.resolve(Address({"open": "a.json"})))
    second = frame(resolver.resolve(Address({"open": "b.json"})), held=first["name"])
    assert (second["scene"], second["patches"]) == (first["scene"], "")
