"""Where each element of a tensor lies, before and after."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dash import html

from passes import Node
from workbench.memory.comparison import MapComparison
from workbench.memory.options import SPANS, MapOptions, sizes_for
from workbench.memory.ports import PortPair, chosen_pair, port_pairs_at
from workbench.memory.values import map_values
from workbench.panels.memory.maps import MapExtras, memory_maps
from workbench.panels.tabs.tab import Tab
from workbench.runtime.background import TaskPoll
from workbench.state import value_tasks
from workbench.state.page_state import PageState
from workbench.ui.components import Children, around, does, empty, muted, switch
from workbench.ui.live import live
from workbench.wording import shortened

_LISTED_PORTS = 8


def compare(state: PageState, port_pair: PortPair) -> MapComparison:
    symbols = {symbol for operand in port_pair.operands if operand for symbol in operand.symbols()}
    return MapComparison(port_pair.operands, sizes_for(symbols, state.address), MapOptions.of(state.address))


def absences(state: PageState, node: Node, port_pair: PortPair) -> list[str]:
    name = shortened(node.name, 40)
    if state.pair.counterparts:
        return [
            "The kernel's map is on the right. Changes has the tensor that it stems from.",
            f"{name} is no node of the kernel.",
        ]
    return [
        f"{name} has no {port_pair.label} here." if node in graph else f"{name} is {fate}."
        for graph, fate in ((state.pair.before, "new"), (state.pair.after, "removed"))
    ]


def port_choice(node: Node, port_pairs: Sequence[PortPair], current: PortPair) -> html.Div:
    """Of a long list, the ports around the current one, so that each can be reached."""
    position = [port_pair.key for port_pair in port_pairs].index(current.key)
    listed = [port_pairs[index] for index in around(position, len(port_pairs), _LISTED_PORTS)]
    buttons = [
        switch(
            "in → out" if port_pair.key == "through" else port_pair.label.replace("put", ""),
            port_pair.key == current.key,
            does("set", port=port_pair.key, slice=None),
            f"{port_pair.label.capitalize()}{', which differs' if port_pair.differs else ''}",
        )
        for port_pair in listed
    ]
    more = muted(f"of {len(port_pairs):,}") if len(listed) < len(port_pairs) else None
    return html.Div([html.B(shortened(node.name, 24), title=node.name), *buttons, more], className="control")


def _values_switch(is_on: bool) -> html.Button:
    """A value takes more room than an index, so it comes with the shortest slice."""
    asks = does("set", slots=None, span=None) if is_on else does("set", slots="values", span=SPANS[0])
    hint = "Show what each slot holds on the inputs of the Values tab"
    return switch("Values", is_on, asks, hint, id="slot-values")


@live
def _maps(state: PageState, poll: TaskPoll, _: str) -> Children:
    if (node := state.of_interest) is None:
        return empty("Click a node to see how its tensors lie in memory.")
    if not (port_pairs := port_pairs_at(state.pair, node)):
        return empty(f"{shortened(node.name, 60)} has no tensors.")
    port_pair = chosen_pair(port_pairs, state.address.get("port"))
    maps, shows_values = (
        compare(state, port_pair),
        state.address.get("slots") == "values" and not state.pair.holder,
    )
    lead = [
        port_choice(node, port_pairs, port_pair),
        None if state.pair.holder else _values_switch(shows_values),
    ]
    extras = MapExtras(lead, absences(state, node, port_pair))
    if shows_values:
        read = partial(map_values, node=node, port_pair=port_pair, sizes=maps.sizes, options=maps.options)
        result = poll.result_of(value_tasks.task(state, (node.id, port_pair.key, maps.options), read))
        notes = result.value.notes if result.value else [result.error or "Running the graph…"]
        extras = replace(extras, lead=[*lead, *map(muted, notes)])
        if result.value:
            maps, extras = result.value.maps, replace(extras, values=result.value.texts)
    return memory_maps(maps, state.timeline.input, extras)


def render(state: PageState) -> Children:
    return _maps(state)


TAB = Tab("memory", "Memory", render, matters=lambda state: state.of_interest is not None)
