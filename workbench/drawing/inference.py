"""The inferred shapes of the graphs on show. They are for display: no graph and no step is changed."""

from collections.abc import Iterator
from itertools import chain

from passes import Graph
from passes.analysis import InferredShapes
from workbench.drawing.tensor_text import Letters, letters_for
from workbench.runtime.background import Task, TaskPoll
from workbench.state.page_state import PageState

MEASURED_NODES = 3000
"""Up to this many nodes, shapes are inferred at once. A larger graph gets them from a background task."""
_RECENT = 4
_NO_SHAPES = InferredShapes(Graph.of())


def _is_inferring(state: PageState) -> bool:
    """The examples and the lessons on them teach inference, so they show only what a pass has found."""
    source = state.timeline.source
    return state.timeline.input.level == "operator" and not (source.flags or source.guide.has_stops)


def has_open_shapes(state: PageState) -> bool:
    """Whether the file leaves anything for inference to add."""
    timeline = state.timeline

    def find() -> bool:
        tensors = (each for node in timeline.input.nodes for each in node.tensors)
        return any(each.symbolic_shape is None and min(each.shape, default=0) < 0 for each in tensors)

    return _is_inferring(state) and timeline.cache.get(
        ("open shapes", timeline.source.key), find, lambda _: 1
    )


def inferred_in(state: PageState, graph: Graph) -> InferredShapes:
    """Empty while `pending_shapes` has a task for this graph."""
    return _shapes(state, graph, TaskPoll(state.timeline.cache)) or _NO_SHAPES


def pending_shapes(state: PageState) -> list[Task[InferredShapes]]:
    poll = TaskPoll(state.timeline.cache)
    for graph in (state.pair.before, state.pair.after):
        _shapes(state, graph, poll)
    return poll.pending


def letters_of(state: PageState) -> Letters:
    timeline = state.timeline
    return timeline.cache.get(
        ("letters", timeline.source.key), lambda: letters_for(timeline.input), lambda _: 1
    )


def _shapes(state: PageState, graph: Graph, poll: TaskPoll) -> InferredShapes | None:
    if not _is_inferring(state) or state.pair.holder:
        return None
    cache, key = state.timeline.cache, ("shapes", state.timeline.source.key)
    recent: tuple[InferredShapes, ...] = cache.peek(key) or ()
    if same := next((each for each in recent if each.graph is graph), None):
        return same
    similar = next(iter(recent), None)
    if len(graph) > MEASURED_NODES:
        candidates = chain(recent, _from_tasks(state, graph, poll))
        close = (each for each in candidates if len(graph.differing(each.graph)) <= MEASURED_NODES)
        if (similar := next(close, None)) is None:
            return None
    shapes = InferredShapes(graph, similar)
    cache.put(key, (shapes, *recent)[:_RECENT], 1 + len(graph) // 2)
    return shapes


def _from_tasks(state: PageState, graph: Graph, poll: TaskPoll) -> Iterator[InferredShapes]:
    """Stepping must not start the work again, so one task serves a pass, unless its graph is too unlike."""
    stage = state.position.stage
    for place in (stage, (state.position, graph is state.pair.before)):
        key = ("shapes", state.timeline.key(stage), place)
        if (
            found := poll.result_of(Task(key, lambda: InferredShapes(graph), cost=len(graph) // 2)).value
        ) is None:
            return
        yield found
