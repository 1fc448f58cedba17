"""The controls of a memory map. Each sets a key of the address."""

from collections.abc import Mapping, Sequence

from dash import dcc, html

from workbench.actions.memory import SIZE_FIELD
from workbench.memory.comparison import MapComparison
from workbench.memory.options import SPANS, USUAL_SPAN
from workbench.state.graph_pair import SIDES
from workbench.ui.axes import chip
from workbench.ui.components import REPEATS, Children, attributes, button, does, field, form, muted
from workbench.wording import shortened, sizes


def controls(
    comparison: MapComparison,
    colours: Mapping[str, int | None],
    ramp: Mapping[int, str],
    lead: Sequence[Children],
    *,
    with_sizes: bool,
) -> html.Div:
    parts = [
        *lead,
        _colouring(comparison, colours, ramp),
        _element(comparison),
        _sizes(comparison.sizes) if with_sizes else None,
    ]
    return html.Div(parts, className="map-controls")


def _colouring(
    comparison: MapComparison, colours: Mapping[str, int | None], ramp: Mapping[int, str]
) -> Children:
    if not ramp:
        return None
    current = comparison.colour_axis
    choices = [
        button(
            chip(shortened(name, 20), colour, f"Colour by {name}"),
            does("set", colour=name),
            "colour-choice current" if name == current else "colour-choice",
        )
        for name, colour in colours.items()
    ]
    stops = list(ramp.values())
    gradient = ", ".join([*stops[:: len(stops) // 8 + 1], stops[-1]])
    bar = html.Span(className="ramp", style={"background": f"linear-gradient(to right, {gradient})"})
    key = [html.Small(str(min(ramp))), bar, html.Small(str(max(ramp)))]
    return html.Div([muted("Colour"), *choices, *key], className="control")


def _element(comparison: MapComparison) -> Children:
    if not comparison.placements:
        return None
    axes = next(iter(comparison.placements.values())).axes
    names = ", ".join(axis.name for axis in axes)
    box = dcc.Input(value=comparison.options.element, name="element", placeholder=names, autoComplete="off")
    fields: list[Children] = [field(muted("Element"), box, title=f"Type {names}, or click a slot")]
    if comparison.options.element and not comparison.typed:
        fields.append(html.Small(f"not in {sizes(axis.size for axis in axes)}", className="misfit"))
    return form(does("set", slice=None), fields, "Find", kind="inline element") if axes else None


def _sizes(values: Mapping[str, int]) -> Children:
    fields = [
        field(
            html.Code(f"{shortened(symbol, 20)} ="),
            dcc.Input(value=str(value), name=f"{SIZE_FIELD}{symbol}", inputMode="numeric"),
            title=f"A size for {symbol}, for this picture only. Enter applies it.",
        )
        for symbol, value in values.items()
    ]
    return form(does("set-sizes"), fields, "Apply", kind="inline sizes") if fields else None


def slider(comparison: MapComparison, side: int) -> Children:
    """Moves the slice of a tensor that is too large to be shown whole, and sets its length."""
    map_slice, span = comparison.slices[side], comparison.options.span
    grid, slots = map_slice.grid, map_slice.placement.slots
    is_whole = grid.stop - grid.start == slots
    if is_whole and slots <= USUAL_SPAN:
        return None

    def move(label: str, hint: str, slot: int) -> html.Button:
        asks = does("set", slice=f"{SIDES[side]}:{slot}")
        return button(label, asks, "tool", hint, disabled=not 0 <= slot < slots)

    def zoom(label: str, hint: str, to: int | None) -> html.Button:
        return button(label, does("set", span=to), "tool", hint, disabled=to is None)

    thumb = {"--from": str(grid.start / slots), "--share": str((grid.stop - grid.start) / slots)}
    data = attributes(data_slots=str(slots), data_side=SIDES[side])
    where = html.Small(f"{grid.start:,} to {grid.stop - 1:,} of {slots:,}")
    return html.Div(
        [
            move("‹", "The slice before", grid.start - 1),
            html.Div(html.Div(style=thumb), className="slice-track", title="Click or drag to move", **data),
            move("›", "The next slice", grid.stop),
            zoom("−", "More slots", None if is_whole else min((n for n in SPANS if n > span), default=None)),
            zoom("+", "Fewer slots", max((n for n in SPANS if n < span), default=None)),
            where,
        ],
        className="slider",
        **REPEATS,
    )
