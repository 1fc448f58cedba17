"""What the Memory and Loops tabs share: choosing a port of a node, and the maps of its two tensors."""

from collections.abc import Sequence

from dash import html

from passes import Node
from workbench.memory.comparison import MapComparison
from workbench.memory.options import MapOptions, sizes_for
from workbench.memory.ports import PortPair
from workbench.state.page_state import PageState
from workbench.ui.components import around, does, muted, switch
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
