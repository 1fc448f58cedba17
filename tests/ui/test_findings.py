from passes import Finding
from tests.support.visiting import text_of
from workbench.ui.findings import finding_lines


def test_the_worst_comes_first_and_repeats_share_a_line():
    repeats = [Finding("warning", f"conv{n}", "It is odd.") for n in range(5)]
    lines = finding_lines([*repeats, Finding("error", None, "It is wrong.")])
    assert list(map(text_of, lines)) == [
        "Error It is wrong.",
        "Warning conv0 conv1 conv2 and 2 more It is odd.",
    ]


def test_a_long_list_says_how_much_it_leaves_out():
    lines = finding_lines(Finding("note", "x", f"Note {n}.") for n in range(32))
    assert (len(lines), text_of(lines[-1])) == (31, "… and 2 more findings.")
