import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

import passes
from benchmarks.transformer import transformer
from passes import analysis, examples
from passes._support.lazy import cached_property
from tests.files.support import FIXTURES, as_air, fixture

GRAPH = examples.find("small-cnn").build()
KERNEL = examples.find("tiled-kernel").build()
LOWERED = passes.run(GRAPH, "lower")
ONNX = transformer(1).SerializeToString()
CAST = examples.find("narrowing-cast")

WORK = {
    **{f"read {path.name}": lambda path=path: passes.load(path) for path in sorted(FIXTURES.iterdir())},
    "read onnx": lambda: passes.from_bytes(ONNX, "model.onnx"),
    "read air": lambda: passes.from_bytes(as_air(fixture("ge_proto.txt")), "model.air"),
    "read a folder": lambda: [story.stages[0].load() for story in passes.stories(FIXTURES)],
    "write json": lambda: passes.to_bytes(GRAPH, "graph.json.gz"),
    "write ge_proto": lambda: passes.to_bytes(GRAPH, "graph.txt"),
    "write a kernel": lambda: passes.to_bytes(KERNEL, "kernel.txt"),
    "share": lambda: passes.for_sharing(GRAPH),
    "run": lambda: passes.run(GRAPH, "lower"),
    "diff": lambda: passes.diff(GRAPH, LOWERED.graph).as_stage("lower"),
    "check the input": lambda: analysis.check_input(GRAPH),
    "check a step": lambda: analysis.check_step(LOWERED.steps[-1]),
    "ask why": lambda: analysis.passes_at(GRAPH, GRAPH.nodes[-2]),
    "shrink": lambda: analysis.shrink(CAST.build(), CAST.pipeline),
}


def only_at_call(number):
    """Says yes just once, so that a `Cancelled` which is swallowed shows."""
    calls = count(1)
    return lambda: next(calls) == number


def questions_asked_by(work):
    asked = []
    with passes.cancellable(lambda: asked.append(1)):
        work()
    return len(asked)


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_work_stops_wherever_it_is_cancelled(work):
    work()  # The first time fills caches.
    total, usual_pace = questions_asked_by(work), gc.get_threshold()
    assert total > 2
    for number in {*range(1, total, total // 8 + 1), total}:
        with pytest.raises(passes.Cancelled), passes.cancellable(only_at_call(number)):
            work()
    assert gc.get_threshold() == usual_pace


def test_a_cancelled_diff_can_be_read_again():
    difference = passes.diff(GRAPH, LOWERED.graph)
    with pytest.raises(passes.Cancelled), passes.cancellable(only_at_call(5)):
        difference.as_stage("lower")
    assert difference.summary == passes.diff(GRAPH, LOWERED.graph).summary


def test_a_cancelled_save_leaves_nothing(tmp_path):
    with pytest.raises(passes.Cancelled), passes.cancellable(only_at_call(3)):
        passes.save(GRAPH, tmp_path / "graph.json")
    assert not list(tmp_path.iterdir())


def test_a_pass_that_catches_everything_is_cancelled_all_the_same():
    class Guarded(passes.Pass):
        def run(self, edit):
            with suppress(Exception):
                edit.visit(None)
            raise passes.PassFailed("something went wrong")

    with pytest.raises(passes.Cancelled), passes.cancellable(lambda: True):
        passes.run_stage(GRAPH, (Guarded(),))


def test_cancelling_does_not_break_a_plugin_that_is_being_loaded(tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text(
        "import passes\n"
        "passes.OperatorBuilder().data('x', [1])\n"
        "class Idle(passes.Pass):\n"
        "    def run(self, edit): pass\n"
    )
    with passes.cancellable(lambda: True):
        assert not passes.Plugins([plugin]).current().errors


def test_blocks_nest_and_hold_for_their_own_thread_alone():
    with passes.cancellable(lambda: True), passes.cancellable(lambda: False), ThreadPoolExecutor(1) as other:
        assert other.submit(passes.diff, GRAPH, LOWERED.graph).result().matches
        with pytest.raises(passes.Cancelled):
            passes.diff(GRAPH, LOWERED.graph)
    assert passes.diff(GRAPH, LOWERED.graph)


def test_two_threads_work_out_cached_properties_at_once():
    both_inside = threading.Barrier(2)

    class Work:
        @cached_property
        def result(self):
            return both_inside.wait(timeout=30)

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda work: work.result, (Work(), Work()))) == [0, 1]


def test_a_pass_that_swallows_the_cancellation_gives_no_stage():
    stop = threading.Event()

    class Careless(passes.Pass):
        def run(self, edit):
            stop.set()
            with suppress(Exception):
                edit.update_attrs(GRAPH.nodes[0], tagged=1)

    with passes.cancellable(stop.is_set), pytest.raises(passes.Cancelled):
        passes.run_stage(GRAPH, (Careless(),))
