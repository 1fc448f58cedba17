"""Many visitors on one server."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import passes
from passes import examples
from tests.support.client import drawn_names, graph_file
from workbench.resolver import Resolver
from workbench.runtime.cache import Cache

CLASS = 30
NEXT, END = ({"do": "move", "to": to} for to in ("next-step", "end"))


def lesson(visitor, seat):
    """What one student sees of an example and of a file of their own."""
    example = examples.catalogue()[seat % 6].name
    own = visitor.upload(graph_file(*(f"seat{seat}_{n}" for n in range(4))), "homework.json")
    pipeline = ("identity", "infer-shape", "infer-shape,identity")[seat % 3]
    replies = [
        visitor.move(f"?example={example}", *[NEXT] * (seat % 4)),
        visitor.move(f"{own}&p={pipeline}"),
        visitor.move(f"{own}&p={pipeline}", END),
    ]
    assert [each["error"] for each in replies] == [""] * 3
    assert drawn_names(replies[1]) == {f"seat{seat}_{n}" for n in range(4)}
    return [(each["title"], *map(each["frame"].get, ("address", "before", "after"))) for each in replies]


class WatchedCache(Cache):
    heaviest = 0
    total = 0

    def put(self, key, value, cost):
        with self._lock:
            super().put(key, value, cost)
            self.heaviest, self.total = max(self.heaviest, self.cost), self.total + cost


def test_each_of_a_class_sees_what_they_would_see_alone(visitor_of, caplog):
    alone = visitor_of(Resolver())
    expected = [lesson(alone, seat) for seat in range(CLASS)]
    resolver = Resolver()
    resolver.cache = cache = WatchedCache(2500)
    visitor = visitor_of(resolver)
    with ThreadPoolExecutor(CLASS) as students:
        assert list(students.map(lesson, [visitor] * CLASS, range(CLASS))) == expected
    assert cache.heaviest <= cache.capacity < cache.total
    assert caplog.text == ""


@pytest.fixture
def slow_pass(monkeypatch):
    """Every pass reports its progress until this event is set."""
    may_end, run_stage = threading.Event(), passes.run_stage

    def slowly(graph, group, report):
        while not may_end.wait(0.02):
            report(0)
        return run_stage(graph, group, report)

    monkeypatch.setattr(passes, "run_stage", slowly)
    yield may_end
    may_end.set()


def wait_until_running(visitor, job):
    assert any("Running" in visitor.json("GET", f"/jobs/{job}")["doing"] for _ in range(20_000))


def test_cancel_answers_under_load_and_stops_only_its_own_visitor(visitor_of, slow_pass):
    visitor = visitor_of(Resolver())
    # So large that opening it runs no pass.
    address = visitor.upload(graph_file(*(f"n{n}" for n in range(301))), "g.json") + "&p=infer-shape"
    visitor.move(address)
    with ThreadPoolExecutor(CLASS) as students:
        try:
            replies = []
            for seat in range(CLASS):
                replies.append(students.submit(visitor.move, address, END, job=f"seat{seat}"))
                if seat in (0, CLASS - 1):
                    wait_until_running(visitor, f"seat{seat}")
            # The last one only waits for the result, and the first one computes it.
            for seat in (CLASS - 1, 0):
                visitor.json("DELETE", f"/jobs/seat{seat}")
                assert replies[seat].result(60)["error"] == "Cancelled."
        finally:
            slow_pass.set()
        for reply in (each.result() for each in replies[1:-1]):
            assert (reply["error"], "at=result" in reply["frame"]["address"]) == ("", True)
