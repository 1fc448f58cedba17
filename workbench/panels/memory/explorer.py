"""The format explorer: from a typed shape to its stored shape, bytes and map, with no graph."""

import re
import unicodedata
from collections.abc import Mapping
from math import prod

from dash import dcc, html

import passes
from passes import Tensor, formats
from workbench.memory.comparison import MapComparison
from workbench.memory.options import MapOptions, is_number, sizes_for
from workbench.memory.ports import TensorOperand, origin_of
from workbench.panels.memory.maps import MapExtras, memory_maps
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does, field, form, muted
from workbench.ui.regions import Region
from workbench.wording import sizes

_OPEN, _PREFIX = "explore", "explore-"
_FIELDS = {
    "shape": ("Shape", "1,18,2,2"),
    "origin": ("Origin format", "NCHW"),
    "format": ("Stored format", "NC1HWC0"),
    "dtype": ("Dtype", "float16"),
    "groups": ("Groups", ""),
    "c0": ("C0", ""),
    "reshape": ("Reshape type", ""),
}
"""The label and the first value of each."""
_PLACEHOLDERS = {"shape": "a scalar", "groups": "1", "c0": "by dtype", "reshape": "such as NC"}
_SAMPLES = {
    "Channel blocks": {},
    "Channels last": {"shape": "1,3,4,4", "format": "NHWC"},
    "A filter": {"shape": "12,18,1,1", "format": "FRACTAL_Z"},
    "A grouped filter": {"shape": "16,4,1,1", "format": "FRACTAL_Z", "groups": "4"},
    "A matrix": {"shape": "20,24", "origin": "ND", "format": "FRACTAL_NZ", "span": "2048"},
    "A bias": {"shape": "20"},
    "An image batch": {"shape": "32,3,224,224"},
}
_BETWEEN_DIMS = re.compile(r"[\s,;、xX×*·()\[\]{}]+")
_FRESH = dict.fromkeys(("element", "slice", "colour", "span"))


def opener() -> html.Button:
    return button("Formats", does("set", explore=1), "button", "Try a format on any shape", id="open-formats")


def component() -> Region:
    """Once it is open, it takes the place of all that is below the toolbar."""
    return Region(html.Div(id="explorer"), render, slow=True)


def typed_in(address: Address) -> dict[str, str]:
    texts = {name: address.get(_PREFIX + name, first) for name, (_, first) in _FIELDS.items()}
    return {name: unicodedata.normalize("NFKC", text).strip() for name, text in texts.items()}


def _number(label: str, text: str) -> int:
    if not is_number(text.removeprefix("-")):
        raise passes.Error(f"{label} must be a whole number, not {text!r}.")
    return int(text)


def _dims(text: str) -> list[int]:
    """From ``8,17,5,5``, ``(None, 17, 5, 5)``, ``8×17×5×5`` and the like."""
    plain = text.replace("−", "-").removeprefix("torch.Size")
    words = (each for each in _BETWEEN_DIMS.split(plain) if each)
    return [-1 if each.lower() in ("?", "none") else _number("A dim", each) for each in words]


def _reshape_type(text: str, origin: str) -> str:
    """The compiler passes over a wrong one. Here that would look as if it had been used."""
    letters = text.upper()
    if letters in ("", "FORBIDDEN"):
        return letters
    if origin == "ND" or not origin.isalpha():
        raise passes.Error(f"{origin} has no named axes, so it takes no reshape type.")
    if letters != "".join(each for each in origin if each in letters):
        raise passes.Error(
            f"A reshape type names some axes of {origin} in their order, and {text!r} does not."
        )
    return letters


def explore(typed: Mapping[str, str]) -> tuple[formats.Storage, Tensor]:
    origin = formats.parse_name(typed["origin"])
    asked = origin, _dims(typed["shape"]), typed["format"], typed["dtype"]
    reshape, groups = _reshape_type(typed["reshape"], origin), _number("Groups", typed["groups"] or "1")
    if groups < 1:
        raise passes.Error(f"Groups must be 1 or more, not {groups}.")
    c0 = _number("C0", typed["c0"]) if typed["c0"] else None
    return (
        formats.explain_storage(*asked, reshape_type=reshape, groups=groups, c0=c0),
        formats.stored_tensor(*asked, reshape_type=reshape, groups=groups, c0=c0),
    )


def _form(typed: Mapping[str, str]) -> html.Form:
    fields = [
        field(
            muted(label),
            dcc.Input(
                value=typed[name],
                name=_PREFIX + name,
                placeholder=_PLACEHOLDERS.get(name, ""),
                list="format-names" if name in ("origin", "format") else None,
                autoComplete="off",
            ),
        )
        for name, (label, _) in _FIELDS.items()
    ]
    names = html.Datalist([html.Option(value=name) for name in sorted(formats.NAMES)], id="format-names")
    return form(does("set", slice=None), [*fields, names], "Show", kind="explorer-form")


def _sample(title: str, values: Mapping[str, str], address: Address) -> html.Button:
    keys = {_PREFIX + name: values.get(name) for name in _FIELDS}
    # A new number gives a new form, without what was typed into the old one.
    renewed = {"span": values.get("span"), _OPEN: (address.number(_OPEN) or 0) + 1}
    return button(title, does("set", **{**_FRESH, **keys, **renewed}), "tool")


def _card(title: str, value: str, detail: str) -> html.Div:
    return html.Div([muted(title), html.Code(value), html.Small(detail)], className="card")


def _working(storage: formats.Storage, tensor: Tensor) -> html.Div:
    origin = tensor.model_shape
    is_known = min(origin + tensor.shape, default=0) >= 0 and storage.corrected is not None
    slots, elements = prod(tensor.shape), prod(origin)
    size = formats.size_in_bytes(tensor.dtype, slots) if is_known else None
    added = len(storage.expanded) - len(origin)
    names = ", ".join(axis.name for axis in formats.stored_axes(tensor))
    has_waste = is_known and slots >= max(elements, 1)
    cards = [
        _card("Origin", sizes(origin), tensor.origin_format),
        _card(
            "→ Expand", sizes(storage.expanded), "dims of 1 fill in the rest" if added else "nothing to add"
        ),
        _card("→ Convert", sizes(storage.shape), tensor.format if storage.quirk else names),
        _card("Bytes", "?" if size is None else f"{size:,}", f"{tensor.dtype}, C0 = {storage.c0}"),
        _card(
            "Waste",
            f"{1 - elements / slots:.1%}" if has_waste else "?",
            f"{slots - elements:,} of {slots:,} slots" if has_waste else "",
        ),
    ]
    return html.Div(cards, className="cards")


def _remarks(storage: formats.Storage) -> Children:
    message = storage.quirk.message if storage.quirk else storage.caveat
    if storage.corrected not in (None, storage.shape):
        message += (
            f" Bytes, waste and the map are those of the right shape, {sizes(storage.corrected or ())}."
        )
    return html.P(message, className="finding warning") if message else None


def _outcome(state: PageState, typed: Mapping[str, str]) -> list[Children]:
    try:
        storage, tensor = explore(typed)
    except passes.Error as error:
        return [html.P(str(error), className="finding error", role="alert")]
    operands = origin_of(tensor), TensorOperand("stored", tensor)
    comparison = MapComparison(
        operands, sizes_for(operands[1].symbols(), state.address), MapOptions.of(state.address)
    )
    maps = memory_maps(comparison, state.timeline.input, MapExtras())
    return [_working(storage, tensor), _remarks(storage), html.Div(maps, className="explorer-maps")]


def render(state: PageState) -> Children:
    if not state.address.get(_OPEN):
        return None
    typed = typed_in(state.address)
    closed = _FRESH | dict.fromkeys([_OPEN, *(_PREFIX + name for name in _FIELDS)])
    head = [
        html.H2("Formats"),
        muted("Try"),
        *(_sample(title, values, state.address) for title, values in _SAMPLES.items()),
        html.Div(className="spacer"),
        button("Close", does("set", **closed), "button", "Back to the graph (Esc)", id="close-formats"),
    ]
    return html.Dialog(
        [
            html.Div(head, className="control"),
            html.Div(_form(typed), key=state.address.get(_OPEN)),
            *_outcome(state, typed),
        ],
        open=True,
        className="explorer",
    )
