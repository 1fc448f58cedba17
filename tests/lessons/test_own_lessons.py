"""Lessons as teachers write them, and a question as learners meet it."""

import pytest

from tests.support.visiting import arrive, parts_of, state_after, text_of
from workbench.lessons import library
from workbench.lessons.stops import answer_at
from workbench.panels import lesson
from workbench.panels.tabs import changes
from workbench.resolver import Resolver
from workbench.state.address import Address

TOP = "# Sums\nlesson: 1\nexample: sum-of-squares\n\n"
QUESTION = "lesson=relink-and-prune&stop=3"


@pytest.fixture
def opened(tmp_path):
    """Saves the text as the lesson's file, and arrives at an address in it."""
    path = tmp_path / "mine.md"
    path.write_text(TOP)
    resolver = Resolver([path])

    def open_text(text, address="open=mine.md"):
        path.write_text(text)
        arrival = arrive(resolver, address)
        return arrival, lesson.card(resolver.resolve, arrival.state)

    return open_text


def test_an_edited_lesson_shows_its_new_selection_and_pipeline(opened):
    first, _ = opened(f"{TOP}## One\nselect: load\n")
    edited, _ = opened(f"{TOP}## One\nselect: pow\npipeline: prune-graph\n", first.state.address)
    assert (edited.state.selected.name, edited.state.address.pipeline) == ("pow", "prune-graph")


def test_a_reload_keeps_the_place_that_the_reader_wandered_to(opened):
    first, _ = opened(text := f"{TOP}## One\nselect: load\n")
    again, _ = opened(text, first.state.address.changed(at="result"))
    assert str(again.state.position) == "result"


@pytest.mark.parametrize(
    "text",
    ["# T\nexample: flatten\n## One\n", '# T\n```json\n{"nodes": []}\n```\n## One\n', "## One\nselect: x\n"],
)
def test_a_lesson_without_its_version_is_told_so(opened, text):
    assert "The line 'lesson: 1' is missing" in opened(text)[0].error


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("tab: products", "Line 6: There is no tab 'products' at this stop."),
        ("tab: chanes", "Did you mean 'changes'?"),
        ("port: input 3\nselect: pow", "Line 6: pow has no input 3."),
        ("port: input 0", "Line 6: A port needs a node."),
    ],
)
def test_a_tab_or_a_port_that_the_stop_lacks_is_reported_in_its_card(opened, settings, said):
    _, card = opened(f"{TOP}## One\n{settings}\n\n## Two\n")
    assert said in text_of(card) and "Next" in text_of(card)


def test_a_stop_chooses_its_port(opened):
    arrival, card = opened(f"{TOP}## One\nselect: pow\ntab: memory\nport: input 0\n")
    assert arrival.state.address.get("port") == "in0" and "Line" not in text_of(card)


def test_the_stop_about_inputs_leads_with_an_input():
    state = state_after(Resolver(), "lesson=blocked-formats&stop=3")
    assert "input 0" in text_of(changes.render(state)[0])


def test_prose_may_start_with_the_word_of_a_setting():
    text = f"Example: a sum.\n{TOP}## One\nselect: load\nExample: two rows.\n\nPort: a way in.\n"
    read = library.read(text, "mine.md")
    assert read.summary == "Example: a sum."
    assert read.stops[0].text == ("Example: two rows.", "Port: a way in.")


def test_each_item_of_a_list_has_its_line(opened):
    _, card = opened(f"{TOP}## One\nA block holds\n16. So:\n1. build\nanew\n2) relink\n* prune\n")
    lines = [text_of(each) for each in parts_of(card) if type(each).__name__ == "P"]
    assert lines == ["A block holds 16. So:", "1. build anew", "2) relink", "• prune"]


@pytest.mark.parametrize(
    "action", [{"do": "move", "to": "next-step"}, {"do": "go", "at": "result"}, {"do": "walk", "to": "next"}]
)
def test_the_run_waits_behind_an_open_question(action):
    resolver = Resolver()
    asking = state_after(resolver, QUESTION)
    assert state_after(resolver, asking.address, action).address == asking.address


def test_an_answer_that_cannot_be_read_leaves_the_question_open():
    resolver = Resolver()
    arrival = arrive(resolver, QUESTION, {"do": "guess", "guess": "no idea"})
    assert arrival.error.startswith("There is no node 'no'") and arrival.state.hides_outcome
    right = state_after(resolver, QUESTION, {"do": "guess", "guess": "['pow_a_Div', 'pow_b']"})
    assert "Right." in text_of(lesson.card(resolver.resolve, right))


@pytest.mark.parametrize("name", library.shipped())
def test_each_shipped_question_takes_its_answer_in_several_spellings(name):
    resolver = Resolver()
    for number in range(1, len(library.find(name).stops) + 1):
        address = Address({"lesson": name, "stop": str(number)})
        if answer := answer_at(resolver.resolve, library.find(name), address):
            bare = str(answer).strip("[]")
            guesses = [str(answer), f"({bare}).", bare.replace(",", " and"), bare.replace("*", " x ")]
            assert [each for each in guesses if not answer.accepts(each)] == []
