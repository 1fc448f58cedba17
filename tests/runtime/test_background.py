import threading

import pytest

import passes
from workbench.runtime.background import Answer, Background, Errand, Inquiry
from workbench.runtime.cache import Cache


def do_engine_work():
    passes.Graph.of([passes.Node(0, "x", "Data")])


@pytest.fixture
def cache():
    return Cache(100)


def test_an_inquiry_starts_nothing_and_is_answered_once_the_errand_is_done(cache):
    errand, inquiry = Errand("sum", lambda: 1 + 2), Inquiry(cache)
    assert (inquiry.ask(errand), inquiry.unanswered) == (Answer(), [errand])
    background = Background(cache, patience=60)
    background.want(errand)
    background.wait()
    later = Inquiry(cache)
    assert (later.ask(errand), later.unanswered) == (Answer(3), [])


def test_errands_wait_for_requests_run_once_and_go_by_rank(cache):
    background, order = Background(cache, patience=60), []
    background.request_began()
    for rank in (2, 0, 1, 0):
        background.want(Errand(rank, lambda rank=rank: order.append(rank), rank))
    order.append("request")
    background.request_ended()
    background.wait()
    assert order == ["request", 0, 1, 2]


def test_a_long_errand_gives_way_to_an_urgent_one(cache):
    background, order = Background(cache, patience=60), []

    def long():
        order.append("first half")
        background.want(Errand("urgent", lambda: order.append("urgent"), rank=0))
        do_engine_work()
        order.append("second half")

    background.want(Errand("long", long, rank=5))
    background.wait()
    assert order == ["first half", "urgent", "second half"]


def test_an_errand_that_nobody_asks_about_is_dropped(cache):
    def endless():
        while not threading.Event().wait(0.001):
            do_engine_work()

    background, errand = Background(cache, patience=0.05), Errand("endless", endless)
    background.want(errand)
    background.wait()
    assert Inquiry(cache).ask(errand) == Answer()


@pytest.mark.parametrize(
    ("error", "words"), [(passes.Error("No good."), "No good."), (KeyError("x"), "KeyError: 'x'")]
)
def test_a_failure_is_an_answer(cache, error, words):
    def work():
        raise error

    background, errand = Background(cache, patience=60), Errand("failing", work)
    background.want(errand)
    background.wait()
    assert Inquiry(cache).ask(errand) == Answer(error=words)
