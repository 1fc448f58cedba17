"""Where each element of a tensor lies, before and after."""

from collections.abc import Sequence

from dash import html

from passes import Node
from workbench.memory.comparison import MapComparison
from workbench.memory.options import MapOptions, sizes_for
from workbench.memory.ports import PortPair, chosen_pair, port_pairs_at
from workbench.panels.memory.maps import MapExtras, memory_maps
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.components import Children, around, button, does, empty, muted
from workbench.wording import shortened

_LISTED_PORTS = 8


def compare(state: PageState, port_pair: PortPair) -> MapComparison:
    symbols = {symbol for operand in port_pair.operands if operand for symbol in operand.symbols()}
    return MapComparison(port_pair.operands, sizes_for(symbols, state.address), MapOptions.of(state.address))


def absences(state: PageState, node: Node, port_pair: PortPair) -> list[str]:
    name = shortened(node.name, 40)
    return [
        f"{name} has no {port_pair.label} here." if node in graph else f"{name} is {fate}."
        for graph, fate in ((state.pair.before, "new"), (state.pair.after, "removed"))
    ]


def port_choice(node: Node, port_pairs: Sequence[PortPair], current: PortPair) -> html.Div:
    """Of a long list, the ports around the current one, so that each can be reached."""
    position = [port_pair.key for port_pair in port_pairs].index(current.key)
    listed = [port_pairs[index] for index in around(position, len(port_pairs), _LISTED_PORTS)]
    buttons = [
        button(
            "in → out" if port_pair.key == "through" else port_pair.label.replace("put", ""),
            does("set", port=port_pair.key, slice=None),
            "tool on" if port_pair.key == current.key else "tool",
            f"{port_pair.label.capitalize()}{', which differs' if port_pair.differs else ''}",
        )
        for port_pair in listed
    ]
    more = muted(f"of {len(port_pairs):,}") if len(listed) < len(port_pairs) else None
    return html.Div([html.B(shortened(node.name, 24), title=node.name), *buttons, more], className="control")


def render(state: PageState) -> Children:
    if (node := state.of_interest) is None:
        return empty("Click a node to see how its tensors lie in memory.")
    if not (port_pairs := port_pairs_at(state.pair, node)):
        return empty(f"{shortened(node.name, 60)} has no tensors.")
    port_pair = chosen_pair(port_pairs, state.address.get("port"))
    extras = MapExtras([port_choice(node, port_pairs, port_pair)], absences(state, node, port_pair))
    return memory_maps(compare(state, port_pair), state.timeline.input, extras)


TAB = Tab("memory", "Memory", render)
