import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passes.ir.expressions import parse, substitute, to_text
from passes.ops import Invalid
from passes.ops.dims import floor_divide
from passes.ops.symbolic import HintSolver
from passes.ops.symbolic.hints import holds
from passes.ops.symbolic.values import tidy
from tests.support.symbols import guards_of

a, b, c = map(parse, "abc")


def solver_with(named=(), **hints):
    solver = HintSolver(hints, named)
    for name in "abc":
        solver.introduce(name)
    del solver.guards[:]
    return solver


def test_default_hints_are_distinct_and_above_one():
    hints = solver_with().hints
    assert len(set(hints.values())) == 3
    assert min(hints.values()) > 1


def test_a_new_symbol_is_tested_against_zero():
    solver = HintSolver({"a": 1, "b": 0})
    for name in "aab":
        solver.introduce(name)
    assert guards_of(solver) == ["a != 0", "b == 0"]
    assert solver.resolve(a + b) == a


def test_an_expectation_records_whichever_holds_once():
    solver = solver_with(a=8, b=4)
    assert solver.expect(a, ">", b)
    assert solver.expect(b, "<", a)
    assert not solver.expect(5, ">=", a)
    assert guards_of(solver) == ["a > b", "a > 5"]


def test_what_is_true_of_all_sizes_records_nothing():
    solver = solver_with()
    assert solver.expect(2, "<", 3)
    assert solver.expect(a, ">=", 0)
    assert solver.expect(a * (b + 1), "==", a * b + a)
    assert solver.expect(a, "<", 2**63 - 1)
    assert not solver.expect(a, "==", -1)
    assert solver.guards == []


@pytest.mark.parametrize(
    ("hints", "result", "guards"),
    [
        ({"a": 4, "b": 4}, a, ["a == b"]),
        ({"a": 1, "b": 1}, a, ["a == b"]),
        ({"a": 4, "b": 1}, a, ["a != b", "b == 1"]),
        ({"a": 1, "b": 4}, b, ["a != b", "b != 1", "a == 1"]),
        ({"b": 7}, a, ["a == b"]),
        ({}, a, ["a == b"]),
    ],
)
def test_broadcasting_asks_in_turn(hints, result, guards):
    solver = solver_with(**hints)
    assert solver.broadcast(a, b) == result
    assert guards_of(solver) == guards
    assert hints.items() <= solver.hints.items()


def test_given_hints_never_give_way():
    solver = solver_with(a=4, b=5)
    with pytest.raises(Invalid, match=r"a \(4 on the hints\) and b \(5 on the hints\) cannot broadcast"):
        solver.broadcast(a, b)
    with pytest.raises(Invalid, match="the widths must be equal"):
        solver.unify(a, 3, "the widths")
    assert solver.better_guesses() is None


def test_a_given_hint_binds_the_symbol_that_replaces_it():
    solver = solver_with(b=7)
    solver.unify(a, b, "they")
    with pytest.raises(Invalid):
        solver.unify(a, 9, "they")


@pytest.mark.parametrize(
    ("left", "right", "substitutions"),
    [
        ("a", "b", {"b": "a"}),
        ("768*a", "1536", {"a": "2"}),
        ("a*b", "a*c", {"c": "b"}),
        ("a + 1", "b", {"b": "a + 1"}),
        ("a", "4*b", {"a": "4*b"}),
        ("a*b", "c", {"c": "a*b"}),
        ("a*b", "35", {}),
        ("512*Floor(a/32)*Floor(b/32)", "25088", {}),
        ("3*Floor(a/3)", "a", {}),
        ("Mod(a, 7)", "0", {}),
    ],
)
def test_default_hints_move_to_meet_an_assertion(left, right, substitutions):
    solver = solver_with()
    solver.unify(parse(left), parse(right), "they")
    (guard,) = solver.guards
    assert guard.asserted
    assert holds(guard, solver.hints)
    assert {name: to_text(expr) for name, expr in solver.substitutions.items()} == substitutions


def test_a_named_symbol_outlives_a_fresh_one():
    assert solver_with(named="b").unify(a, b, "they") == b


def test_hints_do_not_move_against_a_guard():
    solver = solver_with()
    assert solver.expect(a, "<=", 512)
    with pytest.raises(Invalid):
        solver.unify(a, 600, "they")
    assert solver.better_guesses()["a"] == 600


def test_no_hints_meet_a_contradiction():
    with pytest.raises(Invalid):
        solver_with().unify(a, a + 1, "they")


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(-7, 7), st.integers(1, 4)), max_size=4), st.integers(1, 500))
def test_a_chain_of_strides_is_one_floor_of_the_same_value(windows, size):
    expr, expected = a, size
    for margin, stride in windows:
        expr, expected = tidy(floor_divide(expr + margin, stride) + 1), (expected + margin) // stride + 1
    assert substitute(expr, {"a": size}) == expected
    assert to_text(expr).count("Floor") <= 1


def test_tidying_never_lengthens():
    assert tidy(parse("(2*a + 2)*b / (a + 1)")) == 2 * b
    assert tidy(parse("(a + b + c)**200")) == (a + b + c) ** 200
