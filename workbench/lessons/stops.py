"""From a stop of a lesson to the address that shows it. Stops name passes and nodes, never ids."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import passes
from passes import Phase, did_you_mean
from workbench.documents.lesson import Lesson, Stop
from workbench.lessons.answers import ExpectedAnswer
from workbench.lessons.queries import QueryContext, parse_query
from workbench.state.address import RESULT, Address, Position
from workbench.state.keys import SOURCE_KINDS
from workbench.state.page_state import PageState, Resolve
from workbench.state.timeline import Timeline


def stop_number(lesson: Lesson, address: Address) -> int:
    """Counted from 1."""
    return min(max(address.number("stop") or 1, 1), len(lesson.stops))


def current_stop(lesson: Lesson, address: Address) -> Stop:
    return lesson.stops[stop_number(lesson, address) - 1]


def stop_address(address: Address, number: int) -> Address:
    """An address that leaves all else to that stop."""
    return Address({key: value for key, value in address.query.items() if key in SOURCE_KINDS}).changed(
        stop=number
    )


def enter(resolve: Resolve, lesson: Lesson, address: Address) -> Address:
    """Fill in an address from its stop. Without one, every stop is tried, so that a mistake shows at once."""
    if "stop" not in address.query:
        for number in range(1, len(lesson.stops) + 1):
            answer_at(resolve, lesson, stop_address(address, number))
    state = state_at_stop(resolve, lesson, address)
    return state.address.changed(veil=1 if current_stop(lesson, address).asks else None)


def answer_at(resolve: Resolve, lesson: Lesson, address: Address) -> ExpectedAnswer | None:
    """To the question of the address's stop, wherever the learner has wandered since."""
    pair = state_at_stop(resolve, lesson, address).pair
    if (query := current_stop(lesson, address).settings.get("answer")) is None:
        return None
    with query.locating_errors():
        return parse_query(query.value).answer(QueryContext(pair.after, pair.changes.values(), pair.findings))


def state_at_stop(resolve: Resolve, lesson: Lesson, address: Address) -> PageState:
    stop = current_stop(lesson, address)
    pipeline = stop.settings.get("pipeline", lesson.pipeline)
    address = stop_address(address, stop_number(lesson, address)).changed(
        at=Position(), tab=stop.tab, port=stop.port
    )
    resolve(address.changed(p=""))  # A fault in the graph is not the pipeline's.
    with pipeline.locating_errors():
        state = resolve(address.changed(p=pipeline.value))
    position = _position(state.timeline, stop)
    state = replace(state, address=state.address.changed(at=position), position=position)
    if selection := stop.settings.get("select"):
        with selection.locating_errors():
            state = replace(state, address=state.address.changed(node=state.pair.named(selection.value).id))
    return state


def _position(timeline: Timeline, stop: Stop) -> Position:
    if (named := stop.settings.get("pass")) is None:
        return Position()
    if named.value.lower() in ("input", "result") and "step" not in stop.settings:
        return timeline.nearest(Position(RESULT)) if named.value.lower() == "result" else Position()
    with named.locating_errors():
        index = _pass_index(timeline, named.value)
        if (stage := timeline.stage(index)) is None:
            raise passes.Error(f"The run stops before this pass: {timeline.stages()[-1].failure}")
    if (step := stop.settings.get("step")) is None:
        return Position(index)
    with step.locating_errors():
        number = _part_index(stage.steps, step.value, "step")
    if (phase := stop.settings.get("phase")) is None:
        return Position(index, number)
    with phase.locating_errors():
        return Position(index, number, _part_index(stage.steps[number].phases, phase.value, "phase"))


def _plain(name: str) -> str:
    """As in pipeline text, case, hyphens and a final Pass do not count."""
    return re.sub(r"[-_]", "", name.lower()).removesuffix("pass")


def _pass_index(timeline: Timeline, text: str) -> int:
    """``NAME``, or for its second use in the pipeline ``NAME 2``."""
    name, _, count = text.partition(" ")
    uses = [
        index
        for index, lazy_stage in enumerate(timeline.lazy_stages)
        if any(_plain(each.name) == _plain(name) for each in lazy_stage.group)
    ]
    if not uses:
        names = [each.name for lazy_stage in timeline.lazy_stages for each in lazy_stage.group]
        raise passes.Error(f"The pipeline has no pass {name!r}.{did_you_mean(name, names)}")
    if (count or "1") not in map(str, range(1, len(uses) + 1)):
        raise passes.Error(f"After {name} comes which of its uses is meant, from 1 to {len(uses)}.")
    return uses[int(count or 1) - 1]


def _part_index(parts: Sequence[Phase], text: str, kind: str) -> int:
    """By the node that it starts from, its title, the start of its title, or its number."""
    tests: tuple[Callable[[int, Phase], bool], ...] = (
        lambda _, part: part.subject is not None and part.subject.name == text,
        lambda _, part: part.title.casefold() == text.casefold(),
        lambda _, part: part.title.casefold().startswith(text.casefold()),
        lambda index, _: str(index + 1) == text,
    )
    for test in tests:
        for index, part in enumerate(parts):
            if test(index, part):
                return index
    names = [*(part.subject.name for part in parts if part.subject), *(part.title for part in parts)]
    known = f" There are: {'; '.join(part.title for part in parts[:8])}." if parts else " There is none."
    raise passes.Error(f"There is no {kind} {text!r} here.{did_you_mean(text, names) or known}")
