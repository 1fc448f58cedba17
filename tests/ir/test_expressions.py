import re

import pytest
import sympy
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import passes
from passes import Error
from passes.ir.expressions import (
    Guard,
    divide,
    parse,
    provably_equal,
    substitute,
    symbol,
    symbols_in,
    to_text,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" (4 * s1) ", 28),
        ("Ceiling(s1 / 2)", 4),
        ("ceil(s1 / 2)", 4),
        ("Floor(s1 / 2) + s1 // 2 + s1 % 4", 9),
        ("Max(s1, 9, 2) - Min(s1, 3)", 6),
        ("Pow(s1, 2) + 2**s1", 177),
        ("Rational(1, 7) * s1", 1),
        ("Abs(-s1) + Mod(s1, 5)", 9),
        ("12 / 4", 3),
    ],
)
def test_values_come_out_as_plain_ints(text, value):
    result = substitute(parse(text), {"s1": 7})
    assert (result, type(result)) == (value, int)


@pytest.mark.parametrize(
    "name", ["N", "S", "E", "I", "O", "Q", "C", "pi", "oo", "nan", "beta", "Max", "größe"]
)
def test_names_that_mean_something_to_sympy_are_plain_symbols(name):
    expr = parse(f"2 * {name} * {name}")
    assert symbols_in(expr) == {name}
    assert substitute(expr, {name: 3}) == 18
    assert parse(to_text(expr)) == expr


@pytest.mark.parametrize(
    "name", ["batch size", "lambda", "None", "a.b", "0", "it's", "x+y", "ﬁ", "__import__('os')"]
)
def test_any_symbol_reads_back(name):
    assert parse(to_text(symbol(name) + 1)) == symbol(name) + 1


@pytest.mark.parametrize(
    "text", ["Exp(1) + E", "Exp(a)", "Log(a)", "Sqrt(a)", "1/Sqrt(a)", "0.1 + 0.2", "a * 1e-30"]
)
def test_printing_reads_back(text):
    assert parse(to_text(parse(text))) == parse(text)


TEXTS = st.recursive(
    st.sampled_from(["N", "E", "I", "s0", "1", "2", "7"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({} + {})",
                "({} - {})",
                "{} * {}",
                "({} / {})",
                "Ceiling({} / {})",
                "Max({}, {})",
                "Mod({}, {})",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@settings(max_examples=80)
@given(TEXTS)
def test_printing_keeps_the_value_of_any_expression(text):
    try:
        expr = parse(text)
    except Error:
        reject()
    sizes = {"N": 11, "E": 101, "I": 1009, "s0": 10007}
    assert substitute(parse(to_text(expr)), sizes) == substitute(expr, sizes)


REFUSED = [
    ("9**9**9", "the power is too large"),
    ("Pow(9, Pow(9, 9))", "the power is too large"),
    ("((9**99)**99)**99", "the power is too large"),
    ("((a**256)**256)**256", "the power is too large"),
    ("(Exp(256)**256)**256", "the power is too large"),
    ("(1e308**256)**256", "the power is too large"),
    ("2**(a + 10**100)", "the power is too large"),
    ("*".join(["(2**256)**15"] * 20), "more than 4,096 bits"),
    ("0x" + "f" * 9000, "more than 4,096 bits"),
    ("Floor(Exp(256))", "too large to work out"),
    ("1e308 * 1e308", "too large to work out"),
    ("-" * 5000 + "1", "nested too deeply"),
    ("Max(" * 60 + "a" + " + b, c)" * 60, "nested too deeply"),
    ("(" * 500 + "1" + ")" * 500, "nested"),
    ("1" * 20_000, "longer than 10,000 characters"),
    (f"Max({', '.join(f'a{n}' for n in range(1000))})", "Max takes from 1 to 32 arguments, not 1000"),
    ("Sqrt(2, 3)", "Sqrt takes 1 argument, not 2"),
    ("Mod(2)", "Mod takes 2 arguments, not 1"),
    ("Celing(a)", "there is no function Celing. Did you mean 'Ceiling'?"),
    ("__import__('os')", "there is no function __import__"),
    ("__import__('os').getcwd()", "is not a number, a name or arithmetic"),
    ("a.__class__", "is not a number, a name or arithmetic"),
    ("(lambda: 1)()", "is not a number, a name or arithmetic"),
    ("Max(*a)", "is not a number, a name or arithmetic"),
    ("Max(a, evaluate=False)", "is not a number, a name or arithmetic"),
    ("1 << 9999999999", "is not a number, a name or arithmetic"),
    ("True", "is not a number, a name or arithmetic"),
    ("1 / 0", "no finite real value"),
    ("1e999", "no finite real value"),
    ("(-8)**(1/3)", "no finite real value"),
    ("a % 0", "by zero"),
    ("a +", "invalid syntax"),
    ("", "invalid syntax"),
    ("a\0", "null bytes"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=[ascii(text[:24]) for text, _ in REFUSED])
def test_bad_and_hostile_text_is_refused(text, cause):
    with pytest.raises(Error, match=f"^Cannot read the expression .*{re.escape(cause)}"):
        parse(text)


def test_text_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(Error):
        parse(code)
    assert symbols_in(parse(f"Max({code!r}, 2)")) == {code}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("text", ["2**2**2**2**a", "2**(a*a*a*a*a)"])
def test_a_power_that_is_huge_only_at_some_sizes_is_refused_there(text):
    with pytest.raises(Error, match="the power is too large"):
        substitute(parse(text), {"a": 64})


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("(a + 1) * b", "a*b + b", True),
        ("(a*a - 1) / (a + 1)", "a - 1", True),
        ("6 / 3", "2", True),
        ("a", "b", False),
        ("Ceiling(a / 2) * 2", "a", False),
        ("(a + b + c + d + e)**256", "a", False),
        ("*".join(f"(a{n} + b{n})" for n in range(40)), "a", False),
    ],
)
def test_provably_equal(left, right, equal):
    assert provably_equal(parse(left), parse(right)) is equal


def test_division_is_exact():
    assert divide(7, 2) == sympy.Rational(7, 2)
    assert type(divide(parse("6 * a"), symbol("a"))) is int


def test_symbols_are_substituted_all_at_once():
    assert substitute(parse("a - b + c"), {"a": symbol("b"), "b": symbol("a")}) == parse("b - a + c")


def test_a_guard_reads_as_a_condition():
    assert str(Guard(parse("2 * s0"), "<=", 8)) == "2*s0 <= 8"


@pytest.mark.parametrize(
    "text",
    [
        "(2 * (s0 % 4)) % 16",
        "(2 * (s0 % 4)) % 4",
        "(s0 * (s0 % 4)) % 6",
        "(-(s0 % 4)) % 6",
        "(s0 % 4 + 3) % 4",
    ],
)
def test_a_remainder_within_a_remainder(text):
    expr = passes.parse_expression(text)
    assert passes.parse_expression(passes.expression_text(expr)) == expr
    for size in range(1, 20):
        direct = passes.parse_expression(text.replace("s0", str(size)))
        assert passes.substitute_symbols(expr, {"s0": size}) == direct


def test_a_remainder_put_into_a_remainder():
    outer, inner = map(passes.parse_expression, ("Mod(2 * s1, 16)", "Mod(s0, 4)"))
    assert passes.substitute_symbols(passes.substitute_symbols(outer, {"s1": inner}), {"s0": 3}) == 6


@pytest.mark.parametrize(
    ("text", "at_zero"), [("Max(1, s0)", 1), ("2*Min(s0, 1, 3)", 0), ("Max(Max(1, s0), s1)", 1)]
)
def test_max_and_min_stay_right_for_a_size_of_zero(text, at_zero):
    assert substitute(parse(to_text(parse(text))), {"s0": 0, "s1": 0}) == at_zero
