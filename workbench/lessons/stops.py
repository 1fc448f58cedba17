"""From a stop of a lesson to the address that shows it. Stops name passes and nodes, never ids."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import passes
from passes import Phase, did_you_mean
from workbench.lessons.answers import Answer
from workbench.documents.lesson import Lesson, Stop
from workbench.lessons.queries import Outcome, parse_query
from workbench.state.address import RESULT, SOURCE_KEYS, VEIL, Address, Position
from workbench.state.timeline import Timeline
from workbench.state.page_state import View

Resolve = Callable[[Address], View]


def stop_number(lesson: Lesson, address: Address) -> int:
    """Counted from 1."""
    return min(max(address.number("stop") or 1, 1), len(lesson.stops))


def bare(address: Address, number: int) -> Address:
    """An address that leaves all else to that stop."""
    return Address({key: value for key, value in address.query.items() if key in SOURCE_KEYS}).changed(
        stop=number
    )


def enter(resolve: Resolve, lesson: Lesson, address: Address) -> Address:
    """Fill in an address from its stop. Without one, every stop is tried, so that a mistake shows at once."""
    if "stop" not in address.query:
        for number in range(1, len(lesson.stops) + 1):
            answer_at(resolve, lesson, bare(address, number))
    view = _arranged(resolve, lesson, address)
    return view.address.changed(**{VEIL: 1 if _stop(lesson, address).asks else None})


def answer_at(resolve: Resolve, lesson: Lesson, address: Address) -> Answer | None:
    """To the question of the address's stop, wherever the learner has wandered since."""
    moment = _arranged(resolve, lesson, address).moment
    if (query := _stop(lesson, address).settings.get("answer")) is None:
        return None
    with query.blamed():
        return parse_query(query.value).answer(
            Outcome(moment.after, moment.changes.values(), moment.findings)
        )


def lesson_views(resolve: Resolve, view: View) -> Iterator[View]:
    """Every stop in turn; one that asks comes twice, with its After side hidden and then shown."""
    lesson = view.timeline.source.lesson
    for number in range(1, len(lesson.stops) + 1 if lesson else 0):
        there = resolve(bare(view.address, number))
        yield there
        if there.is_veiled:
            yield replace(there, address=there.address.changed(**{VEIL: None}))


def _stop(lesson: Lesson, address: Address) -> Stop:
    return lesson.stops[stop_number(lesson, address) - 1]


def _arranged(resolve: Resolve, lesson: Lesson, address: Address) -> View:
    stop = _stop(lesson, address)
    pipeline = stop.settings.get("pipeline", lesson.pipeline)
    address = bare(address, stop_number(lesson, address)).changed(at=Position(), tab=stop.tab)
    resolve(address.changed(p=""))  # A fault in the graph is not the pipeline's.
    with pipeline.blamed():
        view = resolve(address.changed(p=pipeline.value))
    position = _position(view.timeline, stop)
    view = replace(view, address=view.address.changed(at=position), position=position)
    if selection := stop.settings.get("select"):
        with selection.blamed():
            view = replace(view, address=view.address.changed(node=view.moment.named(selection.value).id))
    return view


def _position(timeline: Timeline, stop: Stop) -> Position:
    if (named := stop.settings.get("pass")) is None:
        return Position()
    if named.value.lower() in ("input", "result") and "step" not in stop.settings:
        return timeline.nearest(Position(RESULT)) if named.value.lower() == "result" else Position()
    with named.blamed():
        index = _pass_index(timeline, named.value)
        if (stage := timeline.stage(index)) is None:
            raise passes.Error(f"The run stops before this pass: {timeline.stages()[-1].failure}")
    if (step := stop.settings.get("step")) is None:
        return Position(index)
    with step.blamed():
        number = _part_index(stage.steps, step.value, "step")
    if (phase := stop.settings.get("phase")) is None:
        return Position(index, number)
    with phase.blamed():
        return Position(index, number, _part_index(stage.steps[number].phases, phase.value, "phase"))


def _plain(name: str) -> str:
    """As in pipeline text, case, hyphens and a final Pass do not count."""
    return re.sub(r"[-_]", "", name.lower()).removesuffix("pass")


def _pass_index(timeline: Timeline, text: str) -> int:
    """``NAME``, or for its second use in the pipeline ``NAME 2``."""
    name, _, count = text.partition(" ")
    uses = [
        index
        for index, slot in enumerate(timeline.slots)
        if any(_plain(each.name) == _plain(name) for each in slot.group)
    ]
    if not uses:
        names = [each.name for slot in timeline.slots for each in slot.group]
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
