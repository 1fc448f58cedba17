import pytest

from workbench.export.markup import markup
from workbench.lessons import library
from workbench.lessons.stops import answer_at, lesson_views
from workbench.panels import inspector
from workbench.panels.lesson import card
from workbench.panels.tabs import TABS
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.drawing.frames import frame
from workbench.actions.dispatch import navigate

# The lessons' explanations speak of these values, so a change in the engine must not alter them unseen.
ANSWERS = {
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
def bench():
    return Bench()


def act(bench, address, **action):
    return navigate(bench, address, [action], lambda view: markup(card(bench.view, view)))


@pytest.mark.parametrize("name", library.shipped())
def test_each_lesson_has_the_answers_and_the_tabs_that_it_speaks_of(bench, name):
    views = list(lesson_views(bench.view, bench.view(Address({"lesson": name}))))
    answers = [answer_at(bench.view, library.find(name), view.address) for view in views if view.is_veiled]
    assert list(map(str, answers)) == ANSWERS[name]
    for view in views:
        assert view.address.get("tab", "changes") in [tab.key for tab in TABS if tab.applies(view)]


def test_an_open_question_sends_nothing_of_the_after_side(bench):
    view = bench.view(QUESTION)
    assert frame(view)["after"] == frame(view)["before"]
    assert "s0*s1" not in markup([inspector.render(view), card(bench.view, view)])


@pytest.mark.parametrize(("guess", "verdict"), [("s1·s0", "Right."), ("s0", "Not quite.")])
def test_a_guess_is_judged_and_the_after_side_shown(bench, guess, verdict):
    arrival = act(bench, QUESTION, do="guess", guess=guess)
    assert verdict in arrival.drawn
    assert arrival.view.moment.title == "Add a leading axis for sum"


def test_an_unreadable_guess_leaves_the_question_open(bench):
    arrival = act(bench, QUESTION, do="guess", guess="s0 *")
    assert arrival.view.is_veiled
    assert "Cannot read" in arrival.error


def test_the_answer_is_the_stops_wherever_the_learner_has_gone(bench):
    wandered = act(bench, QUESTION, do="move", to="start").view.address
    assert "Right." in act(bench, wandered, do="guess", guess="s0*s1").drawn


def test_outside_a_lesson_the_page_keys_step(bench):
    start = Address({"example": "flatten", "at": "input"})
    assert str(act(bench, start, do="turn", to="next").view.position) == "1.1"
