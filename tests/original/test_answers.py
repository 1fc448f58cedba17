import pytest

from passes.ir.order import topological
from passes.transforms.operators.same_transdata_breadth_fusion import rule
from tests.original.answers import by_family, disagreement


@pytest.mark.parametrize("family", sorted(by_family()))
def test_the_passes_give_the_answers_of_the_original_but_for_their_departures(family):
    cases = [case for case in by_family()[family] if not case.get("unsorted")]
    found = {case["name"]: (disagreement(case), case.get("departure", False)) for case in cases}
    assert {name: how for name, (how, departs) in found.items() if bool(how) != departs} == {}


def test_the_answers_of_an_unsorted_graph_differ_only_by_the_sort(monkeypatch):
    monkeypatch.setattr(rule, "from_sources", lambda graph: topological(graph, None))
    assert [disagreement(case) for case in by_family()["minimal"] if case.get("unsorted")] == [None] * 3
