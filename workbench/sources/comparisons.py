"""Two graphs side by side: ``compare`` and ``with`` each hold the address of one."""

from passes import Error, Graph
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.state.address import INPUT, RESULT, Address, Position
from workbench.state.page_state import PageState
from workbench.state.recorded import check_comparable, compare, counts_bookkeeping
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage
from workbench.wording import distinctive, first_distinct


def comparing(before: Address, after: Address) -> Address:
    return Address({"compare": before.nested, "with": after.nested})


def compared(address: Address) -> list[Address]:
    """The two addresses that `comparing` was given."""
    return [Address.parse(address.get(key)) for key in ("compare", "with")]


def two_sides(state: PageState) -> tuple[Address, Address] | None:
    """Where just two recorded graphs are on show, as in a comparison or the workspace made of one."""
    match state.timeline.source.own_addresses:
        case [Address() as before, Address() as after] if "until" not in state.address.query:
            return before, after
    return None


def graph_address(state: PageState) -> Address:
    """Names the graph in the right pane. A recorded one is named by itself, so no other need be read."""
    timeline, stage = state.timeline, state.position.stage
    if stage == RESULT:
        stage = len(timeline.lazy_stages) - 1
    own_address = timeline.source.own_address if stage == INPUT else timeline.lazy_stages[stage].own_address
    return own_address or state.address.as_reference


def find(address: Address, lookup: Lookup) -> Source:
    sides = compared(address)
    before, after = (_side(each, lookup) for each in sides)
    title, titles = _titles(before, after)
    check_comparable(titles[1], before.pair.after, after.pair.after)
    bookkeeping = counts_bookkeeping(address)

    def compute(graph: Graph) -> TimelineStage:
        report("Matching the nodes of the two graphs")
        return compare(titles[1], graph, after.pair.after, bookkeeping=bookkeeping)

    return Source(
        _key(before),
        title,
        lambda: before.pair.after,
        description="The first of the two graphs.",
        advice="The → key shows how the second differs.",
        opens_at=titles[1],
        recorded=(
            LazyStage((_key(after), titles[1], bookkeeping), titles[1], compute, own_address=sides[1]),
        ),
        input_label=titles[0],
        own_address=sides[0],
    )


def _side(address: Address, lookup: Lookup) -> PageState:
    """Without a position, it is a workspace's saved one, or else the source's own graph."""
    if address.source is None:
        raise Error("A comparison needs two graphs, and this address names only one.")
    if address.position:
        return lookup.resolve(address)
    state = lookup.resolve(address.changed(p="", at=Position()))
    source = state.timeline.source
    return lookup.resolve_in(source, address) if source.guide.has_saved_position else state


def _key(state: PageState) -> tuple[object, ...]:
    return state.timeline.key(state.position.stage), state.position


def _titles(before: PageState, after: PageState) -> tuple[str, list[str]]:
    """Of the comparison, and of each side. Equal ones get the first detail in which the sides differ."""
    one, other = _title(before), _title(after)
    if one != other:
        return " → ".join(distinctive(one, other)), [one, other]
    differing = first_distinct([_details(before, "first"), _details(after, "second")])
    return f"{one}: {' → '.join(differing)}", [f"{one} ({each})" for each in differing]


def _details(state: PageState, order: str) -> list[str]:
    source, pipeline = state.timeline.source, str(state.timeline.pipeline)
    return [*source.origin, source.title, f"at {state.position}", pipeline or "no passes", order]


def _title(state: PageState) -> str:
    source, position = state.timeline.source, state.position
    if position.stage == INPUT:
        return source.input_label or source.title
    label = "the pipeline" if position.stage == RESULT else state.timeline.lazy_stages[position.stage].label
    return f"{source.title}, {'after' if position.step is None else 'during'} {label}"
