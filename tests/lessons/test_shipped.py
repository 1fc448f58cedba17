import pytest

from workbench.actions.dispatch import navigate
from workbench.drawing.frames import frame
from workbench.export.markup import markup
from workbench.lessons import library
from workbench.lessons.stops import answer_at
from workbench.panels import inspector
from workbench.panels.lesson import card
from workbench.panels.tabs import TABS
from workbench.resolver import Resolver
from workbench.state.address import Address

# The lessons' explanations speak of these values, so a change in the engine must not alter them unseen.
ANSWERS = {
    "model-to-kernel": ["[-1, 2, -1, -1, 16]", "[filter]", "h*w", "[0, 1, 0]", "Mul", "20*h*n*w"],
    "leading-axis": ["s0*s1", "[1, 0, 0]"],
    "relink-and-prune": ["[pow_a_Div, pow_b]", "load_b, minus_two, pow_a, pow_b, zero"],
    "symbolic-shapes": ["[s1, 768]", "768*s1", "[s0, 768*s1]"],
    "blocked-formats": ["[8, 2, 5, 5, 16]", "[8, 40, 5, 5]", "[8, 3, 5, 5, 16]"],
    "split-shape-n": ["[weights, bias]", "8"],
    "tiling": ["120", "z0z1z2t_size", "z0z1z2Tb_size*z0z1z2t_size"],
    "find-the-fault": ["load_b", "[axis_1d, z1, z0]"],
}
QUESTION = Address({"lesson": "leading-axis", "stop": "4"})


@pytest.fixture(scope="module")
def resolver():
    return Resolver()


def act(resolver, address, **action):
    return navigate(resolver, address, [action], lambda state: markup(card(resolver.resolve, state)))


@pytest.mark.parametrize("name", library.shipped())
def test_each_lesson_has_the_answers_and_the_tabs_that_it_speaks_of(resolver, name):
    address = Address({"lesson": name})
    source = resolver.resolve(address).timeline.source
    states = list(map(resolver.resolve, source.guide.stops(source, address)))
    answers = [
        answer_at(resolver.resolve, library.find(name), state.address)
        for state in states
        if state.hides_outcome
    ]
    assert list(map(str, answers)) == ANSWERS[name]
    for state in states:
        assert state.address.get("tab", "changes") in [tab.key for tab in TABS if tab.applies(state)]


def test_an_open_question_sends_nothing_of_the_after_side(resolver):
    state = resolver.resolve(QUESTION)
    assert frame(state)["after"] == frame(state)["before"]
    assert "s0*s1" not in markup([inspector.render(state), card(resolver.resolve, state)])


@pytest.mark.parametrize(("guess", "verdict"), [("s1·s0", "Right."), ("s0", "Not quite.")])
def test_a_guess_is_judged_and_the_after_side_shown(resolver, guess, verdict):
    arrival = act(resolver, QUESTION, do="guess", guess=guess)
    assert verdict in arrival.drawn
    assert arrival.state.pair.title == "Add a leading axis for sum"


def test_an_unreadable_guess_leaves_the_question_open(resolver):
    arrival = act(resolver, QUESTION, do="guess", guess="s0 *")
    assert arrival.state.hides_outcome
    assert "Cannot read" in arrival.error


def test_the_answer_is_the_stops_wherever_the_learner_has_gone(resolver):
    wandered = act(resolver, QUESTION, do="move", to="start").state.address
    assert "Right." in act(resolver, wandered, do="guess", guess="s0*s1").drawn


def test_outside_a_lesson_the_page_keys_step(resolver):
    start = Address({"example": "flatten", "at": "input"})
    assert str(act(resolver, start, do="turn", to="next").state.position) == "1.1"
