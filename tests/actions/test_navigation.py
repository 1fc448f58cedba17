import re
import subprocess
import sys
from pathlib import Path

import pytest

import workbench
from passes import examples
from workbench.actions.dispatch import navigate
from workbench.drawing.frames import frame
from workbench.locations import ASSETS
from workbench.resolver import Resolver
from workbench.state.address import Address, Position

RESOLVER = Resolver()
SQUARES = "example=sum-of-squares"


def arrive(query, *actions, resolver=RESOLVER):
    return navigate(resolver, Address.parse(query), actions, frame)


def moved(query, to):
    return arrive(query, {"do": "move", "to": to}).state.address.get("at")


@pytest.mark.parametrize("text", ["input", "result", "1", "4.1", "4.1.2"])
def test_a_position_reads_back(text):
    assert str(Position.parse(text)) == text


@pytest.mark.parametrize(
    ("at", "to", "expected"),
    [
        ("input", "previous-step", "input"),
        ("input", "next-step", "1.1"),
        ("1.2", "next-step", "4.1"),
        ("4.1", "previous-step", "1.2"),
        ("4", "next-step", "4.1"),
        ("5.1", "next-step", "result"),
        ("result", "next-step", "result"),
        ("result", "previous-step", "5.1"),
        ("1.2", "next-pass", "2"),
        ("1.2", "previous-pass", "input"),
        ("4.1", "next-phase", "4.1.1"),
        ("4.1.1", "previous-phase", "4.1"),
        ("4.1.5", "next-phase", "5.1"),
        ("5.1", "previous-phase", "4.1.5"),
    ],
)
def test_moves(at, to, expected):
    assert moved(f"{SQUARES}&at={at}", to) == expected


@pytest.mark.parametrize(
    ("at", "shown"), [("9", "result"), ("1.9", "1.2"), ("4.1.9", "4.1"), ("2.1", "2"), ("x", "input")]
)
def test_a_position_that_the_run_lacks_gives_the_nearest(at, shown):
    assert arrive(f"{SQUARES}&at={at}").state.address.get("at") == shown


def test_a_failed_pass_ends_the_run_but_its_phases_can_be_seen():
    state = arrive("example=schedule-mismatch&at=result").state
    assert state.pair.failure
    assert state.pair.after is state.pair.before
    assert arrive(str(state.address), {"do": "move", "to": "previous-step"}).state.pair.step.phases


def test_the_selection_follows_only_a_node_that_changes():
    graph = examples.find("sum-of-squares").build()
    for name, stays in (("load", True), ("x", False)):
        state = arrive(
            f"{SQUARES}&at=4.1&node={graph.node(name).id}", {"do": "move", "to": "next-step"}
        ).state
        assert (state.selected is not None) == stays


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"do": "set-pipeline", "text": "prune-grap"}, "Did you mean 'prune-graph'?"),
        ({"do": "open", "example": "flaten"}, "Did you mean 'flatten'?"),
        ({"do": "open", "upload": "../../etc/passwd"}, "is not on this server"),
        ({"do": "remove-pass", "group": 9, "member": 0}, "no longer in the pipeline"),
        ({"do": "dance"}, "no action 'dance'"),
    ],
)
def test_a_bad_action_leaves_the_page_as_it_was(action, message):
    arrival = arrive(f"{SQUARES}&at=4.1", action)
    assert message in arrival.error
    assert arrival.state.pair.title == "Add a leading axis for sum"


def test_a_link_with_a_bad_pipeline_still_opens_its_graph():
    arrival = arrive("example=flatten&p=infer-symbolc")
    assert "Did you mean 'infer-symbolic'?" in arrival.error
    assert arrival.state.address.source == ("example", "flatten")


def test_passes_in_a_shared_walk_are_edited_one_by_one():
    start = "example=split-shape-n&p=(infer-shape,split-shape-n),prune"

    def pipeline(**action):
        return arrive(start, action).state.address.pipeline

    assert pipeline(do="move-pass", group=0, member=0, by=1) == "(split-shape-n,infer-shape),prune"
    assert pipeline(do="move-pass", group=0, member=1, by=1) == "prune,(infer-shape,split-shape-n)"
    assert pipeline(do="remove-pass", group=0, member=0) == "split-shape-n,prune"


def test_a_form_may_hold_any_text():
    form = {
        "do": "add-pass",
        "name": "set-input-shape",
        "option:input": 'a "b", {c}',
        "option:shape": "[8, 3]",
    }
    (added,) = arrive("example=flatten&p=", form).state.timeline.pipeline.groups[0]
    assert (added.input, added.shape) == ('a "b", {c}', (8, 3))


def test_sizes_go_first_in_the_pipeline_and_replace_earlier_ones():
    state = arrive("example=flatten&at=result", {"do": "fix-sizes", "size:s0": " 7", "size:s1": ""}).state
    assert str(state.timeline.pipeline) == 'set-sizes{sizes="s0=7"},infer-symbolic'
    assert state.pair.after.node("x").tensors[0].shape == (7, -1, 768)
    query = "example=flatten&p=set-sizes{sizes=s0=7},prune"
    again = arrive(query, {"do": "fix-sizes", "size:s1": "3"}).state
    assert str(again.timeline.pipeline) == 'set-sizes{sizes="s1=3"},infer-shape,prune'
    assert str(arrive(query, {"do": "fix-sizes", "size:s0": ""}).state.timeline.pipeline) == "prune"


def test_two_hints_can_be_set_at_once():
    state = arrive("example=flatten&at=result", {"do": "set-hints", "hint:s0": "7", "hint:s1": "9"}).state
    assert dict(state.pair.after.header.hints) == {"s0": 7, "s1": 9}
    assert dict(
        arrive("example=flatten&at=result&p=infer-symbolic{hints=s0=3,s1=5}").state.pair.after.header.hints
    ) == {"s0": 3, "s1": 5}


@pytest.mark.parametrize(
    ("typed", "hints"), [("7", {"s0=7", "s1=5"}), (" -1", {"s0=-1", "s1=5"}), ("", {"s1=5"})]
)
def test_setting_a_hint_keeps_those_that_the_form_does_not_list(typed, hints):
    query = "example=flatten&at=input&p=infer-symbolic{hints=s0=3,s1=5}"
    ((inference,),) = arrive(query, {"do": "set-hints", "hint:s0": typed}).state.timeline.pipeline.groups
    assert set(inference.hints) == hints


def test_every_action_that_the_page_names_is_known_without_any_panel():
    package = Path(workbench.__file__).parent
    sources = "".join(path.read_text("utf-8") for path in (*package.rglob("*.py"), *ASSETS.rglob("*.mjs")))
    named = set(re.findall(r'(?:does\(|\bdo: )"([\w-]+)"', sources))
    script = (
        "import sys, workbench.actions.dispatch as n; assert 'dash' not in sys.modules; print(*n.ACTIONS)"
    )
    known = subprocess.check_output([sys.executable, "-c", script], cwd=package.parent, text=True)
    # No control asks for compare-uploads, but a released script may.
    assert named | {"compare-uploads"} == set(known.split())
