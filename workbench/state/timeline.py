"""A graph and the stages that follow it, each computed when it is first wanted."""

from collections.abc import Hashable, Iterator

import passes
from passes import Graph, Pipeline
from passes._support.lazy import cached_property
from workbench.runtime.cache import Cache
from workbench.runtime.jobs import report
from workbench.state import cache_cost
from workbench.state.address import INPUT, RESULT, Position
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage

SMALL_GRAPH = 300
"""Up to this many nodes, the whole run is computed at once and shares one layout."""


def _pass_stage(group: tuple[passes.Pass, ...]) -> LazyStage:
    label = ", ".join(each.name for each in group)

    def compute(graph: Graph) -> TimelineStage:
        stage = passes.run_stage(graph, group, lambda steps: report(f"Running {label}: step {steps + 1:,}"))
        return TimelineStage.of(stage, group)

    # A reloaded plugin is a new class, so the classes belong in the key.
    return LazyStage((str(Pipeline((group,))), *map(type, group)), label, compute, group)


class Timeline:
    def __init__(self, source: Source, graph: Graph, pipeline: Pipeline, cache: Cache) -> None:
        self.source = source
        self.input = graph
        self.pipeline = pipeline
        self.lazy_stages = (*source.recorded, *map(_pass_stage, pipeline.groups))
        self.cache = cache
        self._stages: dict[int, TimelineStage] = {}

    @property
    def is_small(self) -> bool:
        return len(self.input) <= SMALL_GRAPH and not self.source.recorded

    @property
    def is_comparison(self) -> bool:
        """Of just two recorded graphs, so that a result would only repeat its one stage."""
        return len(self.lazy_stages) == len(self.source.recorded) == 1

    @property
    def all_passes(self) -> list[passes.Pass]:
        return [each for group in self.pipeline.groups for each in group]

    def key(self, stage: int) -> Hashable:
        """Identifies the state after that stage. Pipelines that start alike share their first stages."""
        lazy_stages = self.lazy_stages if stage == RESULT else self.lazy_stages[: stage + 1]
        return (self.source.key, *(lazy_stage.key for lazy_stage in lazy_stages))

    def stage(self, index: int, *, compute: bool = True) -> TimelineStage | None:
        """None past the end, past a failure, or if it would have to be computed and `compute` is off.

        Work starts from the nearest stage at hand, so a story that outgrows the cache can still be stepped.
        """
        if not 0 <= index < len(self.lazy_stages):
            return None
        if not compute:
            return self._at_hand(index)
        start = next((each for each in range(index, INPUT, -1) if self._at_hand(each)), INPUT)
        stage = self._stages.get(start)
        for due in range(start + 1, index + 1):
            if stage and stage.failure:
                return None
            stage = self._stages[due] = self._compute(due, stage.after if stage else self.input)
        return stage

    def stages(self, *, compute: bool = True) -> list[TimelineStage]:
        """From the first, for as long as `stage` gives one."""
        found: list[TimelineStage] = []
        while stage := self.stage(len(found), compute=compute):
            found.append(stage)
        return found

    def known_stages(self) -> list[TimelineStage]:
        """Those that a panel may list: all of a small run, and otherwise those that are at hand."""
        return self.stages(compute=self.is_small)

    @cached_property
    def result(self) -> Graph:
        return stage.after if (stage := self.stage(self._last)) else self.input

    @cached_property
    def _last(self) -> int:
        """The index of the stage at which the run ends."""
        final = len(self.lazy_stages) - 1
        return final if self.stage(final) else len(self.stages()) - 1

    def _at_hand(self, index: int) -> TimelineStage | None:
        if index not in self._stages and (stage := self.cache.peek(self.key(index))):
            self._stages[index] = stage
        return self._stages.get(index)

    def _compute(self, index: int, graph: Graph) -> TimelineStage:
        return self.cache.get(
            self.key(index), lambda: self.lazy_stages[index].compute(graph), cache_cost.of_stage
        )

    def nearest(self, position: Position) -> Position:
        """The position itself, or if the run no longer has it, the closest one that it has."""
        if position.stage == INPUT or not self.lazy_stages:
            return Position()
        if self.is_comparison and position.stage != 0:
            position = Position(0)
        if position.stage == RESULT or (stage := self.stage(position.stage)) is None:
            last = self.stage(self._last)
            return Position(self._last if last and last.failure else RESULT)
        if position.step is None or not stage.steps:
            return Position(position.stage)
        step = min(position.step, len(stage.steps) - 1)
        has_phase = position.phase is not None and position.phase < len(stage.steps[step].phases)
        return Position(position.stage, step, position.phase if has_phase else None)

    def next_step(self, position: Position) -> Position:
        if position.stage == RESULT:
            return position
        for index in range(max(position.stage, 0), len(self.lazy_stages)):
            if (stage := self.stage(index)) is None:
                break
            stops = _stops(index, stage)
            if index == position.stage:
                stops = _after(position, stage)
            if stop := next(stops, None):
                return stop
        return position if self.is_comparison and position.stage == 0 else self.nearest(Position(RESULT))

    def previous_step(self, position: Position) -> Position:
        if position.stage == INPUT:
            return position
        if position.step:
            return Position(position.stage, position.step - 1)
        stage = self.stage(position.stage) if position.stage >= 0 else None
        if stage and stage.opens_whole and position.step == 0:
            return Position(position.stage)
        if stage and stage.failure and stage.steps and position.step is None:
            return Position(position.stage, len(stage.steps) - 1)
        for index in range(self.previous_pass(position).stage, INPUT, -1):
            if (stage := self.stage(index)) and (stage.steps or stage.findings):
                return Position(index, len(stage.steps) - 1 if stage.steps else None)
        return Position()

    def next_kind(self, position: Position) -> Position:
        """To the next step that is the first of its kind in its stage."""
        if position.step is None or (stage := self.stage(position.stage)) is None:
            return self.next_step(position)
        later = next((kind.steps[0] for kind in stage.kinds if kind.steps[0] > position.step), None)
        if later is None:
            return self.next_step(Position(position.stage, len(stage.steps) - 1))
        return Position(position.stage, later)

    def previous_kind(self, position: Position) -> Position:
        earlier = self.previous_step(position)
        if earlier.step is None or (stage := self.stage(earlier.stage)) is None:
            return earlier
        return Position(
            earlier.stage, max(kind.steps[0] for kind in stage.kinds if kind.steps[0] <= earlier.step)
        )

    def next_pass(self, position: Position) -> Position:
        return position if position.stage == RESULT else self.nearest(Position(position.stage + 1))

    def previous_pass(self, position: Position) -> Position:
        return Position(self._last if position.stage == RESULT else max(position.stage - 1, INPUT))

    def next_phase(self, position: Position) -> Position:
        """From a step into its first phase, and from its last phase on to the next step."""
        deeper = Position(position.stage, position.step, 0 if position.phase is None else position.phase + 1)
        return deeper if self.nearest(deeper) == deeper else self.next_step(position)

    def previous_phase(self, position: Position) -> Position:
        if position.phase is not None:
            return Position(position.stage, position.step, position.phase - 1 if position.phase else None)
        earlier = self.previous_step(position)
        if earlier.step is None or not (phases := self._stages[earlier.stage].steps[earlier.step].phases):
            return earlier
        return Position(earlier.stage, earlier.step, len(phases) - 1)

    def opening(self) -> Position:
        """Where a visit starts."""
        if self.source.opens_at is None:
            return Position()
        labels = [lazy_stage.label for lazy_stage in self.lazy_stages]
        before = labels.index(self.source.opens_at) if self.source.opens_at in labels else None
        if before is None:
            return self.next_step(Position())
        return self.nearest(Position(before, 0 if self.lazy_stages[before].group else None))


def _stops(index: int, stage: TimelineStage) -> Iterator[Position]:
    """Stepping halts at each step, and at a pass that has no step but something to say."""
    if stage.opens_whole:
        yield Position(index)
    yield from (Position(index, step) for step in range(len(stage.steps)))
    if stage.failure or (stage.notices and not stage.steps):
        yield Position(index)


def _after(position: Position, stage: TimelineStage) -> Iterator[Position]:
    if position.step is None:
        if stage.steps and not stage.failure:
            yield Position(position.stage, 0)
    elif position.step + 1 < len(stage.steps):
        yield Position(position.stage, position.step + 1)
    elif stage.failure:
        yield Position(position.stage)
