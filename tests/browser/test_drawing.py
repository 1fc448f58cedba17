"""What the panes show is legible and in view, at both supported window sizes."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from passes import examples
from tests.support.samples import minilm, sample
from workbench.drawing.projection import projection_of
from workbench.lessons import library
from workbench.lessons.stops import stop_address
from workbench.resolver import Resolver
from workbench.state.address import Address

PROBE = Path(__file__).with_name("drawing_probe.js").read_text(encoding="utf-8")
SIZES = [{"width": 1440, "height": 900}, {"width": 1280, "height": 720}]
RESNET = "ge/ge_proto_00026_afterUBMatch.txt.gz"
SPREAD_OUT = 1500
"""A step that reaches further, as by merging the constants of all layers, shows only its subject."""
RESIZED = """() => ['before', 'after'].map((side) => document.getElementById(`${side}-graph`)._cyreg.cy)
    .forEach((cy) => cy.resize())"""


def measured(workbench):
    # Cytoscape would notice a new size by itself, but only after a pause.
    workbench.page.evaluate(RESIZED)
    return workbench.settled().page.evaluate(PROBE)


def subjects(state):
    """The boxes that a position is about: those that a stop selects or names, or a step adds or removes."""
    projection, pair = projection_of(state), state.pair
    if state.timeline.source.guide.has_stops:
        words = state.timeline.source.guide.mentioned(state.address)
        nodes = [node for word in words for graph in (pair.before, pair.after) for node in graph.named(word)]
        nodes += filter(None, [state.selected])
        outcome = replace(state, address=state.address.changed(veil=None)).pair
        if state.hides_outcome and outcome.step:
            nodes += [each.before for each in outcome.changes.values() if each.after is None]
    else:
        nodes = [
            each.node for each in pair.changes.values() if pair.step and not (each.before and each.after)
        ]
        nodes = nodes or [*filter(None, [pair.step and state.of_interest])]
    boxes = {projection.shown_as(node.id) for node in nodes} - {None}
    _, top, _, bottom = projection.scene.bounds(boxes)
    if bottom - top > SPREAD_OUT:
        boxes = {projection.shown_as(state.of_interest.id)}
    return {
        side: {node.name for box in boxes if (node := getattr(projection, side).graph.get(box))}
        for side in ("before", "after")
    }


def faults_at(workbench, resolver, addresses, *, presented=False):
    faults, sizes = [], SIZES.copy()
    for address in addresses:
        state = resolver.resolve(address.changed(checks="off"))
        workbench.move_to(str(state.address))
        for size in sizes:
            workbench.page.set_viewport_size(size)
            for _ in range(1 + presented):
                if presented:
                    workbench.page.evaluate("document.documentElement.classList.toggle('presenting')")
                found = measured(workbench)
                hidden = {
                    name
                    for side, names in subjects(state).items()
                    if side in found["inView"] | found["outOfView"]
                    for name in names - set(found["inView"].get(side, ()))
                }
                unseen = [f"{sorted(hidden)} out of view"] if hidden else []
                empty = [] if found["inView"] else ["nothing in view"]
                faults += [
                    f"{state.address} at {size['width']}: {each}" for each in found["faults"] + unseen + empty
                ]
        sizes.reverse()
    return list(dict.fromkeys(faults))


def sampled_steps(resolver, address, number):
    stages = resolver.resolve(address).timeline.stages()
    kinds = [(index, kind.steps) for index, stage in enumerate(stages, 1) for kind in stage.kinds]
    choices = random.Random(0)
    chosen = choices.sample(kinds, min(number, len(kinds)))
    return [address.changed(at=f"{index}.{choices.choice(steps) + 1}") for index, steps in chosen]


def test_every_example(visit):
    resolver = Resolver()
    starts = [Address({"example": each.name}) for each in examples.catalogue()]
    addresses = [each for start in starts for each in (start, *sampled_steps(resolver, start, 1))]
    assert faults_at(visit(resolver=resolver), resolver, addresses) == []


def test_every_stop_of_every_lesson_also_when_presented(visit):
    resolver = Resolver()
    addresses = [
        stop_address(Address({"lesson": name}), number)
        for name, lesson in library.shipped().items()
        for number in range(1, len(lesson.stops) + 1)
    ]
    assert faults_at(visit(resolver=resolver), resolver, addresses, presented=True) == []


@pytest.mark.parametrize(
    ("path", "pipeline"),
    [(minilm, "simplify,fuse"), (lambda: sample("onnx/unet_bn_ts.onnx"), "fuse,lower")],
    ids=["minilm", "unet"],
)
def test_sampled_steps_of_a_real_model(visit, path, pipeline):
    resolver = Resolver([path()], pipeline)
    start = resolver.resolve(Address()).address
    addresses = [start, *sampled_steps(resolver, start, 5), start.changed(at="result")]
    assert faults_at(visit("?checks=off", resolver), resolver, addresses) == []


def test_a_search_shows_a_whole_attention_block_with_its_shapes(visit):
    workbench = visit("?checks=off", Resolver([minilm()]))
    for layer in (0, 5):
        workbench.press("/").page.locator(".search input").fill(f"layer.{layer} Softmax")
        workbench.press("Enter").expect("#changes-tab").to_contain_text(
            f"layer.{layer}/attention/self/Softmax"
        )
        found = measured(workbench)
        assert sum(f"layer.{layer}/attention/self/" in name for name in found["inView"]["after"]) == 19
        assert found["zoom"] * 11 >= 10  # The smallest type has 11 pixels.
    labels = workbench.cytoscape("after", "cy.elements().map((each) => each.data('label'))")
    assert {"[B,12,S,S]", "→ [B,S,12,32]", "× [384,384]", "÷ 5.657"} <= set(labels)
    workbench.expect("#symbols-legend").to_contain_text("sequence_length")


def test_a_bottleneck_block_fits_one_of_two_panes(visit):
    resolver = Resolver([sample(RESNET), sample(RESNET.replace("26", "46"))])
    state = resolver.resolve(Address({"checks": "off"}))
    workbench = visit(str(state.address.changed(node=state.pair.named("res3b_branch2b").id)), resolver)
    for size in SIZES:
        workbench.page.set_viewport_size(size)
        found = measured(workbench)
        for side in ("before", "after"):
            assert {"res3b_branch2a", "res3b_branch2b", "res3b_branch2c", "res3b"} <= set(
                found["inView"][side]
            )
        assert found["zoom"] * 11 >= 10


def test_shapes_from_the_background_reach_the_inspector(visit, monkeypatch):
    monkeypatch.setattr("workbench.drawing.inference.MEASURED_NODES", 3)
    resolver = Resolver([minilm()])
    node = resolver.resolve(Address()).pair.named("/encoder/layer.0/attention/self/Softmax")
    workbench = visit(f"?checks=off&node={node.id}", resolver)
    workbench.expect("#changes-tab").to_contain_text("12*S**2")
