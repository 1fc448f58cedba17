import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import passes
from workbench.runtime.cache import Cache
from workbench.runtime.jobs import Job, running
from workbench.state import cache_cost
from workbench.state.stage import TimelineStage


def test_the_least_recently_used_goes():
    cache = Cache(5)
    for key in ("aa", "bb", "aa", "cc"):
        cache.get(key, key.upper, len)
    assert ([cache.peek(key) for key in ("aa", "bb", "cc")], cache.cost) == (["AA", None, "CC"], 4)


def test_a_value_wanted_by_many_is_computed_once():
    cache, calls, together = Cache(5), [], threading.Barrier(8)

    def want(_):
        together.wait()
        return cache.get("key", lambda: calls.append(sum(range(10**6))), lambda _: 1)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(want, range(8))) == [None] * 8
    assert len(calls) == 1


def test_a_failure_is_not_kept():
    cache = Cache(5)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0, int)
    assert cache.get("key", lambda: 2, int) == 2


def with_weight(elements):
    builder = passes.OperatorBuilder()
    cost = builder.const("w", np.broadcast_to(np.float32(1), elements), "float32")
    builder.op("NetOutput", builder.op("Neg", cost), outputs=[])
    return builder.graph


def test_constants_cost_what_they_take():
    small, large = with_weight(1), with_weight(2**20)
    assert (cache_cost.of_graph(large) - cache_cost.of_graph(small)) * cache_cost.NODE_BYTES == 4 * 2**20
    light, heavy = (
        TimelineStage.of(passes.run(graph, "constant-folding").stages[0], ()) for graph in (small, large)
    )
    assert (cache_cost.of_stage(heavy) - cache_cost.of_stage(light)) * cache_cost.NODE_BYTES == 4 * 2**20


def test_two_huge_models_leave_room_for_their_stages():
    cache, huge = Cache(cache_cost.CAPACITY, cache_cost.HUGE_MODELS), with_weight(10**10)
    for key in ("before", "after"):
        cache.get(key, lambda: huge, cache_cost.of_graph)
    cache.put("stages", [], cache_cost.CAPACITY // 3)
    assert (cache.peek("before"), cache.peek("after")) == (huge, huge)
    cache.get("third", lambda: huge, cache_cost.of_graph)
    assert cache.peek("before") is None


def test_what_is_taken_is_gone():
    cache = Cache(5)
    cache.put("key", "value", 3)
    assert (cache.take("key"), cache.take("key"), cache.cost) == ("value", None, 0)


def test_a_job_does_not_repeat_what_failed_and_keeps_none_of_its_work():
    cache, made = Cache(5), []

    def fail():
        half_made = with_weight(1)
        made.append(weakref.ref(half_made))
        raise passes.Error("No good.")

    with running(Job()):
        for _ in range(2):
            with suppress(passes.Error):
                cache.get("key", fail, int)
        assert [each() for each in made] == [None]
