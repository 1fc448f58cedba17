import threading

import pytest

import passes
from workbench.runtime.background import Background, Task, TaskPoll, TaskResult
from workbench.runtime.cache import Cache


def do_engine_work():
    passes.Graph.of([passes.Node(0, "x", "Data")])


@pytest.fixture
def cache():
    return Cache(100)


def test_a_poll_starts_nothing_and_has_the_result_once_the_task_is_done(cache):
    task, poll = Task("sum", lambda: 1 + 2), TaskPoll(cache)
    assert (poll.result_of(task), poll.pending) == (TaskResult(), [task])
    background = Background(cache, expiry=60)
    background.schedule(task)
    background.wait()
    later = TaskPoll(cache)
    assert (later.result_of(task), later.pending) == (TaskResult(3), [])


def test_tasks_wait_for_requests_run_once_and_go_by_rank(cache):
    background, order = Background(cache, expiry=60), []
    background.request_began()
    for rank in (2, 0, 1, 0):
        background.schedule(Task(rank, lambda rank=rank: order.append(rank), rank))
    order.append("request")
    background.request_ended()
    background.wait()
    assert order == ["request", 0, 1, 2]


def test_a_long_task_gives_way_to_an_urgent_one(cache):
    background, order = Background(cache, expiry=60), []

    def long():
        order.append("first half")
        background.schedule(Task("urgent", lambda: order.append("urgent"), rank=0))
        do_engine_work()
        order.append("second half")

    background.schedule(Task("long", long, rank=5))
    background.wait()
    assert order == ["first half", "urgent", "second half"]


def test_a_task_that_nobody_asks_about_is_dropped(cache):
    def endless():
        while not threading.Event().wait(0.001):
            do_engine_work()

    background, task = Background(cache, expiry=0.05), Task("endless", endless)
    background.schedule(task)
    background.wait()
    assert TaskPoll(cache).result_of(task) == TaskResult()


@pytest.mark.parametrize(
    ("error", "words"), [(passes.Error("No good."), "No good."), (KeyError("x"), "KeyError: 'x'")]
)
def test_a_failure_is_a_result(cache, error, words):
    def work():
        raise error

    background, task = Background(cache, expiry=60), Task("failing", work)
    background.schedule(task)
    background.wait()
    assert TaskPoll(cache).result_of(task) == TaskResult(error=words)
