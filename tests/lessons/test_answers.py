import pytest

import passes
from passes import examples
from workbench.lessons.answers import ExpectedAnswer
from workbench.lessons.queries import QueryContext, parse_query


def sizes(*texts):
    return ExpectedAnswer(tuple(map(passes.parse_expression, texts)))


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (sizes("s0*s1"), ["s1 * s0", "s0·s1", "s0 × s1", "(s0+1)*s1 - s1", "[s0*s1]"], ["s0+s1", "s0, s1"]),
        (sizes("s0", "768*s1"), ["[s0, s1*768]", "(s0, 768s1)", "s0, 2*384*s1,"], ["[768*s1, s0]", "s0"]),
        (sizes("8", "2", "16"), ["8 2 16", "8,2,16", "[2^3, 2, 4x4]"], ["8, 2", "8 2 15"]),
        (sizes("Max(a, b)"), ["max(b, a)"], ["a"]),
        (sizes("z0z1t_size"), ["z0z1t_size"], ["z0"]),
        (sizes(), ["[]", "none"], ["1"]),
        (ExpectedAnswer(("NC1HWC0",)), ["nc1hwc0"], ["NCHW"]),
        (ExpectedAnswer(("a", "b")), ["a b", "[a, b]"], ["b, a"]),
        (ExpectedAnswer(("a", "b"), is_ordered=False), ["b, a"], ["a", "a, b, c"]),
    ],
)
def test_a_guess_is_judged_by_its_meaning(answer, right, wrong):
    assert [guess for guess in (*right, *wrong) if answer.accepts(guess)] == right


@pytest.mark.parametrize("guess", ["s0 *", "__import__('os').getcwd()", "9**9**9"])
def test_a_guess_that_is_no_size_is_refused(guess):
    with pytest.raises(passes.Error, match="Cannot read the expression"):
        sizes("s0").accepts(guess)


@pytest.mark.parametrize(
    ("example", "query", "answer"),
    [
        ("sum-of-squares", "repeats of load", "[s0, s1]"),
        ("sum-of-squares", "size of z1", "s1"),
        ("sum-of-squares", "op of pow", "Pow"),
        ("sum-of-squares", "dtype of load", "float16"),
        ("sum-of-squares", "added nodes", "none"),
        ("blocked-shapes", "shape of conv", "[1, 32, 5, 5]"),
        ("blocked-shapes", "format of w", "FRACTAL_Z"),
        ("blocked-shapes", "stride of conv along C1", "400"),
        ("split-shape-n", "shape of shapes output 3", "[3]"),
    ],
)
def test_a_query_reads_the_graph(example, query, answer):
    assert str(parse_query(query).answer(QueryContext(examples.find(example).build(), (), ()))) == answer
