"""Like steps in the pipeline, and the keys that go from kind to kind."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

from tests.support.visiting import action_of, parts_of, state_after, text_of
from workbench.panels import pipeline, stepper
from workbench.resolver import Resolver
from workbench.state.step_kinds import kinds_of
from workbench.wording import brief


def _chain(length):
    """Each link adds a product of constants, so that inference and folding take turns."""
    scalar = {"dtype": "float32", "shape": []}
    nodes = [{"name": "add0", "op": "Data", "outputs": [{"dtype": "float32", "shape": [2]}]}]
    for link in range(1, length + 1):
        nodes += [
            {"name": f"c{link}", "op": "Const", "attrs": {"value": link}, "outputs": [scalar]},
            {"name": f"mul{link}", "op": "Mul", "inputs": [f"c{link}"] * 2, "outputs": [scalar]},
            {
                "name": f"add{link}",
                "op": "Add",
                "inputs": [f"add{link - 1}", f"mul{link}"],
                "outputs": [scalar],
            },
        ]
    return json.dumps({"nodes": nodes}).encode()


@pytest.fixture
def at():
    resolver = Resolver()
    key = resolver.uploads.store(_chain(20), "chain.json")
    address = f"?upload={key}&p=(infer-shape,constant-folding)&checks=off"
    return lambda position, *actions: state_after(resolver, f"{address}&at={position}", *actions)


def _rows(state):
    return [text_of(each) for each in parts_of(pipeline.render(state)) if _is_step_row(each)]


def _is_step_row(part):
    return getattr(part, "className", "").startswith(("row step", "row kind"))


def test_steps_that_take_turns_are_one_row_for_each_kind(at):
    assert _rows(at("1")) == ["Fold … to a constant 20×", "Infer the shape of … 20×"]


def test_the_kind_of_the_current_step_lists_its_neighbours(at):
    state = at("1", action_of(pipeline.render(at("1")), "Infer the shape"))
    assert _rows(state)[1:] == [
        "Infer the shape of … 20×",
        *(f"add{each}" for each in range(1, 8)),
        "… 13 later",
    ]
    assert "1 of 20 alike" in text_of(stepper.description(state))


def test_the_keys_visit_the_first_step_of_each_kind(at):
    firsts = [f"1.{kind.steps[0] + 1}" for kind in at("1").pair.stage.kinds]
    places = ["input", *firsts, "result"]
    for earlier, later in pairwise(places):
        assert str(at(earlier, {"do": "move", "to": "next-kind"}).position) == later
        assert str(at(later, {"do": "move", "to": "previous-kind"}).position) == earlier


def test_a_step_may_name_its_kind(at):
    steps = [
        replace(step, kind="Odd" if n % 2 else "Even") for n, step in enumerate(at("1").pair.stage.steps[:4])
    ]
    assert [(kind.title, kind.steps) for kind in kinds_of(steps)] == [("Even", (0, 2)), ("Odd", (1, 3))]


def test_like_steps_of_a_real_model_are_told_apart_by_layer_and_block():
    names = (f"/encoder/layer.0/{block}output/LayerNorm/Add_1" for block in ("attention/", ""))
    assert list(map(brief, names)) == ["layer.0/attention/…/Add_1", "layer.0/output/…/Add_1"]
