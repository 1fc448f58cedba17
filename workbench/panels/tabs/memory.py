"""Where each element of a tensor lies, before and after."""

from dataclasses import replace
from functools import partial

from dash import html

from workbench.memory.options import SPANS
from workbench.memory.ports import chosen_pair, port_pairs_at
from workbench.memory.values import map_values
from workbench.panels.memory.maps import MapExtras, memory_maps
from workbench.panels.memory.ports import absences, compare, port_choice
from workbench.panels.tabs.tab import Tab
from workbench.runtime.background import TaskPoll
from workbench.state import value_tasks
from workbench.state.page_state import PageState
from workbench.ui.components import Children, does, empty, muted, switch
from workbench.ui.live import live
from workbench.wording import shortened


def _values_switch(is_on: bool) -> html.Button:
    """A value takes more room than an index, so it comes with the shortest slice."""
    asks = does("set", slots=None, span=None) if is_on else does("set", slots="values", span=SPANS[0])
    hint = "Show what each slot holds on the inputs of the Values tab"
    return switch("Values", is_on, asks, hint, id="slot-values")


@live
def render(state: PageState, poll: TaskPoll, _: str) -> Children:
    if (node := state.of_interest) is None:
        return empty("Click a node to see how its tensors lie in memory.")
    if not (port_pairs := port_pairs_at(state.pair, node)):
        return empty(f"{shortened(node.name, 60)} has no tensors.")
    port_pair = chosen_pair(port_pairs, state.address.get("port"))
    maps = compare(state, port_pair)
    shows_values = state.address.get("slots") == "values" and not state.pair.holder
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


TAB = Tab("memory", "Memory", render, matters=lambda state: state.of_interest is not None)
