import pytest

import passes
from passes import examples
from workbench.lessons.answers import ExpectedAnswer
from workbench.lessons.queries import QueryContext, parse_query


def sizes(*texts):
    return ExpectedAnswer(tuple(map(passes.parse_expression, texts)), known=frozenset({"s0", "s1", "z0"}))


def names(*items, **more):
    return ExpectedAnswer(items, known=frozenset({"a", "b", "c", "z0T", "z0t"}), **more)


def asked(example, query):
    return parse_query(query).answer(QueryContext(examples.find(example).build(), (), ()))


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (
            sizes("s0*s1"),
            ["s1 * s0", "s0·s1", "s0 × s1", "(s0+1)*s1 - s1", "[s0*s1]", "S0*S1", "s0 x s1", "s0xs1", "s0s1"],
            ["s0+s1", "s0, s1", "none"],
        ),
        (
            sizes("s0", "768*s1"),
            ["[s0, s1*768]", "(s0, 768s1)", "s0, 2*384*s1,", "s0 x 768*s1", "s0 and 768 s1", "s0；768×s1。"],
            ["[768*s1, s0]", "s0", "s0*768*s1"],
        ),
        (sizes("s0", "s1"), ["s0 × s1", "[s0 s1]"], ["s0*s1", "[s0 × s1]"]),
        (
            sizes("8", "2", "16"),
            [
                "8 2 16",
                "8,2,16",
                "[2^3, 2, 4x4]",
                "8 × 2 × 16",
                "8x2X16",
                "8*2*16",
                "（８，２，１６）",
                "{8, 2, 16}.",
            ],
            ["8, 2", "8 2 15", "256", "8x32"],
        ),
        (sizes("8"), ["8 nodes", "8.", "n = 8", "'8'", "2 x 4"], ["7 nodes"]),
        (sizes("1024"), ["1,024", "2**10"], ["1, 24"]),
        (sizes("-1", "4", "-1"), ["? 4 ?", "-1 4 -1", "[−1, 4, ?]"], ["1 4 1"]),
        (sizes("s0-1"), ["s0 -1", "s0 - 1"], ["-s0"]),
        (sizes("Max(a, b)"), ["max(b, a)"], ["a"]),
        (sizes("z0t_size*z0T_size"), ["z0T_size z0t_size"], ["z0", "z0t_size^2"]),
        (sizes(), ["[]", "None.", "( )"], ["1"]),
        (asked("blocked-shapes", "format of x"), ["nc1hwc0", "5HD", "NC1HWC0."], ["NCHW"]),
        (asked("sum-of-squares", "dtype of load"), ["half", "FP16"], ["float32"]),
        (asked("sum-of-squares", "op of pow"), ["pow"], ["Mul"]),
        (
            names("a", "b"),
            ["a b", "[a, b]", "(a, b)", "a and b", "['a', 'b']", "{a, b}", "A, B.", "a → b", "`a`、`b`"],
            ["b, a"],
        ),
        (names("a", "b", is_ordered=False), ["b, a"], ["a", "a, b, c"]),
        (names("z0T", "z0t"), ["z0T z0t"], ["z0t z0T"]),
        (names("my node (1)", "and"), ["my node (1), and"], ["and"]),
    ],
)
def test_a_guess_is_judged_by_its_meaning(answer, right, wrong):
    assert [guess for guess in (*right, *wrong) if answer.accepts(guess)] == right


@pytest.mark.parametrize(
    ("answer", "guess", "cause"),
    [
        (sizes("s0"), "s0 *", "Cannot read the expression"),
        (sizes("s0"), "9**9**9", "Cannot read the expression"),
        (sizes("s0"), "__import__('os').getcwd()", "no symbol '__import__'"),
        (sizes("8"), "eight", "no symbol 'eight'"),
        (names("z0T"), "Z0T", "could be z0T or z0t"),
        (names("a"), "and", "holds no name"),
        (asked("sum-of-squares", "inputs of pow"), "laod", "no node 'laod' here. Did you mean 'load'"),
        (asked("blocked-shapes", "format of x"), "blocked", "Unknown format"),
    ],
)
def test_a_guess_that_cannot_be_read_is_neither_right_nor_wrong(answer, guess, cause):
    with pytest.raises(passes.Error, match=cause):
        answer.accepts(guess)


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
    assert str(asked(example, query)) == answer
