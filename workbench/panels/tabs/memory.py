"""Where each element of a tensor lies, before and after."""

from collections.abc import Sequence

from dash import html

from passes import Node
from workbench.memory.options import Choices, sizes_for
from workbench.memory.comparison import Comparison
from workbench.memory.ports import Pair, chosen_pair, pairs_at
from workbench.panels.memory.maps import Extras, memory_maps
from workbench.ui.components import Children, around, button, does, empty, muted
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import View
from workbench.wording import shortened

_LISTED_PORTS = 8


def compare(view: View, pair: Pair) -> Comparison:
    symbols = {symbol for end in pair.ends if end for symbol in end.symbols()}
    return Comparison(pair.ends, sizes_for(symbols, view.address), Choices.of(view.address))


def absences(view: View, node: Node, pair: Pair) -> list[str]:
    name = shortened(node.name, 40)
    return [
        f"{name} has no {pair.label} here." if node in graph else f"{name} is {fate}."
        for graph, fate in ((view.moment.before, "new"), (view.moment.after, "removed"))
    ]


def port_choice(node: Node, pairs: Sequence[Pair], current: Pair) -> html.Div:
    """Of a long list, the ports around the current one, so that each can be reached."""
    position = [pair.key for pair in pairs].index(current.key)
    listed = [pairs[index] for index in around(position, len(pairs), _LISTED_PORTS)]
    buttons = [
        button(
            "in → out" if pair.key == "through" else pair.label.replace("put", ""),
            does("set", port=pair.key, slice=None),
            "tool on" if pair.key == current.key else "tool",
            f"{pair.label.capitalize()}{', which differs' if pair.differs else ''}",
        )
        for pair in listed
    ]
    more = muted(f"of {len(pairs):,}") if len(listed) < len(pairs) else None
    return html.Div([html.B(shortened(node.name, 24), title=node.name), *buttons, more], className="control")


def render(view: View) -> Children:
    if (node := view.of_interest) is None:
        return empty("Click a node to see how its tensors lie in memory.")
    if not (pairs := pairs_at(view.moment, node)):
        return empty(f"{shortened(node.name, 60)} has no tensors.")
    pair = chosen_pair(pairs, view.address.get("port"))
    extras = Extras([port_choice(node, pairs, pair)], absences(view, node, pair))
    return memory_maps(compare(view, pair), view.timeline.input, extras)


TAB = Tab("memory", "Memory", render)
